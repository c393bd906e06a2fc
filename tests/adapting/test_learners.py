"""The learners behind the predictors, and the room that they take."""

import pytest
import torch

from benchmarks.shift_costs import file_size
from causalda_core.models.forests import trees
from causalda_core.models.forests.forest import Forest
from causalda_core.models.tabular.prediction.ensemble import Ensemble
from causalda_core.models.tabular.prediction.regression import applied, ridge


def seeded():
    return torch.Generator().manual_seed(0)


@pytest.mark.parametrize("classes", [0, 3])
def test_a_compact_forest_answers_as_the_trees_that_it_holds(classes):
    X = torch.randn(300, 4, generator=seeded()).double()
    y = X[:, 0].round().clamp(-1, 1) + 1 if classes else X[:, 0] * X[:, 1]
    padded = torch.nn.functional.pad(X, (0, 1))
    plain = trees.answers(trees.fit(padded, y, classes, seeded(), n_estimators=5, min_samples_leaf=3), padded)
    compact = Forest.fit(X, y, classes, seeded(), n_estimators=5, min_samples_leaf=3)(X)
    torch.testing.assert_close(compact, plain.double(), atol=1e-3, rtol=0)


def test_ridges_left_out_answers_are_those_of_fits_without_each_row():
    X = torch.randn(200, 3, generator=seeded()).double()
    y = X[:, :1] + 0.01 * torch.randn(200, 1, generator=torch.Generator().manual_seed(1))
    y[0] += 0.1
    torch.testing.assert_close(ridge(X, y)[1][0], applied(ridge(X[1:], y[1:])[0], X[0]), atol=1e-5, rtol=0)


def test_the_ensemble_finds_a_curve_among_useless_columns_and_follows_a_trend_outwards():
    X = torch.randn(1200, 12, generator=seeded())
    y = X[:, 0] + (2 * X[:, 1]).sin()
    ensemble = Ensemble.fit(X[:800], y[:800], 0, seeded(), trees=30)
    assert ensemble.skill > 0.75 and (ensemble(X[800:])[:, 0] - y[800:]).var() < 0.15 * y.var()  # a line leaves a third
    assert ensemble(X[800:] + 5 * torch.eye(12)[0]).mean() > y.max()


@pytest.mark.slow
@pytest.mark.parametrize("targets", [1, 49])
def test_the_file_of_fifty_domains_is_small(targets):
    assert file_size(targets, steps=30) < 5
