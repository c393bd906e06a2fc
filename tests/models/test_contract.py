"""What every model promises, on tables and on images: its capabilities, scikit-learn's conventions, and its file."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import causalda_core as cda
from causalda_core.models import protocols
from causalda_core.models.recipe import Recipe
from tests.clinic import FEATURES, clinic

pytestmark = pytest.mark.xdist_group("contract")
CAPABILITIES = ["Predictor", "Autoencoder", "DomainGenerator", "TableGenerator", "CausalGenerator", "ImageGenerator"]
GRAPH = cda.CausalGraph([*FEATURES, "state"], [("state", name) for name in FEATURES], label="state")
FOLDS = KFold(2, shuffle=True, random_state=0)


def table():
    rows = clinic(60)
    return rows[FEATURES], rows.state, rows.site, rows.site == "Dunmore"


def images():
    """A bar across or down, which is dimmer in the target."""
    rng = np.random.default_rng(0)
    across, target = rng.random(120) < 0.5, np.arange(120) >= 60
    X = 0.1 * rng.random((120, 8, 8))
    X[across, 3:5, 1:7] += 0.8
    X[~across, 1:7, 3:5] += 0.8
    X[target] *= 0.7
    return X, pd.Series(np.where(across, "across", "down")), pd.Series(np.where(target, "dim", "bright")), target


def quick(model, *arguments, steps=60, **settings):
    """With numpy's numbers as settings, as a grid search gives them."""
    preset = {} if model is cda.CAE else {"preset": "quick", "learning_rate": np.float32(0.015)}
    return model(*arguments, steps=np.int64(steps), random_state=np.int64(0), **preset | settings)


CASES = {
    "gdan": (quick(cda.GDAN), table, {"DomainGenerator", "TableGenerator"}),
    "cgdan": (quick(cda.CGDAN, GRAPH), table, {"DomainGenerator", "TableGenerator", "CausalGenerator"}),
    "cae": (quick(cda.CAE, steps=20), table, {"Autoencoder"}),
    "gdan on images": (quick(cda.GDAN, steps=30), images, {"DomainGenerator", "ImageGenerator"}),
    "cae on images": (quick(cda.CAE, steps=20), images, {"Autoencoder"}),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    new, data, capabilities = CASES[request.param]
    X, truth, domain, target = data()
    return clone(new).fit(X, truth.mask(target), domain), X, truth, domain, target, capabilities


def test_a_model_has_exactly_its_capabilities_once_fitted_and_loaded(case, tmp_path):
    model, *_, capabilities = case
    model.save(tmp_path / "model.cda")
    for each, expected in (
        (model, {"Predictor", *capabilities}),
        (cda.load(tmp_path / "model.cda"), {"Predictor", *capabilities}),
        (clone(model), set()),
    ):
        assert {name for name in CAPABILITIES if isinstance(each, getattr(protocols, name))} == expected
    if "TableGenerator" not in capabilities:
        with pytest.raises(cda.InputError, match=r"what_changed (is for tables|needs a GDAN)"):
            cda.what_changed(model, "bright", "dim")


def test_predictions_probabilities_and_score_agree_and_find_the_planted_label(case):
    model, X, truth, domain, target, _ = case
    predicted, shares = model.predict(X, domain), model.predict_proba(X, domain)
    assert is_classifier(model) and list(model.classes_) == sorted(set(truth))
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_array_equal(predicted, model.classes_[shares.argmax(axis=1)])
    assert model.score(X, truth.mask(target), domain=domain) == (predicted == truth)[~target].mean() > 0.85
    assert model.score(X, truth, np.where(target, 1, 0), domain) == pytest.approx((predicted == truth)[target].mean())


def test_a_saved_model_has_the_same_settings_and_answers(case, tmp_path):
    model, X, _, domain, *_ = case
    model.save(tmp_path / "model.cda")
    loaded = cda.load(tmp_path / "model.cda")
    assert type(loaded) is type(model) and loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict_proba(X, domain), model.predict_proba(X, domain))
    if isinstance(model, protocols.DomainGenerator):
        np.testing.assert_array_equal(*(each.sample(5, random_state=0)[0] for each in (loaded, model)))


@pytest.mark.slow
def test_a_clone_is_unfitted_and_its_seed_repeats_the_fit(case):
    model, X, truth, domain, target, _ = case
    with pytest.raises(NotFittedError):
        clone(model).predict(X)
    again = clone(model).fit(X, truth.mask(target), domain)
    np.testing.assert_array_equal(again.predict_proba(X, domain), model.predict_proba(X, domain))


@pytest.mark.parametrize("name", ["gdan", "cgdan", "cae", "gdan on images"])
@pytest.mark.slow
def test_cross_validation_routes_each_rows_domain(name):
    new, data, _ = CASES[name]
    X, truth, domain, _ = data()
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(new, X, truth, cv=FOLDS, params={"domain": domain}, error_score="raise")
    assert scores.min() > (0.6 if name == "cae" else 0.8)


@pytest.mark.slow
def test_a_grid_search_finds_the_better_candidate_though_it_comes_last():
    X, truth, domain, target = table()
    graphs = [cda.CausalGraph([*FEATURES, "state"], [("state", "pulse")], label="state"), GRAPH]
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(quick(cda.CGDAN, steps=30), {"graph": graphs}, cv=FOLDS)
        search.fit(X, truth.mask(target), domain=domain)
    assert search.best_index_ == 1 and np.diff(search.cv_results_["mean_test_score"]) > 0.15


@pytest.mark.slow
def test_a_domain_that_is_left_out_is_added_before_it_is_scored():
    X, truth, domain, _ = table()
    with sklearn.config_context(enable_metadata_routing=True):
        given = {"domain": domain, "groups": domain}
        scores = cross_val_score(quick(cda.GDAN), X, truth, cv=LeaveOneGroupOut(), params=given, error_score="raise")
    assert scores.min() > 0.7


def test_a_regression_in_a_pipeline_is_scored_by_r2():
    X, _, domain, target = table()
    X, dose = X[["fever", "pulse"]], 2 * X.pulse
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), quick(cda.GDAN)).fit(X, dose.mask(target), domain=domain)
        assert is_regressor(pipeline) and pipeline.score(X, dose, domain=domain) > 0.8


def test_a_recipe_is_a_setting_that_is_followed_and_saved(tmp_path):
    X, truth, domain, target = table()
    recipe = replace(Recipe.quick(), uses_theta=False, weighs_readings=False)
    quick(cda.GDAN, steps=20, preset=recipe).fit(X, truth.mask(target), domain).save(tmp_path / "model.cda")
    model = cda.load(tmp_path / "model.cda")
    assert model.preset == recipe and (model.theta_ == 0).all(axis=None)
    assert [fork.reason for fork in model.forks_.values()] == ["not weighed"]
