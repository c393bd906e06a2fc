"""The fuel use of 392 cars of 1970 to 1982, which mlxtend bundles."""

from functools import cache
from importlib import util
from pathlib import Path

import pandas as pd

CREDIT = "Real data: Quinlan (1993), from the 1983 ASA Data Expo, as mlxtend bundles it."
_COLUMNS = ["cylinders", "displacement", "horsepower", "weight", "acceleration", "year", "origin", "name", "mpg"]


def mlxtend_file(name: str) -> Path:
    """A data file of mlxtend's, whose own loaders take seconds."""
    spec = util.find_spec("mlxtend")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / "data" / "data" / name


@cache
def cars() -> pd.DataFrame:
    frame = pd.read_csv(mlxtend_file("autompg.csv.gz"), names=_COLUMNS).drop(columns="name")
    return frame.assign(origin=frame["origin"].map({1: "America", 2: "Europe", 3: "Japan"}))
