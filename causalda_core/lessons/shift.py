"""Lesson 1: three ways in which a target can differ, and what each does to a decision boundary."""

from functools import lru_cache

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from causalda_core.data.roles import Roles
from causalda_core.lessons.lesson import Choice, Data, Experiment, Lesson, Question, Slider, tenths
from causalda_core.plots import lessons as plots
from causalda_core.settings import SEED

_ROWS = 800
_COLUMNS = ["test A", "test B"]
_KINDS = {
    "Conditional": "The instruments read differently, so ill and healthy patients both look different.",
    "Label": "Illness is rarer in the target. The ill and the healthy each look as before.",
    "Covariate": "Other patients come. The true rule is the same curve, but a straight line fits it only nearby.",
}


def true_rule(a: np.ndarray) -> np.ndarray:
    """Under covariate shift, patients whose test B lies above this are mostly ill."""
    return 0.4 * a**2 - 1


def patients(kind: str, amount: float, seed: int) -> pd.DataFrame:
    """The same seed gives the same noise at every amount, so that points slide."""
    rng = np.random.default_rng(seed)
    noise, chance = rng.normal(size=(_ROWS, 2)), rng.random(_ROWS)
    if kind == "Covariate":
        a = 0.6 * noise[:, 0] - 1.5 + 3 * amount
        points = np.c_[a, true_rule(a) + noise[:, 1]]
        ill = chance < 1 / (1 + np.exp(-6 * noise[:, 1]))
    else:
        ill = chance < 0.5 - 0.4 * amount * (kind == "Label")
        points = 0.8 * noise + np.where(ill, 1, -1)[:, None] * [0.65, 0.5]
        points = points * [1, 1 + 0.3 * amount] + amount * np.array([1.8, 0.8]) if kind == "Conditional" else points
    return pd.DataFrame(points.round(3), columns=_COLUMNS).assign(disease=np.where(ill, "ill", "healthy"))


@lru_cache(64)
def experiment(shift: str, amount: float) -> Experiment:
    domains = {"source": patients(shift, 0, SEED), "target": patients(shift, amount, SEED + 1)}
    inputs = {name: (rows[_COLUMNS].to_numpy(), rows["disease"]) for name, rows in domains.items()}
    old, best = (LogisticRegression().fit(X, y) for X, y in inputs.values())
    scores = {"home": old.score(*inputs["source"]), "away": old.score(*inputs["target"])}
    scores["possible"] = best.score(*inputs["target"])
    lines = [(*model.coef_[0], model.intercept_[0]) for model in (old, best)]
    figure = plots.boundaries(domains, lines[0], lines[1], true_rule if shift == "Covariate" else None)
    frame = pd.concat({f"{name} hospital": rows for name, rows in domains.items()}, names=["hospital"]).reset_index(
        "hospital"
    )
    explanation = _KINDS[shift] if amount else "The two hospitals are alike so far. Raise *How much*."
    return Experiment(
        Data(frame, Roles("disease", "hospital", ("target hospital",))),
        f"{explanation} The learned boundary is right for {scores['home']:.0%} at home, and for "
        f"**{scores['away']:.0%}** in the target, where one fitted to its labels gets **{scores['possible']:.0%}**.",
        scores,
        {"Patients in the source and the target, with the decision boundaries": figure},
    )


LESSON = Lesson(
    "1. Shift",
    "Why a model fails elsewhere",
    "A model draws a boundary between the classes in its *source*. A *target* can differ in three ways: in who comes "
    "(**covariate** shift), in how common each class is (**label** shift), or in how each class looks "
    "(**conditional** shift). Each can move the best boundary, and without labels they are hard to tell apart.",
    Question(
        "Illness falls from one patient in two to one in ten, and nothing else changes. The best boundary…",
        ("stays where it is", "moves towards the ill", "moves towards the healthy"),
        1,
        "When illness is rare, it takes stronger evidence to call someone ill.",
        {"shift": "Label", "amount": 1.0},
    ),
    (Choice("shift", "Kind of shift", tuple(_KINDS)), Slider("amount", "How much", tenths(0, 10), 0.6)),
    experiment,
)
