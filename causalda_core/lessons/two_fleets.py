"""The real cars of lessons 7 and 8: a source, and two targets that look alike and need opposite cures."""

from functools import cache

import pandas as pd

from causalda_core.data.roles import Roles
from causalda_core.datasets.cars import cars
from causalda_core.lessons.lesson import Data
from causalda_core.lessons.quick_fits import computed_once
from causalda_core.models.gdan import GDAN
from causalda_core.settings import SEED

COLUMNS = ["weight", "displacement", "horsepower", "acceleration", "year"]
SOURCE, JAPANESE, MISMEASURED = "American cars", "Japanese cars", "Mismeasured cars"
_MISREAD = ["weight", "displacement", "horsepower"]
_STEPS, _BATCH = 60, 64


@cache
def fleet(name: str) -> pd.DataFrame:
    """The source is every other American car. The rest are mismeasured, so that they look like Japanese ones."""
    american, japanese = (cars()[cars()["origin"] == origin] for origin in ("America", "Japan"))
    rows = {SOURCE: american[::2], JAPANESE: japanese, MISMEASURED: american[1::2]}[name][[*COLUMNS, "mpg"]]
    if name == MISMEASURED:
        rows = rows.assign(**(rows[_MISREAD] * japanese[_MISREAD].mean() / rows[_MISREAD].mean()).round())
    return rows.assign(fleet=name).reset_index(drop=True)


def data_of(target: str) -> Data:
    return Data(pd.concat([fleet(SOURCE), fleet(target)], ignore_index=True), Roles("mpg", "fleet", (target,)))


@computed_once
def trained(target: str, is_alike: bool = False) -> GDAN:
    """A small GDAN that sees none of the target's labels. With ``is_alike``, it is told that they are as at home."""
    frame, model = data_of(target).frame, GDAN(steps=_STEPS, batch_size=_BATCH, preset="quick", random_state=SEED)
    labels = frame["mpg"].mask(frame["fleet"] == target)
    return model.fit(frame[COLUMNS], labels, frame["fleet"], target_prior={target: "same"} if is_alike else None)
