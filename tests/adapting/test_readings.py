"""Plant each reading of a shift, and check that the default prediction follows the right one, or says it cannot."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import causalda_core as cda
from causalda_core.datasets.simulation import hospital_study

pytestmark = pytest.mark.slow


def fit(X, truth, site, kind=cda.GDAN, **given):
    y = pd.Series(truth, name="label").mask(site == "new")
    model = kind(steps=120, preset="quick", random_state=0).fit(X, y, site, **given)
    return model, cda.check_trust(model, X, y, site, seeds=0, leave_out=False)["new"]


def rmse(model, X, truth, site, **given):
    return np.sqrt(np.mean((model.predict(X[site == "new"], **given) - truth[site == "new"]) ** 2))


def cars(sizes, seed=0):
    """Size causes three columns and the mileage. ``sizes`` has each domain's mean size."""
    rng, site = np.random.default_rng(seed), np.repeat(list(sizes), 200)
    size = np.repeat(list(sizes.values()), 200) + rng.normal(size=len(site))
    X = pd.DataFrame(size[:, None] + 0.4 * rng.normal(size=(len(site), 3)), columns=["weight", "power", "engine"])
    return X, 20 - 6 * size + rng.normal(size=len(site)), site


def test_lighter_cars_keep_their_better_mileage():
    X, mileage, site = cars({"old": 0, "new": -1.5})
    model, trust = fit(X, mileage, site)
    fork = model.forks_["new"]
    assert 27 < model.predict(X[site == "new"]).mean() < 30
    assert rmse(model, X, mileage, site) <= 1.02 * rmse(model, X, mileage, site, adapted=False)
    assert fork.followed == pytest.approx(model.predict(X[site == "new"]).mean(), abs=0.01)
    assert trust.fork == fork and fork.reliance < 0.1


def test_sources_whose_labels_follow_their_columns_speak_against_adapting():
    X, mileage, site = cars({"a": 0, "b": 1, "c": -1, "new": -2.5})
    model, _ = fit(X, mileage, site)
    assert model.reliance_["new"] == 0 and model.forks_["new"].reason == "sources against"
    assert rmse(model, X, mileage, site) < 1.1 * rmse(model, X, mileage, site, adapted=False)


def test_a_label_that_draws_a_pattern_is_adapted_from_one_source():
    rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 400)
    position = rng.uniform(0, 30, 800)
    X = -np.abs(position[:, None] - np.linspace(0, 30, 12)) + rng.normal(size=(800, 12))
    X = pd.DataFrame(X + np.outer(site == "new", np.linspace(-6, 6, 12) + rng.normal(0, 3, 12)))
    model, _ = fit(X, position, site)
    assert model.reliance_["new"] == 1 and model.forks_["new"].reason == "pattern"
    assert rmse(model, X, position, site) < 0.5 * rmse(model, X, position, site, adapted=False)


def test_drift_shared_by_correlated_columns_is_corrected_as_well_as_by_standardising():
    rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 400)
    substance, dose = rng.integers(4, size=800), np.exp(0.5 * rng.normal(size=(800, 1)))
    profiles = np.exp(rng.normal(size=24) + 0.15 * rng.normal(size=(4, 24)))
    wear = np.exp(np.outer(site == "new", -0.8 + 0.3 * rng.normal(size=24)))
    X, new = pd.DataFrame(dose * profiles[substance] * wear * rng.normal(1, 0.04, (800, 24))), site == "new"
    model, _ = fit(X, substance, site)
    old_rows, new_rows = (StandardScaler().fit_transform(X[rows]) for rows in (~new, new))
    rival = LogisticRegression(max_iter=1000).fit(old_rows, substance[~new]).score(new_rows, substance[new])
    adapted, plain = (np.mean(model.predict(X[new], adapted=flag) == substance[new]) for flag in (True, False))
    assert adapted >= rival - 0.02 and adapted > plain + 0.2


@pytest.mark.parametrize("off", [0, 1.5])
def test_a_stated_mean_settles_what_the_rows_cannot(off):
    X, mileage, site = cars({"old": 0, "new": 0})
    X += 1.5 * (site == "new")[:, None]  # the instruments changed just as heavier cars would
    untold, doubt = fit(X, mileage, site)
    told, trust = fit(X, mileage, site, target_prior={"new": 20 + off})
    assert told.predict(X[site == "new"]).mean() == pytest.approx(20 + off, abs=told.label_column_.scale / 8)
    assert rmse(told, X, mileage, site) < 0.4 * rmse(untold, X, mileage, site)
    assert trust.verdict == "sound" and trust.fork.told and not doubt.fork.told


def test_a_discovered_graph_gains_a_change_that_only_the_target_shows_but_a_users_mark_holds():
    frame = hospital_study({"a": 0, "b": 1, "new": 1.5}, 400, seed=1).frame
    X, site = frame.drop(columns=["hospital", "disease"]), frame.hospital.to_numpy()
    X = X.assign(oxygen=X.oxygen - 4 * (site == "new"))
    graph = cda.discover(X, frame.disease.mask(site == "new").rename("label"), site)
    assert "oxygen" not in graph.changing

    def fitted(graph):
        return fit(X, frame.disease, site, lambda **settings: cda.CGDAN(graph, **settings))[0]

    found, held = fitted(graph), fitted(graph.mark_changing("oxygen", False))
    assert "oxygen" in found.graph_.changing and found.unmarked_changes_ == ()
    assert "oxygen" not in held.graph_.changing and held.unmarked_changes_ == ("oxygen",)
    new, truth = X[site == "new"], frame.disease[site == "new"]
    assert np.mean(found.predict(new) == truth) > 0.88 > np.mean(held.predict(new) == truth)


def test_a_small_blanket_gives_way_to_all_columns_but_the_one_that_the_user_cut_off():
    frame = hospital_study({"a": 0, "b": 0, "new": 0}, 300, seed=1).frame
    X, site = frame.drop(columns=["hospital", "disease"]), frame.hospital.to_numpy()
    graph = cda.discover(X, frame.disease.mask(site == "new").rename("label"), site).remove_edge("label", "marker")
    model = fit(X, frame.disease, site, lambda **settings: cda.CGDAN(graph, **settings))[0]
    assert "heart_rate" not in graph.markov_blanket() and "read all columns but 'marker'" in " ".join(model.notes_)
    assert not np.array_equal(
        model.predict_proba(X), model.predict_proba(X.assign(heart_rate=X.heart_rate[::-1].values))
    )
    np.testing.assert_array_equal(model.predict_proba(X), model.predict_proba(X.drop(columns="marker")))
