"""Intervals, sets and the estimated score hold what they promise, or say that they cannot."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalda_core as cda
from causalda_core.models.base import RowWarning
from causalda_core.models.labelling import conformal
from tests.labelling.planted import doses, swapped


@given(st.integers(1, 300), st.sampled_from([0.5, 0.8, 0.9, 0.95, 0.99]))
def test_the_threshold_is_the_least_score_that_promises_the_coverage(count, coverage):
    rank = conformal.threshold(np.arange(count, 0, -1.0), coverage)
    if count < conformal.labels_needed(coverage):
        assert rank == count and count / (count + 1) < coverage
    else:
        assert (rank - 1) / (count + 1) < coverage <= rank / (count + 1) + 1e-12


def test_intervals_and_estimates_hold_over_many_draws():
    study, rng, covered, holds, widths = doses(), np.random.default_rng(0), [], [], []
    for _ in range(12):
        y = study.y(rng.permutation(400)[:20])
        model, rest = study.model.adapt(study.X_new, y, domain="new"), y.isna()
        low, high = model.predict_interval(study.X_new[rest], domain="new", coverage=0.9).T
        estimate = cda.estimate_score(model, study.X_new, y, domain="new")
        covered.append(study.truth[rest].between(low, high).mean())
        holds.append(estimate.low <= np.abs(model.predict(study.X_new) - study.truth)[rest].mean() <= estimate.high)
        widths.append((high - low).mean())
    assert 0.85 < np.mean(covered) < 0.97 and sum(holds) >= 9 and np.mean(widths) < 2.6  # at best 1.64


def test_sets_hold_the_prediction_and_grow_with_the_coverage():
    study = swapped()
    model = study.model.adapt(study.X_new, study.y(range(100)), domain="new")
    X, truth = study.X_new[100:], study.truth[100:].to_numpy()[:, None] == model.classes_
    small, large = (model.predict_set(X, coverage=coverage) for coverage in (0.5, 0.98))
    assert small.dtype == bool and (small == (model.predict(X)[:, None] == model.classes_)).all()
    assert (large >= small).all() and 1 < large.sum(1).mean() < 2 and large[truth].mean() > 0.95


def test_labels_that_are_pure_noise_are_not_judged_by_the_model_that_learned_them():
    study = swapped()
    noise = np.random.default_rng(0).choice(["ill", "healthy"], 400)
    y = np.where(np.arange(400) < 150, noise, None)
    model = study.model.adapt(study.X_new, y, domain="new")
    estimate = cda.estimate_score(model, study.X_new, y)
    assert estimate.low < 0.53 and estimate.high < 0.65 < model.score(study.X_new[:150], noise[:150])
    assert model.predict_set(study.X_new).sum(1).mean() > 1.6


def test_labels_that_the_model_never_saw_judge_it_directly():
    study = swapped()
    assert cda.estimate_score(study.model, study.X_new, study.twenty).high < 0.35
    fresh = study.truth.where(study.twenty.isna())
    actual = study.adapted.score(study.X_new, fresh)
    assert cda.estimate_score(study.adapted, study.X_new, fresh).value == pytest.approx(actual, abs=0.05)


def test_without_labels_they_say_how_little_they_promise():
    study = doses()
    with pytest.warns(RowWarning, match="'new' has no labels.* far fewer.* at least 9"):
        bounds = study.model.predict_interval(study.X_new)
    assert 1.3 < np.diff(bounds).mean() < 3  # the source's noise, since nothing shows the shift
    estimate = cda.estimate_score(study.model, study.X_new)
    assert (
        estimate.labels == 0 and "can be far off" in str(estimate) and estimate.low <= estimate.value <= estimate.high
    )
    with pytest.warns(RowWarning, match="only 20 labels.* at least 99"):
        wide = study.adapted.predict_interval(study.X_new, coverage=0.99)
    assert study.truth.between(*wide.T).mean() > 0.93


def test_a_source_has_intervals_and_an_unreadable_row_has_none():
    study = doses()
    X = study.X[~study.new].copy()
    X.iloc[0] = np.nan
    with pytest.warns(RowWarning, match="No prediction for 1 row"):
        bounds = study.adapted.predict_interval(X, "old")
    assert np.isnan(bounds[0]).all() and study.frame.outcome[~study.new].between(*bounds.T).mean() > 0.85


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda model, X: model.predict_set(X), "Use predict_interval"),
        (lambda model, X: model.predict_interval(X, coverage=90), "such as 0.9"),
        (lambda model, X: model.suggest_labels(X, n=0), "n must"),
        (lambda model, X: model.suggest_labels(X[:0]), "none of these rows"),
        (lambda model, X: model.adapt(X, domain="new"), "Pass y to learn"),
        (lambda model, X: model.adapt(X, X.a + 20, domain="new", target_prior={"new": 20}), "Leave target_prior out"),
        (lambda model, X: model.adapt(X, [24.0] * 20, domain="new"), "20 values for 400 rows"),
        (lambda model, X: cda.estimate_score(model, X), "Pass them as y"),
    ],
)
def test_a_wrong_call_gets_the_way_out(call, words):
    with pytest.raises(cda.InputError, match=words):
        call(doses().adapted, doses().X_new)
