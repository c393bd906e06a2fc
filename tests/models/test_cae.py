import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import causalda_core as cda
from benchmarks.simulators import linear_dag, spurious_study
from causalda_core.data.source_matrix import Matrix
from causalda_core.models.cae import dag, voting
from causalda_core.models.cae.blanket import blanket_of, completed

QUICK = {"rounds": 2, "steps": 40, "random_state": 0}


@pytest.fixture(scope="module")
def table():
    """Three classes, told by a number and a category, with missing values and noise."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(50, 10, (400, 3)), columns=["size", "noise", "gappy"])
    X = X.assign(colour=rng.choice(["red", "blue"], 400), gappy=X.gappy.mask(X.gappy > 60))
    return X, pd.Series(np.where(X.colour == "red", "c", np.where(X["size"] > 50, "a", "b")), name="kind")


@pytest.fixture(scope="module")
def cae(table):
    return cda.CAE(rounds=4, random_state=0).fit(table[0][:300], table[1][:300])


def documents(rng, length):
    topic = rng.integers(2, size=300)
    rates = np.ones((300, 200)) + 4 * (np.arange(200) // 20 == topic[:, None])
    return rng.poisson(length * rates / 280), topic


def spectra(rng, signatures, gains):
    """A sample's strength moves all its channels together, and far more than its kind does."""
    kind, strength = rng.integers(len(signatures), size=400), rng.lognormal(0, 0.7, (400, 1))
    return strength * signatures[kind] * gains * rng.normal(1, 0.04, (400, len(gains))), kind


def blanket_alone(model, X):
    return model.autoencoder_.network.answer(torch.tensor(model.transform(X))).softmax(1).numpy()


def test_classes_are_learned_and_the_classifier_reads_only_the_blanket(cae, table):
    X, y = table[0][300:], table[1][300:]
    assert cae.score(X[X.columns[::-1]], y) > 0.9 and list(cae.classes_) == ["a", "b", "c"]
    assert (cae.classes_[blanket_alone(cae, X).argmax(1)] == y).mean() > 0.9
    assert cae.blanket_ == cae.graph_.markov_blanket() and cae.graph_.nodes == (*cae.codes_, "kind")
    read = cae.autoencoder_.network.classifier.weight.abs().sum(0) > 0
    assert tuple(np.array(cae.codes_)[read]) == cae.blanket_
    assert list(cae.history_) == ["reconstruction", "structure", "label", "weights", "acyclicity", "blanket"]
    assert cae.history_.label[4] < cae.history_.label[1] / 2 and cae.history_.acyclicity.max() < 1e-4
    assert (cae.inverse_transform(cae.transform(X)).colour.to_numpy() == X.colour).mean() > 0.9


def test_the_blanket_leaves_out_the_codes_that_only_rebuild_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 10))
    y = 100 + 20 * X[:, 0] + rng.normal(size=600)
    model = cda.CAE(random_state=0).fit(X[:400], y[:400])
    assert model.task_ == "regression" and model.score(X[400:], y[400:]) > 0.95 and not hasattr(model, "predict_proba")
    assert 0 < len(model.blanket_) < len(model.codes_)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_on_correlated_signed_columns_that_fade_it_matches_logistic_regression(seed):
    rng = np.random.default_rng(seed)
    signatures = rng.normal(size=40) * rng.lognormal(0, 0.12, (4, 40))
    X, y = spectra(rng, signatures, np.ones(40))
    faded, truth = spectra(rng, signatures, rng.normal(0.8, 0.05, 40))
    logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(X, y).score(faded, truth)
    model = cda.CAE(random_state=seed).fit(X, y)
    assert model.score(faded, truth) >= logistic - 0.02
    assert np.mean(blanket_alone(model, faded).argmax(1) == truth) < logistic - 0.05  # so the case is a hard one


def test_beyond_the_sources_the_vote_follows_a_trend_but_only_in_part():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (300, 2))
    model = cda.CAE(**QUICK).fit(X, X[:, 0] + rng.normal(0, 0.05, 300))
    assert 3 < model.predict([[10.0, 0.0]], unreadable="guess")[0] < 5


def test_the_papers_preset_predicts_from_the_blanket_alone(table):
    model = cda.CAE(preset="paper", **QUICK).fit(*table)
    np.testing.assert_array_equal(model.predict_proba(table[0]), blanket_alone(model, table[0]))


