"""Figures from generated rows must not pass for real scores."""

import numpy as np
import pandas as pd
import pytest

from causalda_core.inspection.attribution import Changes
from causalda_core.inspection.stress_test import Stress
from causalda_core.plots import questions

COLOURS = {"old": "red", "new": "blue"}


def stress(metric, source, adapted, guess, holds):
    scores = pd.DataFrame({"source": source, "adapted": adapted, "guess": guess, "adapted_guess": guess}, [0.0, 1.0])
    return Stress("old", "new", metric, scores, dict(zip(("source", "adapted"), holds, strict=True)))


@pytest.mark.parametrize(
    ("metric", "source", "adapted", "guess"),
    [("Accuracy", [0.9, 0.6], [0.63, 0.76], 0.5), ("Mean absolute error", [2.0, 8.0], [7.0, 4.0], 10.0)],
)
def test_the_stress_test_shows_the_lead_that_is_kept_and_no_score(metric, source, adapted, guess):
    found = stress(metric, source, adapted, guess, [(0.0, 0.0), (0.0, 1.0)])
    figure = questions.stress(found, COLOURS)
    np.testing.assert_allclose([line.y for line in figure.data[:2]], [[1, 0.25], [0.5, 1]])
    assert not any(character.isdigit() for character in "".join(figure.layout.yaxis.ticktext))
    assert {line.hoverinfo for line in figure.data} == {"skip"}
    assert str(found).startswith("In a simulation") and metric.lower() not in str(found).lower()


def test_a_predictor_without_a_lead_is_named_and_not_drawn():
    found = stress("Accuracy", [0.5, 0.47], [0.5, 0.51], 0.5, [None, None])
    assert "no clear lead" in str(found) and "%" not in str(found)
    assert not any(line.y for line in questions.stress(found, COLOURS).data)


def test_the_harm_of_a_change_has_no_unit_and_slight_harm_has_short_bars():
    parts = {"shift": 0.9, "shift_low": 0.8, "shift_high": 1.0, "loss": 0.01, "loss_low": 0.0, "loss_high": 0.02}
    figure = questions.changes(Changes("old", "new", pd.DataFrame(parts, ["fever"]), 0.5, "Accuracy", 0.8, 0.79))
    axis = figure.layout.xaxis2
    assert axis.ticktext == ("none", "much") and axis.range[1] > 0.2 and figure.data[1].hoverinfo == "skip"
