"""Lesson 5: a small GDAN finds a new domain's θ, unless it knows too few domains, or only labels show the shift."""

from functools import lru_cache

import numpy as np
import pandas as pd

from causalda_core.data.roles import Roles
from causalda_core.inspection.interpolation import between
from causalda_core.lessons.lesson import Choice, Data, Experiment, Lesson, Question, Slider, tenths
from causalda_core.lessons.quick_fits import computed_once, generator_only
from causalda_core.models.gdan import GDAN
from causalda_core.models.recipe import Recipe
from causalda_core.plots import lessons as plots
from causalda_core.settings import SEED

_ROWS, _STEPS, _BATCH = 120, 90, 64
_COLUMNS = ["test A", "test B"]
_NEW = "new"
_THETA_ALONE = Recipe(calibrates=False)
"""Calibration would move the generated rows onto the new hospital's, whatever θ can reach."""
_TWO = (("first", 0, 0), ("second", 3, 0))
_CASES = {
    "In line": (_TWO, (7, 0), "The new hospital differs as the known two do, only more."),
    "Off the line": (_TWO, (3, 3), "Two hospitals show one way to differ, so θ can only move along their line."),
    "With a third": ((*_TWO, ("third", 0, 3)), (3, 3), "Three hospitals show two ways to differ, and θ mixes them."),
    "Swapped": (_TWO, (7, 0), "Ill and healthy have swapped places, and without labels nothing looks amiss."),
}
"""The known hospitals with their places, the new one's place, and what that means."""
Known = tuple[tuple[str, int, int], ...]


def patients(name: str, x: float, y: float, swapped: bool = False) -> pd.DataFrame:
    rng, ill = np.random.default_rng([SEED, len(name), int(y)]), np.arange(_ROWS) % 2 == 1
    points = (x, y) + np.where(ill != swapped, 1, -1)[:, None] * [0.7, 0.6] + rng.normal(0, 0.35, (_ROWS, 2))
    return pd.DataFrame(points.round(3), columns=_COLUMNS).assign(
        disease=np.where(ill, "ill", "healthy"), hospital=name
    )


def _rows_of(known: Known) -> pd.DataFrame:
    return pd.concat([patients(*hospital) for hospital in known], ignore_index=True)


@computed_once
def _trained(known: Known) -> GDAN:
    frame, model = _rows_of(known), GDAN(steps=_STEPS, batch_size=_BATCH, preset=_THETA_ALONE, random_state=SEED)
    return model.fit(frame[_COLUMNS], frame["disease"], frame["hospital"], progress=generator_only)


@computed_once
def _adapted(case: str) -> tuple[GDAN, pd.DataFrame]:
    """Add the new hospital to the trained model. Only its θ is fitted."""
    known, place, _ = _CASES[case]
    new = patients(_NEW, *place, swapped=case == "Swapped")
    return _trained(known).adapt(new[_COLUMNS], domain=_NEW, progress=generator_only), new


@lru_cache(64)
def experiment(case: str, theta: float) -> Experiment:
    (model, new), (known, _, why) = _adapted(case), _CASES[case]
    frame = pd.concat([_rows_of(known), new], ignore_index=True)
    X, y = model.sample(_ROWS, theta=between(model, known[0][0], _NEW, theta), random_state=SEED)
    miss = float(np.linalg.norm(X.mean() - new[_COLUMNS].mean()))
    scores = [(model.predict(new, _NEW, adapted=adapted) == new["disease"]).mean() for adapted in (True, False)]
    return Experiment(
        Data(frame, Roles("disease", "hospital", (_NEW,))),
        f"{why} This θ misses the new hospital's centre by **{miss:.1f}**. With the best θ, accuracy there is "
        f"**{scores[0]:.0%}**, against {scores[1]:.0%} without adapting.",
        {"miss": miss, "adapted": scores[0], "source only": scores[1]},
        {"Each hospital's patients, and those generated at this θ": plots.clouds(frame, X.assign(disease=y), _NEW)},
    )


LESSON = Lesson(
    "5. θ",
    "What θ is, and when it cannot be found",
    "One generator makes every domain, and **θ** is the dial that says which. For a new domain, GDAN turns the dial "
    "until its rows look like the real ones, which needs no labels. The dial can only turn in ways that the known "
    "domains have shown.",
    Question(
        "In the new hospital, ill and healthy have exactly swapped places. GDAN sees no labels there, and…",
        ("undoes the swap", "is right half the time", "is nearly always wrong"),
        2,
        "Without labels, the rows look just as if they had not. No method can see such a shift. A few labels "
        "would show it at once, as in lesson 8.",
        {"case": "Swapped", "theta": 1.0},
    ),
    (
        Choice("case", "The new hospital", tuple(_CASES)),
        Slider("theta", "θ: first (0) to best fit (1)", tenths(0, 10), 0.8),
    ),
    experiment,
)
