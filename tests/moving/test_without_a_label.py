import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.models.loading import from_bytes

LEVELS = {"a": (0, 0), "b": (3, 0), "c": (0, -3), "d": (-2, 2), "e": (1, 4), "f": (4, 4)}


@pytest.fixture(scope="module")
def rows():
    """Six conditions, which no single coordinate of θ can order. Each drug's spread is unrelated to its level."""
    rng, site = np.random.default_rng(0), np.repeat(list(LEVELS), 250)
    first, second = np.repeat(list(LEVELS.values()), 250, axis=0).T
    X = pd.DataFrame({"raf": first + np.where(np.isin(site, ["b", "d"]), 0.3, 1) * rng.normal(size=1500)})
    return X.assign(mek=X.raf + second + rng.normal(size=1500), pka=rng.normal(size=1500)), site


@pytest.fixture(scope="module", params=["gdan", "cgdan"])
def model(request, rows):
    graph = cda.CausalGraph.from_text("nodes: pka\nraf -> mek\nchanging: raf, mek")
    model = cda.GDAN(1) if request.param == "gdan" else cda.CGDAN(graph)
    return from_bytes("model.cda", model.set_params(steps=150, random_state=0).fit(rows[0], None, rows[1]).to_bytes())


def test_every_condition_comes_out_as_it_is(model, rows):
    for name, real in rows[0].groupby(rows[1]):
        made, labels = model.sample(2000, domain=name, random_state=0)
        assert labels is None and list(made) == list(real)
        assert ((made.median() - real.median()).abs() < 0.25 * real.std()).all()
        np.testing.assert_allclose(made.std(), real.std(), rtol=0.2)
    assert (model.label_, model.targets_, model.notes_) == (None, [], [])


def test_it_says_what_changed_takes_a_new_domain_and_refuses_to_predict(model, rows):
    X, site = rows
    changes = cda.what_changed(model, "a", "c", rounds=4)
    assert changes.table.index[0] == "mek" and "harm" not in str(changes)
    newer = model.adapt(X[site == "a"].assign(raf=lambda X: X.raf + 2), domain="g")
    assert newer.sample(1000, domain="g", random_state=0)[0].raf.mean() == pytest.approx(2, abs=0.25)
    for ask in (model.predict, model.suggest_labels, lambda X: cda.stress_test(model, "a", "b")):
        with pytest.raises(cda.InputError, match="without a label"):
            ask(X)


def test_c_gdan_finds_its_own_graph(rows):
    graph = cda.CGDAN(steps=30, random_state=0).fit(rows[0], None, rows[1]).graph_
    assert (graph.label, graph.links(), graph.changing) == (None, {("mek", "raf")}, ("mek", "raf"))


def test_a_labelled_domain_that_comes_out_wrong_is_named(rows):
    graph = cda.CausalGraph.from_text("nodes: pka\nraf -> mek\nchanging: raf")
    notes = " ".join(cda.CGDAN(graph, steps=60, random_state=0).fit(rows[0], None, rows[1]).notes_)
    assert "do not fit the real ones" in notes and "the median of 'mek'" in notes


def test_generated_rows_keep_a_curve_and_the_usual_rounding():
    rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 500)
    X = pd.DataFrame({"x": rng.uniform(-2, 2, 1000)})
    X["bowl"] = (X.x**2 + (site == "new") + 0.1 * rng.normal(size=1000)).round(1) + (np.arange(1000) % 50 == 0) / 30
    made = cda.GDAN(steps=100, random_state=0).fit(X, None, site).sample(1000, domain="new", random_state=0)[0]
    assert np.corrcoef(made.x**2, made.bowl)[0, 1] > 0.9 and np.allclose(made.bowl, made.bowl.round(1))
