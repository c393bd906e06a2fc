"""Lesson 2: one change in the world alters one module of cause → effect, but both modules of effect → cause."""

from functools import lru_cache

import numpy as np
import pandas as pd

from causalda_core.data.roles import Roles
from causalda_core.discovery.graph_check import Checker
from causalda_core.discovery.table.columns import Columns
from causalda_core.errors import counted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.lessons.lesson import Choice, Data, Experiment, Lesson, Question, Slider, tenths
from causalda_core.plots import lessons as plots
from causalda_core.settings import SEED, DiscoverySettings

_ROWS = 400
_CAUSE, _EFFECT = "infection", "fever"
_MOVED = {"Patients": [_CAUSE], "Thermometers": [_EFFECT], "Both": [_CAUSE, _EFFECT]}


def patients(moved: list[str], size: float) -> pd.DataFrame:
    rng, second = np.random.default_rng(SEED), np.arange(2 * _ROWS) >= _ROWS
    infection = 5 + rng.normal(size=len(second)) + 1.2 * size * second * (_CAUSE in moved)
    fever = 35.5 + 0.5 * infection + rng.normal(0, 0.5, len(second)) + 1.8 * size * second * (_EFFECT in moved)
    hospital = np.where(second, "second hospital", "first hospital")
    return pd.DataFrame({"hospital": hospital, _CAUSE: infection.round(2), _EFFECT: fever.round(2)})


@lru_cache(64)
def experiment(differs: str, size: float) -> Experiment:
    frame, settings = patients(_MOVED[differs], size), DiscoverySettings()
    columns = Columns.read(frame[[_CAUSE, _EFFECT]], None, frame["hospital"], "auto", "categorical")
    checker = Checker(columns, settings, SEED)

    def changed(story: tuple[str, str]) -> list[bool]:
        tests = (checker.trial(CausalGraph(story, [story]), node) for node in story)
        return [test is not None and test.p_value < settings.alpha for test in tests]

    stories = {story: changed(story) for story in ((_CAUSE, _EFFECT), (_EFFECT, _CAUSE))}
    causal, backward = map(sum, stories.values())
    if not size:
        verdict = "The hospitals are alike so far. Raise *How much*."
    elif causal < backward:
        verdict = "The causal story is the simpler one."
    else:
        verdict = "Counting cannot tell the direction here."
    truth = CausalGraph([_EFFECT, _CAUSE], [(_CAUSE, _EFFECT)], (), _MOVED[differs] if size else [], _CAUSE)
    return Experiment(
        Data(frame, Roles(_CAUSE, "hospital"), truth),
        f"The tests find **{counted(causal, 'change')}** in the causal story, and **{backward}** in the backward one. "
        + verdict,
        {"causal": causal, "backward": backward},
        {"Both stories' two pieces, in each hospital": plots.stories(frame, frame["hospital"], stories)},
    )


LESSON = Lesson(
    "2. Mechanisms",
    "Mechanisms change one at a time",
    "Infection causes fever. That story has two pieces, or *modules*: how infected the patients are, and how infection "
    "shows as fever. New patients leave the thermometers alone, and the reverse. The same data can also be told "
    "backwards, but then neither piece is a real mechanism.",
    Question(
        "Only the thermometers differ. How many pieces change in the backward story?",
        ("none", "one", "both"),
        2,
        "Fevers read higher, and each reading now stands for less infection. The causal direction needs the fewest "
        "changes, so there is least to learn about a new domain.",
        {"differs": "Thermometers", "size": 1.0},
    ),
    (Choice("differs", "What differs", tuple(_MOVED)), Slider("size", "How much", tenths(0, 10, 2), 0.0)),
    experiment,
)
