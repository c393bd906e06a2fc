"""What GDAN and C-GDAN promise on a table, with their default predictors."""

import random
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone

import causalda_core as cda
from causalda_core.data.roles import Roles, split
from causalda_core.io.tables.reading import Table

pytestmark = [pytest.mark.xdist_group("fitted models"), pytest.mark.slow]


@pytest.fixture(params=["gdan", "cgdan"])
def model(request):
    return request.getfixturevalue(request.param)


def test_predictions_are_the_users_classes_and_follow_the_probabilities(model, data):
    west = data.domain == "west"
    shares = model.predict_proba(data.X[west])
    assert model.classes_.tolist() == ["healthy", "ill"] and model.targets_ == ["west"]
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert model.predict(data.X[west]).tolist() == model.classes_[shares.argmax(axis=1)].tolist()
    assert (model.predict(data.X[west]) == data.held_out[west]).mean() > 0.85


def test_columns_are_matched_by_name_and_each_row_by_its_domain(model, data):
    together = model.predict_proba(data.X.iloc[:, ::-1].assign(extra="ignored"), data.domain)
    for name in model.domains_:
        rows = data.domain == name
        np.testing.assert_allclose(together[rows], model.predict_proba(data.X[rows], name), atol=1e-12)
    assert model.predict(data.X[:0]).shape == (0,)


def test_samples_have_the_form_and_units_of_the_data(model, data):
    X, y = model.sample(3000, domain="west", random_state=0)
    real = data.X[data.domain == "west"]
    assert X.dtypes.to_dict() == real.dtypes.to_dict() and y.name == "disease"
    assert ((X.mean() - real.mean()).abs() < 0.25 * real.std()).all()
    assert (X.std() / real.std()).between(0.8, 1.2).all()
    assert (X.corr() - real.corr()).abs().max(axis=None) < 0.25
    assert X.smoker.corr(X.oxygen) == pytest.approx(data.X.smoker.corr(data.X.oxygen), abs=0.08)


def test_theta_is_taken_by_name_and_labels_as_asked(model):
    theta = model.theta_.loc["south"]
    first, labels = model.sample(200, theta=theta, y="ill", random_state=3)
    for same in (theta[::-1], theta.to_dict(), theta.to_numpy()):
        pd.testing.assert_frame_equal(model.sample(200, theta=same, y="ill", random_state=3)[0], first)
    assert set(labels) == {"ill"}
    assert first.fever.mean() > model.sample(200, theta=theta, y="healthy", random_state=3)[0].fever.mean() + 0.6


def test_shuffled_held_out_labels_change_no_prediction_and_no_global_generator(model, study, data):
    frame, west = study.frame.copy(), study.frame.hospital == "west"
    frame.loc[west, "disease"] = np.random.default_rng(0).permutation(frame.disease[west])
    shuffled = split(Table(frame, []), Roles("disease", "hospital", ("west",)))
    assert (shuffled.held_out[west] != data.held_out[west]).mean() > 0.3

    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002

    before = states()
    again = clone(model).fit(shuffled.X, shuffled.y, shuffled.domain)
    again.sample(5)
    assert states() == before
    np.testing.assert_array_equal(again.predict_proba(data.X), model.predict_proba(data.X))


def test_renaming_domains_and_shuffling_rows_change_nothing(gdan, data):
    rows = np.random.default_rng(0).permutation(len(data.X))
    names = data.domain.map({"north": 30, "south": (1, 2), "west": pd.Timestamp("2020-05-01")})
    other = clone(gdan).fit(data.X.iloc[rows], data.y.iloc[rows], names.iloc[rows])
    np.testing.assert_array_equal(other.predict_proba(data.X, names), gdan.predict_proba(data.X, data.domain))


def test_a_saved_model_gives_identical_answers_in_a_new_process(model, data, tmp_path):
    model.save(tmp_path / "model.cda")
    data.X.to_parquet(tmp_path / "X.parquet")
    script = (
        "import causalda_core as cda, numpy as np, pandas as pd; m = cda.load('model.cda');"
        "np.save('shares.npy', m.predict_proba(pd.read_parquet('X.parquet')));"
        "m.sample(50, random_state=1)[0].to_parquet('rows.parquet')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "shares.npy"), model.predict_proba(data.X))
    assert pd.read_parquet(tmp_path / "rows.parquet").equals(model.sample(50, random_state=1)[0])
    loaded = cda.load(tmp_path / "model.cda")
    assert loaded.get_params() == model.get_params() and loaded.theta_.equals(model.theta_)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[: len(content) // 2], "damaged"),
        (lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:], "damaged"),
        (lambda content: content.replace(b"north", b"nerth"), "damaged"),
        (lambda content: b"a,b\n1,2\n", "not a causalda model"),
        (lambda content: re.sub(rb'(format_version\\": )\d', rb"\g<1>9", content, count=1), "version 9"),
    ],
)
def test_a_bad_model_file_is_refused_by_name(gdan, tmp_path, damage, message):
    path = tmp_path / "model.cda"
    gdan.save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(cda.InputError, match=rf"model\.cda.*{message}"):
        cda.load(path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, X: model.predict(X.drop(columns="fever")), "lack the column 'fever'"),
        (lambda model, X: model.predict(X.assign(fever="high")), "'fever' must hold numbers"),
        (lambda model, X: model.predict(X.to_numpy()[:, :3]), "3 columns"),
        (lambda model, X: model.predict(X, "east"), "does not know the domain 'east'"),
        (lambda model, X: model.sample(0), "n must be"),
        (lambda model, X: model.sample(5, theta=[1] * 9), "theta must be"),
        (lambda model, X: model.sample(5, theta={"other": 1}), "theta must give"),
        (lambda model, X: model.sample(5, domain="west", theta=[0, 0]), "not both"),
        (lambda model, X: model.sample(5, y="dead"), "no class 'dead'"),
        (lambda model, X: clone(model).predict(X), "not fitted"),
        (lambda model, X: clone(model).set_params(steps=0).fit(X, None), "steps must be"),
    ],
)
def test_a_bad_call_names_its_cause(model, data, call, message):
    with pytest.raises(cda.InputError, match=message):
        call(model, data.X)


def test_progress_reports_losses_and_a_stop_leaves_a_model_that_works(data):
    steps = []
    model = cda.GDAN(steps=90, random_state=0)
    model.fit(data.X, data.y, data.domain, progress=lambda step: steps.append(step) or step.done < 60)
    assert [step.done for step in steps] == list(range(1, 61)) and model.stopped_
    assert {name for step in steps for name in step.figures} == {"likelihood", "source_mmd", "target_mmd"}
    north = data.domain == "north"
    assert (model.predict(data.X[north], "north") == data.y[north]).mean() > 0.8


def test_theta_leaves_the_columns_that_never_changed_where_they_are(model):
    north, west = (model.sample(2000, theta=model.theta_of(name), random_state=0)[0] for name in ("north", "west"))
    moved = (north.astype(float) - west.astype(float)).abs().mean() / north.std()
    assert (moved[["age", "smoker", "oxygen", "blood_pressure"]] < 0.05).sum() >= 3 and moved["fever"] > 1
