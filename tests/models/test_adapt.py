"""A new domain for a fitted model."""

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.datasets.simulation import hospital_study

pytestmark = [pytest.mark.xdist_group("fitted models"), pytest.mark.slow]


@pytest.fixture(scope="module")
def new():
    """On the far side of the sources, with 80% ill."""
    frame = hospital_study({"east": -1.5}, 900, seed=5).frame
    return pd.concat([frame[frame.disease == "ill"][:320], frame[frame.disease != "ill"][:80]])


@pytest.mark.parametrize("kind", ["gdan", "cgdan"])
def test_a_new_domain_is_found_and_every_old_answer_stays(request, kind, data, new, tmp_path):
    model = request.getfixturevalue(kind)
    before = model.predict_proba(data.X, data.domain)
    model.save(tmp_path / "old.cda")
    cda.load(tmp_path / "old.cda").adapt(new, domain="east").save(tmp_path / "new.cda")
    newer = cda.load(tmp_path / "new.cda")
    assert newer.targets_ == ["west", "east"] and model.domains_ == newer.domains_[:-1]
    np.testing.assert_array_equal(newer.predict_proba(data.X, data.domain), before)
    pd.testing.assert_frame_equal(newer.theta_[:-1], model.theta_)
    assert newer.label_prior_.loc["east", "ill"] == pytest.approx(0.8, abs=0.06)
    assert (
        (newer.predict(new, "east") == new.disease).mean()
        > 0.88
        > 0.6
        > (newer.predict(new, adapted=False) == new.disease).mean()
    )
    assert newer.sample(2000, domain="east", random_state=0)[0].fever.mean() == pytest.approx(
        new.fever.mean(), abs=0.15
    )


def test_a_few_labels_teach_what_the_features_cannot(cgdan, data):
    """The same rows as a source's, but oxygen alone now decides the label."""
    X = data.X[data.domain == "north"]
    truth = pd.Series(np.where(X.oxygen > X.oxygen.median(), "ill", "healthy"), X.index)
    given = np.arange(len(X)) < 100
    blind, taught = cgdan.adapt(X, domain="odd"), cgdan.adapt(X, truth.where(given), domain="odd")
    scores = [(model.predict(X[~given], "odd") == truth[~given]).mean() for model in (blind, taught)]
    assert scores[1] > scores[0] + 0.1 and cgdan.domains_ == ["north", "south", "west"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, X: model.adapt(X, domain="west"), "already knows the domain 'west'"),
        (lambda model, X: model.adapt(X, domain=None), "needs a name"),
        (lambda model, X: model.adapt(X[:2], domain=["a", "b"]), "one domain at a time"),
        (lambda model, X: model.adapt(X[:2], domain="a"), "at least 5 rows"),
        (lambda model, X: model.adapt(X[:0], domain="a"), "at least 5 rows"),
        (lambda model, X: model.adapt(X.drop(columns="age"), domain="a"), "lack the column 'age'"),
        (lambda model, X: model.adapt(X, ["dead"] * len(X), domain="a"), "class 'dead'"),
        (lambda model, X: cda.GDAN().adapt(X, domain="a"), "not fitted"),
    ],
)
def test_a_bad_call_names_its_cause(gdan, new, call, message):
    with pytest.raises(cda.InputError, match=message):
        call(gdan, new)