def test_the_voters_know_a_class_of_one_row_even_from_a_sample(table, monkeypatch):
    monkeypatch.setattr(voting, "_MOST_ROWS", 60)
    X, y = table[0], table[1].mask(table[1].index == 7, "rare")
    model = cda.CAE(**QUICK).fit(X, y)
    chances = model.predict_proba(X)
    assert chances.shape == (400, 4) and model.score(X, y) > 0.85
    np.testing.assert_allclose(chances.sum(1), 1)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_counts_carry_over_to_longer_documents(preset):
    rng = np.random.default_rng(0)
    (X, y), (longer, truth) = documents(rng, 40), documents(rng, 40 if preset == "paper" else 400)
    model = cda.CAE(12, preset=preset, rounds=3, steps=60, random_state=0).fit(sparse.csr_array(X), y)
    assert model.score(longer, truth) > 0.9 and any("counts" in note for note in model.notes_) == (preset == "default")
    assert (model.transform(X).min() >= 0) == (preset == "paper")
    np.testing.assert_array_equal(model.predict_proba(X), blanket_alone(model, X))


def test_images_are_flattened_and_come_back_as_images(pictures, tmp_path):
    known = pictures.y.notna().to_numpy()
    cda.CAE(8, **QUICK).fit(pictures.images, pictures.y).save(tmp_path / "m.cda")
    model, images = cda.load(tmp_path / "m.cda"), pictures.images[known]
    assert model.score(images, pictures.y[known]) > 0.8
    assert model.inverse_transform(model.transform(images)).shape == images.shape
    with pytest.raises(cda.InputError, match="the model reads"):
        model.predict(images[:, 1:])


def test_unlabelled_rows_names_of_classes_and_order_of_rows_change_nothing(cae, table):
    X, y = table[0][:300][::-1], table[1][:300][::-1].map({"a": 9, "b": 2, "c": 5})
    strangers = table[0][300:].assign(size=1e4, colour="green")
    state = torch.get_rng_state()
    other = cda.CAE(rounds=4, random_state=0).fit(pd.concat([X, strangers]), y.reindex([*X.index, *strangers.index]))
    assert other.graph_ == cae.graph_ and "Left out 100 rows" in other.notes_[0]
    np.testing.assert_allclose(other.predict_proba(X)[:, [2, 0, 1]], cae.predict_proba(X), atol=1e-5)
    assert torch.equal(state, torch.get_rng_state())


def test_a_saved_model_gives_the_same_answers_and_a_damaged_one_is_refused(cae, table, tmp_path):
    cae.save(path := tmp_path / "m.cda")
    loaded = cda.load(path)
    assert (loaded.get_params(), loaded.graph_, loaded.notes_) == (cae.get_params(), cae.graph_, cae.notes_)
    np.testing.assert_array_equal(loaded.predict_proba(table[0]), cae.predict_proba(table[0]))
    path.write_bytes(path.read_bytes()[:-1] + b"x")
    with pytest.raises(cda.InputError, match="damaged"):
        cda.load(path)


def test_a_stop_leaves_a_usable_model(table):
    model = cda.CAE(random_state=0).fit(*table, progress=lambda step: step.done < 50)
    assert model.stopped_ and len(model.history_) == 2 and model.score(*table) > 0.7
    assert model.autoencoder_.voters is None


def test_an_empty_blanket_is_said_and_still_predicts():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 3)), (rng.random(2000) < 0.002).astype(int)
    model = cda.CAE(1, n_layers=1, preset="paper", rounds=1, steps=5, random_state=0).fit(X, y)
    assert model.blanket_ == () and "came out empty" in model.notes_[0] and model.score(X, y) > 0.99


@pytest.mark.parametrize(("links", "named"), [((2.0, 1.0), ["spurious"]), ((1.0, 1.0), [])])
def test_a_column_whose_link_differs_between_sources_is_named(links, named):
    frame = spurious_study(dict(zip("ab", links, strict=True)), 300, np.random.default_rng(0))
    model = cda.CAE(rounds=1, steps=1, random_state=0).fit(frame.iloc[:, :-2], frame.label, frame.domain)
    assert model.unstable_columns_ == named


@pytest.mark.parametrize("task", ["auto", "regression"])
@pytest.mark.slow
def test_scikit_learns_checks(task):
    excused = {"check_classifiers_regression_target": "task='auto' takes such a label as a number"}
    check_estimator(
        cda.CAE(task=task, rounds=1, steps=40, random_state=0), expected_failed_checks=excused, on_skip=None
    )


