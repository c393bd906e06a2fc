"""Lesson 8: a few well-chosen labels settle what unlabelled rows cannot."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from causalda_core.lessons.lesson import Choice, Experiment, Lesson, Question, Slider
from causalda_core.lessons.quick_fits import computed_once
from causalda_core.lessons.two_fleets import COLUMNS, JAPANESE, MISMEASURED, SOURCE, data_of, fleet, trained
from causalda_core.plots import car_lessons as plots

COUNTS = (0, 5, 10, 20, 40)
_FEWEST_FOR_INTERVALS = 10
ADAPTED, SOURCE_ONLY, ALONE = "GDAN", "Source only", "Those labels alone"


@computed_once
def _rounds(target: str) -> tuple[pd.DataFrame, dict[int, tuple[np.ndarray, np.ndarray, float]]]:
    """Label the suggested cars in rounds. Every error is taken on the cars that are never labelled.

    Returns the errors, and after each round the labelled rows, the predictions, and the coverage of their intervals.
    """
    X, truth, start = fleet(target)[COLUMNS], fleet(target)["mpg"], trained(target)
    known, models, labelled = truth * np.nan, {0: start}, {0: truth.isna().to_numpy()}
    for before, count in pairwise(COUNTS):
        asked = models[before].suggest_labels(X, n=count - before, domain=target, y=known)
        known.iloc[asked] = truth.iloc[asked]
        models[count], labelled[count] = start.adapt(X, known, domain=target), known.notna().to_numpy()
    scored, errors, rounds = known.isna(), {}, {}
    for count, model in models.items():
        guesses = {ADAPTED: model.predict(X, target), SOURCE_ONLY: model.predict(X, adapted=False)}
        if count:
            alone = make_pipeline(StandardScaler(), RidgeCV()).fit(X[labelled[count]], truth[labelled[count]])
            guesses[ALONE] = alone.predict(X)
        errors[count] = {name: (truth - guess)[scored].abs().mean() for name, guess in guesses.items()}
        covered = np.nan
        if count >= _FEWEST_FOR_INTERVALS:
            covered = truth.between(*model.predict_interval(X, domain=target).T)[scored].mean()
        rounds[count] = labelled[count], guesses[ADAPTED], float(covered)
    return pd.DataFrame(errors).T, rounds


@lru_cache(16)
def experiment(target: str, labels: int) -> Experiment:
    errors, rounds = _rounds(target)
    (labelled, predictions, covered), now = rounds[labels], errors.loc[labels]
    finding = f"With {labels or 'no'} labels, GDAN misses a car by **{now[ADAPTED]:.1f} mpg**"
    finding += f", against {now[SOURCE_ONLY]:.1f} for the source-only model"
    if labels:
        finding += f" and {now[ALONE]:.1f} for a line through those labels alone"
    if labels >= _FEWEST_FOR_INTERVALS:
        finding += f". Its 90% intervals hold {covered:.0%} of the other cars"
    rows = plots.cars(fleet(SOURCE), fleet(target), predictions, labelled)
    return Experiment(
        data_of(target),
        f"{finding}.",
        now.to_dict(),
        {"The labelled cars, and the predictions": rows, "The error by labels": plots.learning_curves(errors, labels)},
    )


LESSON = Lesson(
    "8. Labels",
    "What twenty labels buy",
    "Unlabelled rows could not say whether the cars or the instruments differ. Test-drive a few cars, and they can. "
    "causalda asks for rows that are spread over the target. It keeps what the source taught it, and corrects that by "
    "the new labels. They also give each prediction an honest interval.",
    Question(
        "The cars are mismeasured, and we label twenty. Most of the gain comes from…",
        ("the first five", "the last five", "all alike"),
        0,
        "The first few labels show the target's level, which is what the rows could not tell. Later ones only refine "
        "the shape. With Japanese cars there is less to gain, since the source-only model was nearly right.",
        {"target": MISMEASURED, "labels": 20},
    ),
    (Choice("target", "The target", (MISMEASURED, JAPANESE)), Slider("labels", "Labelled cars", COUNTS, 0)),
    experiment,
)
