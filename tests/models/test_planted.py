"""Plant a shift, and check that it is found. `benchmarks/planted.py` repeats the first test for 20 seeds."""

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from benchmarks.planted import Trial, is_monotone
from causalda_core.datasets.simulation import hospital_study
from causalda_core.evaluation.baselines import source_only

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("kind", "graded"), [(cda.GDAN, False), (cda.CGDAN, True)])
def test_default_settings_recover_the_planted_drift(kind, graded):
    trial = Trial(seed=0, graded=graded)
    data = trial.data()
    model = kind(random_state=0).fit(data.X, data.y, data.domain)
    if kind is cda.CGDAN:
        assert model.graph_.changing == ("fever", "marker") and model.unmarked_changes_ == ()
        assert sorted(model.theta_modules_.values()) == [("fever",), ("marker",)]
    source_only_error, error, ceiling_error = trial.errors(model)
    assert (source_only_error - error) / (source_only_error - ceiling_error) >= 0.7
    assert is_monotone(model)
    assert trial.middle_ratio(model) <= 0.5


def test_one_source_serves_two_targets_with_gaps_categories_and_three_classes():
    rng = np.random.default_rng(0)
    site, y = np.repeat(["home", "up", "down"], 400), rng.choice([3, 7, 42], 1200)
    level, shift = np.searchsorted([3, 7, 42], y), np.select([site == "up", site == "down"], [3, -3])
    X = pd.DataFrame(
        {
            "signal": 3.0 * level + shift + rng.normal(size=1200),
            "colour": np.where(rng.random(1200) < 0.5, np.array(["red", "green", "blue"])[level], "grey"),
            "flag": pd.array(rng.random(1200) < 0.5, dtype="boolean"),
            "same": 1.0,
            "empty": np.nan,
        }
    )
    X = X.mask(rng.random(X.shape) < 0.08)
    labels = pd.Series(y, dtype="Int64").where(site == "home")
    model = cda.GDAN(theta_dim=1, steps=300, random_state=0).fit(X, labels, site)
    away = site != "home"
    assert (model.predict(X[away], site[away]) == y[away]).mean() > 0.88
    assert max((p == y[away]).mean() for p in source_only(X, labels, X[away]).values()) < 0.78
    assert model.classes_.dtype.kind == "i" and model.theta_.loc["up"].item() * model.theta_.loc["down"].item() < 0
    with pytest.raises(cda.InputError, match="no single target"):
        model.predict(X)


def test_a_target_in_other_units_is_reached_from_plain_arrays():
    frame = hospital_study({"celsius": 0, "fahrenheit": 0}).frame
    away = (frame.hospital == "fahrenheit").to_numpy()
    X = np.column_stack([np.where(away, frame.fever * 1.8 + 32, frame.fever), frame.marker / np.where(away, 18, 1)])
    ill = (frame.disease == "ill").to_numpy()
    model = cda.GDAN(random_state=0).fit(X, np.where(away, np.nan, ill), away)
    assert (model.predict(X[away]) == ill[away]).mean() > 0.83
    generated = model.sample(2000, random_state=0)[0]
    assert isinstance(generated, np.ndarray)
    np.testing.assert_allclose(generated.mean(axis=0), X[away].mean(axis=0), rtol=0.1)


@pytest.mark.parametrize("graded", [False, True])
def test_a_targets_prior_is_estimated_where_the_sources_priors_differ(graded):
    rng = np.random.default_rng(0)
    site = np.repeat([0, 1, 2, 3], 400)
    share = np.array([0.2, 0.4, 0.6, 0.85])[site]
    y = 2 * share + rng.normal(0, 0.6, 1600) if graded else 1.0 * (rng.random(1600) < share)
    X = y[:, None] + rng.normal(size=(1600, 5))
    X[:, 0] -= 3 * (site == 3)  # a change in one module, which pulls the other way
    model = cda.GDAN(steps=300, random_state=0).fit(X, np.where(site < 3, y, np.nan), site)
    assert model.sample(4000, random_state=0)[1].mean() == pytest.approx(y[site == 3].mean(), abs=0.1)
    assert "was estimated" in model.notes_[-1]


@pytest.mark.filterwarnings("error")
def test_a_table_of_categories_alone_adapts():
    rng = np.random.default_rng(0)
    y, site = rng.integers(2, size=(2, 800))
    X = pd.DataFrame({"answer": np.where(rng.random(800) < 0.1 + 0.4 * y + 0.45 * site, "yes", "no")})
    model = cda.GDAN(steps=300, random_state=0).fit(X, np.where(site, np.nan, y), site)
    generated = [(model.sample(3000, domain=name, random_state=0)[0].answer == "yes").mean() for name in (0, 1)]
    assert generated == pytest.approx((X.answer == "yes").groupby(site).mean().tolist(), abs=0.04)
