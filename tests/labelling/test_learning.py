"""Labels are asked for well, and find the planted truth."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.inspection.curves import frames
from causalda_core.models.labelling.estimator import LabelWarning
from causalda_core.models.loading import from_bytes
from tests.app.test_priors import cars
from tests.labelling.planted import QUICK, doses, swapped


def content(model):
    return re.search(rb'"sha256":"(\w+)"', model.to_bytes())[1]


def test_suggested_rows_are_spread_readable_and_new_whatever_their_order():
    study = doses()
    X = study.X_new.copy()
    X.iloc[:50] = np.nan
    first = study.model.suggest_labels(X, n=20, domain="new")
    assert len(set(first)) == 20 and first.min() >= 50
    quadrants = pd.crosstab(X.a.iloc[first] > 0, X.b.iloc[first] > 0)
    assert quadrants.shape == (2, 2) and quadrants.min().min() >= 3
    assert not set(first) & set(study.model.suggest_labels(X, n=20, y=study.y(first)))
    assert list(X.index[first]) == list(X[::-1].index[study.model.suggest_labels(X[::-1], n=20)])
    assert len(study.model.suggest_labels(X[45:55], n=20)) == 5


def test_twenty_labels_find_a_level_that_no_column_shows():
    study = doses()
    before, after = (np.abs(m.predict(study.X_new) - study.truth).mean() for m in (study.model, study.adapted))
    assert before > 3.5 and after < 0.55
    assert np.array_equal(study.adapted.predict(study.X, "old"), study.model.predict(study.X, "old"))
    fork = study.adapted.forks_["new"]
    assert fork.followed == pytest.approx(study.truth.mean(), abs=0.3) and fork.reason == "own labels"
    assert study.adapted.labels_learned_.to_dict() == {"old": 0, "new": 20} and not study.model.labels_learned_.any()
    assert "source-only one" in " ".join(study.model.notes_) and "source-only" not in " ".join(study.adapted.notes_)
    rows, labels = study.adapted.sample(2000, domain="new", random_state=0)
    assert labels.mean() == pytest.approx(study.truth.mean(), abs=0.3) and abs(rows.a.mean()) < 0.3
    assert study.adapted.sample(500, domain="new", y=24.0, random_state=0)[0].a.mean() == pytest.approx(0, abs=0.3)


def test_the_live_curves_show_the_level_that_sample_gives():
    model, axis = doses().adapted, SimpleNamespace(name="outcome", summary=np.mean)
    where = {"theta": model.theta_of("new"), "label_prior": "new"}
    (shown,) = frames(model, [where], [axis], seed=0)["outcome"]
    assert shown == pytest.approx(model.sample(2000, **where, random_state=0)[1].mean(), abs=0.3)
    assert shown == pytest.approx(doses().truth.mean(), abs=0.4)


def test_labels_settle_that_the_cases_differ_and_theta_goes_back():
    """The target's cars are lighter. Told that mileage is as before, the model takes that for other scales."""
    frame = cars()
    X, new = frame[["weight"]], frame.origin == "*new*"
    misled = cda.GDAN(steps=200, random_state=0).fit(
        X, frame.mpg.mask(new), frame.origin, target_prior={"*new*": "same"}
    )
    model = misled.adapt(
        X[new], frame.mpg[new].where(np.isin(range(200), misled.suggest_labels(X[new]))), domain="*new*"
    )
    before, after = (float(m.theta_.diff().abs().max(axis=None)) for m in (misled, model))
    assert after < before / 3 and model.reliance_["*new*"] < 0.2
    rows, labels = model.sample(2000, domain="*new*", random_state=0)
    assert (rows.weight.mean(), labels.mean()) == pytest.approx((X.weight[new].mean(), frame.mpg[new].mean()), rel=0.06)


def test_labels_move_theta_and_the_prior_where_the_features_misled(cgdan, data):
    """Nearly all of the target's rows are ill here, and its labels say so."""
    west = (data.domain == "west").to_numpy()
    truth = data.held_out[west]
    kept = ((truth == "ill") | (np.arange(len(truth)) % 10 == 0)).to_numpy()
    X, truth = data.X[west][kept], truth[kept]
    rows = cgdan.suggest_labels(X, n=30)
    model = cgdan.adapt(X, truth.where(np.isin(np.arange(len(X)), rows)), domain="west")
    assert model.label_prior_.loc["west", "ill"] == pytest.approx((truth == "ill").mean(), abs=0.1)
    assert not model.theta_of("west").equals(cgdan.theta_of("west"))
    assert model.theta_.drop("west").equals(cgdan.theta_.drop("west"))
    assert model.sample(2000, domain="west", random_state=0)[0].fever.mean() == pytest.approx(X.fever.mean(), abs=0.2)


