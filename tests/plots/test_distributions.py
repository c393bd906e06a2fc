import numpy as np
import pandas as pd
import pytest

from causalda_core.plots.distributions import by_domain, marginals, scatter


def test_a_curve_is_the_columns_density_and_bars_are_its_shares():
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(5, 1, 4000), "kind": ["a", "a", "a", "b"] * 1000})
    curve, bars = marginals(by_domain(X, pd.Series(["one"] * 4000)), ["x", "kind"]).data
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(1, abs=0.01)
    assert np.average(curve.x, weights=curve.y) == pytest.approx(5, abs=0.1)
    assert (bars.x, bars.y) == (("a", "b"), (0.75, 0.25))


def test_a_domain_keeps_its_colour_when_others_are_left_out(data):
    assert by_domain(data.X, data.domain, ["west"])[0].colour == by_domain(data.X, data.domain)[2].colour


def test_users_text_is_not_read_as_html():
    groups = by_domain(pd.DataFrame({"<b>x": ["<i>", "b"], "empty": np.nan}), pd.Series(["<a href=z>", "d"]))
    for figure in (marginals(groups, ["<b>x", "empty"]), scatter(groups, "<b>x", "<b>x")):
        assert figure.data[0].name == "&lt;a href=z&gt;" and figure.layout.xaxis.title.text == "&lt;b&gt;x"
        assert "&lt;i&gt;" in figure.data[0].x
