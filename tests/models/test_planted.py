"""Plant a shift, and check that it is found. `benchmarks/planted.py` repeats the first test for 20 seeds."""

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from benchmarks.planted import Trial, is_monotone
from causalda_core.analysis.baselines import source_only
from causalda_core.data.simulation import hospital_study


@pytest.mark.parametrize(
    ("kind", "graded"), [(cda.GDAN, False), (cda.CGDAN, False), (cda.GDAN, True), (cda.CGDAN, True)]
)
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
    model = cda.GDAN(theta_dim=1, random_state=0).fit(X, labels, site)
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