def test_more_labels_undo_swapped_classes():
    study = swapped()
    many = study.model.adapt(study.X_new, study.y(range(200)), domain="new")
    scores = [m.score(study.X_new[200:], study.truth[200:]) for m in (study.model, study.adapted, many)]
    assert scores[0] < 0.15 and scores[1] > 0.8 and scores[2] > 0.88  # at best 0.92


def test_a_class_that_only_the_target_has_is_named_learned_and_stored():
    study = swapped()
    truth = pd.Series(np.where(study.X_new.b > 0.7, "rash", np.where(study.X_new.a > 0, "ill", "healthy")))
    y = truth.where(truth.index.isin(study.model.suggest_labels(study.X_new, n=40))).to_numpy()
    with pytest.warns(LabelWarning, match="'rash'.* a class that no source has"):
        model = from_bytes("m", study.model.adapt(study.X_new, y, domain="new").to_bytes())
    assert list(model.classes_) == ["healthy", "ill", "rash"]
    assert (model.predict(study.X_new)[truth == "rash"] == "rash").mean() > 0.7
    assert model.label_prior_.loc["new", "rash"] == pytest.approx((truth == "rash").mean(), abs=0.1)
    assert not model.predict_proba(study.X, "old")[:, 2].any() and model.predict_set(study.X_new).shape == (400, 3)
    assert cda.estimate_score(model, study.X_new, y).value > 0.7
    assert np.isfinite(cda.stress_test(model, "old", "new").scores).all(axis=None)
    assert "rash" not in set(model.sample(50, domain="new")[1])


def test_a_round_starts_afresh_so_labels_can_be_corrected_and_withdrawn():
    study = doses()
    wrong = from_bytes("m", study.model.adapt(study.X_new, study.twenty - 3, domain="new").to_bytes())
    corrected = wrong.adapt(study.X_new[::-1], study.twenty[::-1], domain="new")
    assert content(corrected) == content(study.adapted)
    with pytest.warns(LabelWarning, match="had learned 20 labels in 'new' that y lacks"):
        assert content(corrected.adapt(study.X_new, study.y([]), domain="new")) == content(study.model)


@pytest.mark.parametrize("planted", [doses, swapped])
def test_fit_with_a_few_labels_is_fit_followed_by_adapt(planted):
    study = planted()
    y = study.frame.outcome.mask(study.new).fillna(study.twenty)
    model = cda.GDAN(**QUICK).fit(study.X, y, study.frame.site)
    assert np.array_equal(model.predict(study.X_new), study.adapted.predict(study.X_new))
    assert cda.estimate_score(model, study.X_new, study.twenty) == cda.estimate_score(
        study.adapted, study.X_new, study.twenty
    )


def test_fit_takes_a_few_labels_beside_an_array_and_a_domain_with_its_own_index():
    study = doses()
    y = study.frame.outcome.mask(study.new).fillna(study.twenty).to_numpy()
    model = cda.GDAN(**QUICK).fit(study.X.to_numpy(), y, study.frame.site.set_axis(range(1000, 1600)))
    assert np.array_equal(model.predict(study.X_new.to_numpy()), study.adapted.predict(study.X_new))


def test_domains_with_a_few_gaps_are_trained_on_and_so_cannot_judge_the_model():
    study = doses()
    y = study.frame.outcome.mask(np.arange(600) % 20 == 0)
    model = cda.GDAN(**QUICK).fit(study.X, y, study.frame.site)
    assert np.abs(model.predict(study.X, study.frame.site) - study.frame.outcome)[y.isna()].mean() < 0.7
    for call in (model.adapt, lambda *given, domain: cda.estimate_score(model, *given, domain=domain)):
        with pytest.raises(cda.InputError, match="trained on"):
            call(study.X_new, y[study.new], domain="new")


def test_a_label_may_pass_the_sources_bounds():
    study = doses()
    model = study.model.adapt(study.X_new, study.twenty - 24, domain="new", odd_labels="learn")
    assert np.abs(model.predict(study.X_new) - (study.truth - 24)).mean() < 0.8  # half of these are negative


def test_images_take_labels_too(image_gdan, pictures):
    turned = (pictures.domain == "turned").to_numpy()
    images, truth = pictures.images[turned], pictures.held_out[turned].to_numpy()
    renamed = np.where(truth == truth[0], "only here", truth)
    rows = image_gdan.suggest_labels(images, n=20, domain="turned")
    assert set(renamed[rows]) == set(renamed)
    y = np.where(np.isin(np.arange(len(images)), rows), renamed, None)
    model = from_bytes("m", image_gdan.adapt(images, y, domain="turned", odd_labels="learn").to_bytes())
    assert (model.predict(images) == renamed).mean() > 0.85 and cda.estimate_score(model, images, y).high > 0.85
    with pytest.raises(cda.InputError, match="reads images, so its sets in 'turned' need labels"):
        image_gdan.predict_set(images)
