"""Lesson 6: the blanket keeps every column that predicts in the source, even one that will mislead elsewhere."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from causalda_core.data.roles import Roles
from causalda_core.discovery.search import discover
from causalda_core.errors import quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.knowledge import Knowledge
from causalda_core.lessons.lesson import Choice, Data, Experiment, Lesson, Question, Slider, tenths
from causalda_core.lessons.quick_fits import computed_once
from causalda_core.models.cae.estimator import CAE
from causalda_core.plots import lessons as plots
from causalda_core.plots.small_graphs import small_graph
from causalda_core.settings import SEED

_ROWS, _ROUNDS = 600, 4
_SOURCES = {"One": {"home": 1.0}, "Two": {"home": 1.0, "second": 0.4}}
"""For each source, how strongly illness shortens the wait."""
_PLACES = {
    "disease": (0, 0),
    "smoking": (1.6, 0),
    "wait": (-1.1, 1),
    "fever": (0, 1),
    "oxygen": (1.1, 1),
    "pulse": (0, 2),
}
_ARROWS = [("disease", "wait"), ("disease", "fever"), ("disease", "oxygen"), ("smoking", "oxygen"), ("fever", "pulse")]
_COLUMNS = list(_PLACES)[1:]
ALL, BLANKET, PLAIN_CAE, CAREFUL_CAE = "All columns", "The blanket", "CAE", "CAE, stable columns"


def patients(link: float, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    ill, (smoking, *noise) = rng.random(_ROWS) < 0.5, rng.normal(size=(5, _ROWS))
    fever = 37 + 0.8 * ill + 0.55 * noise[0]
    columns = {"smoking": 5 + smoking, "wait": 40 - 10 * link * (2 * ill - 1) + 7 * noise[1], "fever": fever}
    columns |= {"oxygen": 96 - 1.5 * ill - smoking + noise[2], "pulse": 75 + 10 * (fever - 37) + 6 * noise[3]}
    return pd.DataFrame(columns).round(2).assign(disease=np.where(ill, "ill", "healthy"))


def _stacked(domains: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(domains, names=["hospital"]).reset_index("hospital").reset_index(drop=True)


def _sources(sources: str) -> dict[str, pd.DataFrame]:
    return {name: patients(link, SEED + number) for number, (name, link) in enumerate(_SOURCES[sources].items())}


@computed_once
def learned(sources: str) -> tuple[CausalGraph, dict[str, Callable[[pd.DataFrame], Any]], list[str]]:
    """The graph, each method's predictor, and the columns that CAE finds unstable. No target row plays a part."""
    frame = _stacked(_sources(sources))
    X, y, domain = frame[_COLUMNS], frame["disease"], frame["hospital"]
    graph = discover(X, y, domain, knowledge=Knowledge(label_has_causes=False))
    cae = CAE(rounds=_ROUNDS, random_state=SEED).fit(X, y, domain)

    def linear(columns: list[str]) -> Callable[[pd.DataFrame], Any]:
        centre, spread = X[columns].mean(), X[columns].std()
        model = LogisticRegression().fit((X[columns] - centre) / spread, y)
        return lambda rows: model.predict((rows[columns] - centre) / spread)

    predictors = {ALL: linear(_COLUMNS), BLANKET: linear(list(graph.markov_blanket())), PLAIN_CAE: cae.predict}
    if cae.unstable_columns_:
        careful = CAE(rounds=_ROUNDS, random_state=SEED).fit(X.drop(columns=cae.unstable_columns_), y)
        predictors[CAREFUL_CAE] = careful.predict
    return graph, predictors, cae.unstable_columns_


@lru_cache(64)
def experiment(sources: str, link: float) -> Experiment:
    graph, predictors, unstable = learned(sources)
    tests = {"at home": patients(1.0, SEED + 10), "elsewhere": patients(link, SEED + 11)}
    scores = pd.DataFrame(
        {
            place: {name: (predict(rows) == rows["disease"]).mean() for name, predict in predictors.items()}
            for place, rows in tests.items()
        }
    )
    home, away = scores.loc[PLAIN_CAE]
    finding = f"CAE scores {home:.0%} at home, and **{away:.0%}** elsewhere. "
    finding += (
        f"The second source shows that {quoted(unstable)} is unstable. Without it, CAE scores "
        f"**{scores['elsewhere'][CAREFUL_CAE]:.0%}** elsewhere."
        if unstable
        else "With one source, nothing shows which arrows will differ elsewhere."
    )
    truth = CausalGraph([*_COLUMNS, "disease"], _ARROWS, (), ["wait"], "disease")
    frame = _stacked(_sources(sources) | {"elsewhere": tests["elsewhere"]})
    return Experiment(
        Data(frame, Roles("disease", "hospital", ("elsewhere",)), truth),
        finding,
        {"scores": scores, "blanket": graph.markov_blanket(), "unstable": unstable},
        {
            "The discovered graph, with the label's blanket": small_graph(graph, _PLACES),
            "Each method's accuracy at home and elsewhere": plots.home_and_away(scores),
        },
    )


LESSON = Lesson(
    "6. Blanket",
    "The Markov blanket, and CAE",
    "Here the label is *disease*. Its *blanket* is its causes, its effects, and their other causes: given those, pulse "
    "adds nothing. **CAE** sums up the columns in a few numbers, and predicts from the blanket among them, "
    "in a vote with two ordinary models. In our hospital the ill are seen first, so a short *wait* "
    "predicts illness.",
    Question(
        "Elsewhere the ill wait longest. Does keeping to the blanket protect a model?",
        ("yes, causal links never change", "no, the wait is in it"),
        1,
        "The blanket drops what is redundant, and not what is fragile. A second source can expose a fragile column: "
        "try two.",
        {"sources": "One", "link": -1.0},
    ),
    (
        Choice("sources", "Sources", tuple(_SOURCES)),
        Slider("link", "Elsewhere the ill are seen last (−1) or first (1)", tenths(-10, 10, 2), 1.0),
    ),
    experiment,
)