def test_it_works_in_a_pipeline():
    X = np.random.default_rng(0).normal(size=(200, 4))
    shuffled = pd.Series(X[:, 0] > 0, np.random.default_rng(0).permutation(200))
    assert make_pipeline(PCA(), cda.CAE(**QUICK)).fit(X, shuffled).score(X, shuffled) > 0.9
    X = X[np.argsort(X[:, 0])]
    assert cross_val_score(make_pipeline(PCA(), cda.CAE(**QUICK)), X, X[:, 0] > 0, cv=2).mean() > 0.7


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda m, X, y: m.predict(X.drop(columns="size")), "lack the column 'size'"),
        (lambda m, X, y: m.predict(X.assign(size="big")), "must hold numbers"),
        (lambda m, X, y: m.inverse_transform([[0.0]]), "codes for each case"),
        (lambda m, X, y: cda.CAE().fit(X.assign(size=np.inf), y), "'size' must hold numbers"),
        (lambda m, X, y: cda.CAE().fit(X[["size"]] * 0, y), "No feature column varies"),
        (lambda m, X, y: cda.CAE(scaling="counts").fit(-X[["size"]], y), "negative values"),
        (lambda m, X, y: cda.CAE().fit(X, y.sample(frac=1, random_state=0)), "another order"),
        (lambda m, X, y: cda.check_trust(m, X, y, X.colour), "needs a GDAN"),
        (lambda m, X, y: cda.map_domains(m), "needs a GDAN"),
        (lambda m, X, y: cda.CAE(label_weight=-1).fit(X, y), "label_weight must be"),
        (lambda m, X, y: cda.CAE().predict(X), "not fitted"),
    ],
)
def test_bad_input_names_its_cause(cae, table, call, words):
    with pytest.raises(cda.InputError, match=words):
        call(cae, *table)


@pytest.mark.parametrize("scaling", ["standard", "range"])
def test_the_matrix_decodes_what_it_encoded(table, scaling):
    X = table[0].dropna().assign(still=3.0)
    matrix = Matrix.of(X, scaling)
    pd.testing.assert_frame_equal(matrix.decode(matrix.encode(X)), X.reset_index(drop=True), check_dtype=False)


def test_the_dag_step_finds_a_planted_graph():
    rows, arrows = linear_dag(12, 16, 2000, np.random.default_rng(1))
    assert (dag.fit_dag(np.cov(rows.T)).edges == arrows).all()


def test_the_lagrangians_gradient_is_right_for_a_block():
    rng = np.random.default_rng(0)
    problem = dag._Lagrangian(np.cov(rng.normal(size=(5, 30))), np.eye(4)[[0, 1, 2, 3, 3]], 0.1)
    problem.multiplier, weights = 2.0, rng.normal(0, 0.4, (5, 5))
    numeric = approx_fprime(weights.ravel(), lambda flat: problem._value(flat.reshape(5, 5))[0])
    np.testing.assert_allclose(problem._value(weights)[1].ravel(), numeric, rtol=1e-4, atol=1e-5)


@given(st.integers(0, 10**6), st.floats(0, 0.6))
def test_breaking_cycles_leaves_none_and_the_measure_sees_any(seed, density):
    rng = np.random.default_rng(seed)
    strengths = rng.uniform(0.5, 1, (6, 6)) * (rng.random((6, 6)) < density) * (1 - np.eye(6))
    edges, broken = dag.without_cycles(strengths)
    assert dag.acyclicity(edges * 1.0)[0] == 0 and (dag.acyclicity(strengths)[0] > 0) == (broken > 0)
    assert edges.sum() + broken == np.count_nonzero(strengths)


def test_the_blanket_has_parents_children_and_spouses_and_is_completed():
    edges = np.zeros((6, 6), bool)
    edges[[0, 5, 2, 1, 4], [5, 1, 1, 3, 0]] = True
    assert blanket_of(edges).tolist() == [True, True, True, False, False]
    codes = np.random.default_rng(0).normal(size=(5000, 20))
    covariance = np.cov(np.c_[codes, codes[:, :16].sum(1) / 4].T)
    none = dag.Dag(np.zeros((21, 21)), np.zeros((21, 21), bool), 0.0, 0)
    assert blanket_of(completed(none, covariance).edges).tolist() == [True] * 16 + [False] * 4


@pytest.mark.slow
def test_a_line_that_explains_nothing_has_no_vote():
    X = np.random.default_rng(0).normal(size=(1500, 4))
    y = X[:, 0] * X[:, 1]
    assert cda.CAE(random_state=0).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.75  # 0.64 with it
