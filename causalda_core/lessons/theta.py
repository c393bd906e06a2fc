"""Lesson 5: a small GDAN finds θ, or cannot: with too few domains, or a shift that only labels would show."""

from functools import lru_cache

import numpy as np
import pandas as pd

from causalda_core.analysis.interpolation import between
from causalda_core.data.roles import Roles
from causalda_core.errors import counted
from causalda_core.lessons.lesson import Choice, Data, Lesson, Outcome, Question, Slider, tenths
from causalda_core.lessons.quick_fits import computed_once, generator_only
from causalda_core.models.gdan import GDAN
from causalda_core.plots import lessons as plots
from causalda_core.settings import SEED

_ROWS, _STEPS, _BATCH = 120, 90, 64
_COLUMNS = ["test A", "test B"]
_FIRST, _SOUGHT = "first", "new"
_CASES: dict[str, dict[str, tuple[float, float]]] = {
    "Shifted": {_FIRST: (0, 0), _SOUGHT: (0, 4)},
    "Two known": {_FIRST: (0, 0), "second": (5, 0), _SOUGHT: (5, 3.5)},
    "Three known": {_FIRST: (0, 0), "second": (5, 0), "third": (0, 3.5), _SOUGHT: (5, 3.5)},
    "Swapped": {_FIRST: (0, 0), _SOUGHT: (0, 0)},
}
"""Where each domain lies."""


def patients(case: str) -> pd.DataFrame:
    rng, ill, parts = np.random.default_rng(SEED), np.arange(_ROWS) % 2 == 1, []
    for name, centre in _CASES[case].items():
        side = np.where(ill != (case == "Swapped" and name == _SOUGHT), 1, -1)
        points = centre + side[:, None] * [0.9, 0.5] + rng.normal(0, 0.45, (_ROWS, 2))
        rows = pd.DataFrame(points.round(3), columns=_COLUMNS)
        parts.append(rows.assign(disease=np.where(ill, "ill", "healthy"), hospital=name))
    return pd.concat(parts, ignore_index=True)


@computed_once
def fitted(case: str) -> GDAN:
    """Where several domains are known, the new one comes after training, and may only choose its θ."""
    frame, model = patients(case), GDAN(steps=_STEPS, batch_size=_BATCH, random_state=SEED)
    X, domain, new = frame[_COLUMNS], frame["hospital"], frame["hospital"] == _SOUGHT
    if domain.nunique() == 2:
        return model.fit(X, frame["disease"].mask(new), domain, progress=generator_only)
    model.fit(X[~new], frame["disease"][~new], domain[~new], progress=generator_only)
    return model.adapt(X[new], domain=_SOUGHT, progress=generator_only)


@lru_cache(64)
def experiment(case: str, theta: float) -> Outcome:
    frame, model = patients(case), fitted(case)
    new = frame[frame["hospital"] == _SOUGHT]
    X, y = model.sample(_ROWS, theta=between(model, _FIRST, _SOUGHT, theta), random_state=SEED)
    reached = model.sample(1000, domain=_SOUGHT, random_state=SEED)[0].mean()
    scores = [(model.predict(new, _SOUGHT, adapted=adapted) == new["disease"]).mean() for adapted in (True, False)]
    miss, coordinates = float(np.linalg.norm(reached - new[_COLUMNS].mean())), model.theta_.shape[1]
    why = {
        "Shifted": "The new hospital's rows show where it lies, even without labels.",
        "Two known": "Two hospitals show one way to differ, so θ can only move along their line.",
        "Three known": "Three hospitals show two ways to differ, and θ can mix them.",
        "Swapped": "Ill and healthy have swapped places, and without labels nothing looks amiss.",
    }[case]
    return Outcome(
        Data(frame, Roles("disease", "hospital", (_SOUGHT,))),
        f"{why} With {counted(coordinates, 'coordinate')}, the best θ misses its centre by **{miss:.1f}**. Accuracy "
        f"there is **{scores[0]:.0%}**, against {scores[1]:.0%} without adapting.",
        {"miss": miss, "adapted": scores[0], "source only": scores[1]},
        {"Each hospital's patients, and those generated at this θ": plots.clouds(frame, X.assign(disease=y), _SOUGHT)},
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
        "The rows look just as they did, so θ stays put. No method can see such a shift. A few labels would show it "
        "at once.",
        {"case": "Swapped", "theta": 1.0},
    ),
    (
        Choice("case", "The hospitals", tuple(_CASES)),
        Slider("theta", "θ: 1 is the best for the new one", tenths(0, 10), 0.5),
    ),
    experiment,
)
