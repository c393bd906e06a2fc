from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.graph.evidence import DATA

pytestmark = pytest.mark.xdist_group("fitted models")


def fit(graph, data, steps=60):
    return cda.CGDAN(graph, steps=steps, random_state=0, preset="quick").fit(data.X, data.y, data.domain)


def test_a_modules_theta_moves_only_its_node_and_its_descendants(cgdan):
    theta = cgdan.theta_.loc["north"].copy()
    before = cgdan.sample(300, theta=theta, random_state=0)[0]
    theta["theta[fever]"] = cgdan.theta_.loc["west", "theta[fever]"]
    after = cgdan.sample(300, theta=theta, random_state=0)[0]
    assert before.columns[(before != after).any()].tolist() == ["fever", "heart_rate"]
    assert (after.fever - before.fever).mean() == pytest.approx(0.45 * 2.2, abs=0.2)


def test_predictions_read_the_blanket_alone(cgdan, data):
    blanket = data.X[list(cgdan.graph_.markov_blanket())]
    assert "heart_rate" not in blanket
    np.testing.assert_array_equal(cgdan.predict_proba(blanket), cgdan.predict_proba(data.X))


@pytest.mark.slow
def test_a_constant_module_that_changes_in_the_target_is_named(study, data):
    model = fit(study.graph.mark_changing("fever", False), data, steps=300)
    assert "fever" in model.unmarked_changes_ and not {"age", "oxygen", "smoker"} & set(model.unmarked_changes_)
    assert "Mark as changing" in model.notes_[-1]


@pytest.mark.slow
def test_a_label_with_a_cause_is_generated_from_it_and_can_be_asked_for(study, data):
    model = fit(study.graph.reverse_edge("disease", "oxygen"), data, steps=200)
    X, y = model.sample(2000, domain="north", random_state=0)
    asked = model.sample(2000, domain="north", y="ill", random_state=0)[0]
    assert X.oxygen[y == "ill"].mean() < X.oxygen[y == "healthy"].mean() - 0.8
    assert asked.oxygen.mean() == pytest.approx(X.oxygen[y == "ill"].mean(), abs=0.25)


def test_unknown_changes_give_every_module_a_theta_and_a_group_shares_one(study, data):
    model = fit(
        replace(study.graph, changing=None)
        .add_edge("disease", "fever", directed=False)
        .add_edge("age", "smoker", directed=False),
        data,
    )
    assert set(model.theta_modules_.values()) == {("age", "smoker"), *((name,) for name in data.X.columns[2:])}
    assert any("'age + smoker'" in note for note in model.notes_)


def test_a_graph_without_edges_or_changes_predicts_the_prior_and_says_so(data):
    model = fit(cda.CausalGraph(["y", "age", "fever"], [], changing=[]), data)
    assert model.theta_.shape == (3, 0) and model.graph_.label == "disease"
    assert model.sample(3, random_state=0)[0].columns.tolist() == ["age", "fever"]
    np.testing.assert_allclose(model.predict_proba(data.X)[:, 1], (data.y.dropna() == "ill").mean(), atol=0.03)
    assert all(words in " ".join(model.notes_) for words in ("Left out", "generated alike", "no edges"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("age, smoker -> disease -> fever; changing: disease, age", "The label has causes, 'age' and 'smoker'"),
        ("disease -> oxygen <- smoker; changing:", "also read 'smoker'"),
        ("age -> smoker -- disease -- fever", "shares a module with 'smoker' and 'fever'"),
        ("disease -> age -> smoker -> fever -> oxygen -- age", "back in through 'smoker' and 'fever'"),
        ("age -> disease -> fever -- age; changing: disease", "shares a module"),
        ("age -> fever; changing: fever", "every row gets the same prediction"),
    ],
)
@pytest.mark.slow
def test_each_odd_graph_trains_and_says_what_was_done(study, data, text, words):
    odd = cda.CausalGraph.from_text(study.graph.to_text().split("\n")[0] + "\n" + text.replace("; ", "\n"))
    rows = data.X.index[::3]
    # An early report stops the fit, which still builds the whole generator and every predictor.
    model = cda.CGDAN(odd, random_state=0, preset="quick").fit(
        data.X.loc[rows], data.y[rows], data.domain[rows], progress=lambda step: step.done < 5
    )
    X, y = model.sample(20, random_state=0)
    assert X.notna().all(axis=None) and set(y) <= {"ill", "healthy"} and np.isfinite(model.predict_proba(X)).all()
    assert words in " ".join(model.notes_)


def test_a_graph_of_the_label_alone_generates_each_feature_on_its_own(data):
    model = fit(cda.CausalGraph(["y"], changing=[]), data, steps=5)
    assert list(model.sample(2, random_state=0)[0]) == list(data.X) and "only the label" in model.notes_[0]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (cda.CausalGraph(["y", "pulse"], []), "node 'pulse'"),
        (cda.CausalGraph(["age", "fever"], [], label="age"), "made for the label 'age'"),
        (cda.CausalGraph(["age", "fever"], []), "made for no label"),
        ("graph.json", "CausalGraph.load"),
    ],
)
def test_a_graph_that_does_not_fit_the_data_is_refused(data, graph, message):
    with pytest.raises(cda.InputError, match=message):
        fit(graph, data)


def test_a_wrong_arrow_from_the_data_does_not_drag_the_label_along():
    """Five effects of the label each read higher in the target. Discovery took one for a cause."""
    rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 500)
    y = pd.Series(rng.uniform(-2, 2, 1000), name="y")
    X = pd.DataFrame({name: rng.normal(y, 0.4) + 1.5 * (site == "new") for name in "abcde"})
    evidence = cda.discover(X, y.mask(site == "new"), site).evidence
    arrows = [("a", "y"), *(("y", name) for name in "bcde")]
    graph = cda.CausalGraph(
        [*X, "y"], arrows, label="y", evidence=replace(evidence, origins=dict.fromkeys(arrows, DATA))
    )
    model = cda.CGDAN(graph, preset="quick", random_state=0).fit(X, y.mask(site == "new"), site)
    made, labels = model.sample(2000, domain="new", random_state=0)
    assert abs(labels.mean()) < 0.3 and made.a.mean() == pytest.approx(1.5, abs=0.2)
