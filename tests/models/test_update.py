"""C-GDAN on graphs with hidden causes, and after an edit."""

import re

import numpy as np
import pandas as pd
import pytest
import torch

import causalda_core as cda
from causalda_core.models.loading import from_bytes

TRUTH = cda.CausalGraph.from_text("y -> a -> b\ny -> kind\nb, kind -> c\nchanging: a, c\nlabel: y")


@pytest.fixture(scope="module")
def rows():
    """The target reads a and c higher."""
    rng, site = np.random.default_rng(0), np.repeat(["one", "two", "new"], 400)
    y, drift = rng.integers(2, size=1200), np.repeat([-0.4, 0.4, 1.5], 400)
    X = pd.DataFrame({"a": rng.normal(2.5 * y + drift), "kind": np.where(rng.random(1200) < 0.3 + 0.3 * y, "p", "q")})
    X["b"] = rng.normal(X.a, 0.5)
    X["c"] = rng.normal(X.b + (X.kind == "p") - drift, 0.5)
    return X, pd.Series(y, name="y"), site


def given(rows):
    X, y, site = rows
    return X, y.mask(site == "new"), site


def fitted(graph, rows):
    return cda.CGDAN(graph, preset="quick", random_state=0).fit(*given(rows))


def checksum(model):
    """Two files of one model may list their metadata in another order."""
    return re.search(rb'"sha256":"(\w+)"', model.to_bytes())[1]


@pytest.fixture(scope="module")
def without_an_edge(rows):
    return fitted(TRUTH.remove_edge("a", "b"), rows)


def test_an_added_edge_is_learned_and_the_other_modules_stay_as_they_were(rows, without_an_edge):
    stored = checksum(without_an_edge)
    updated = from_bytes("model.cda", without_an_edge.update(TRUTH, *given(rows)).to_bytes())
    assert updated.graph_ == TRUTH and updated.notes_[0].startswith("Trained again after the edit: 'b'.")
    before, after = (model.sample(2000, domain="two", random_state=0)[0] for model in (without_an_edge, updated))
    assert abs(before.a.corr(before.b)) < 0.1 and after.a.corr(after.b) == pytest.approx(0.95, abs=0.03)
    pd.testing.assert_frame_equal(updated.theta_, without_an_edge.theta_)
    labels, noise = torch.ones(500), torch.randn(500, 5, generator=torch.Generator().manual_seed(0))
    b = {updated.schema_.encoder.names.index("b"): 1.0}
    made = (m.tabular_.generate(labels, noise, m.tabular_.theta[0], b) for m in (without_an_edge, updated))
    np.testing.assert_allclose(*made, atol=1e-5)
    assert checksum(without_an_edge) == stored


def test_a_module_that_is_marked_as_changing_learns_the_targets_change(rows):
    (X, y, site), earlier = rows, fitted(TRUTH.mark_changing("a", False), rows)
    updated, target = earlier.update(TRUTH, *given(rows)), site == "new"
    before, after = (
        model.sample(2000, random_state=0)[0].a.mean() - X.a[target].mean() for model in (earlier, updated)
    )
    assert before < -0.8 and abs(after) < 0.25 and (updated.predict(X[target]) == y[target]).mean() > 0.86


def test_other_rows_get_a_whole_fit(rows, without_an_edge):
    X, y, site = given(rows)
    updated = without_an_edge.set_params(steps=30).update(TRUTH, X.assign(a=X.a + 5), y, site)
    without_an_edge.set_params(steps=None)
    assert updated.notes_[0].startswith("Every module was trained again") and updated.steps_ == 30


@pytest.mark.parametrize("pair", [("a", "b"), ("a", "y")])
def test_the_ends_of_a_hidden_cause_go_together_but_holding_one_does_not_move_the_other(pair):
    hidden, *noise = np.random.default_rng(0).normal(size=(4, 900))
    frame = pd.DataFrame({name: 2 * hidden * (name in pair) + own for name, own in zip("aby", noise, strict=True)})
    site = np.arange(900) % 3
    graph = cda.CausalGraph(frame, changing=[], bidirected_edges=[pair])
    model = cda.CGDAN(graph, steps=150, preset="quick", random_state=0).fit(
        frame[["a", "b"]], frame.y.mask(site == 2), site
    )
    model = from_bytes("model.cda", model.to_bytes())
    free, held = (pd.concat(model.sample(3000, do=do, random_state=0), axis=1) for do in (None, {"a": 4.0}))
    assert free.a.corr(free[pair[1]]) == pytest.approx(0.8, abs=0.06)
    np.testing.assert_allclose(held[pair[1]], free[pair[1]])
    if "y" in pair:
        assert np.corrcoef(model.predict(frame[["a", "b"]], 2), frame.y)[0, 1] > 0.75
