"""Generated values lie exactly on the grid to which a column was rounded."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.data.encoding import Column
from causalda_core.data.value_ranges import Range


def off_the_grid(values, step, start="0"):
    """Judged as a file would spell them, so that 0.30000000000000004 counts as off."""
    return [value for value in values.tolist() if (Decimal(repr(value)) - Decimal(start)) % Decimal(step)]


def decoded(real, made):
    column = Column.of_numbers("x", real, np.full(len(real), True))
    return Range.of(real, np.zeros(len(real))).decode(column, column.encode(pd.Series(made)))


@pytest.mark.parametrize("rows", [30, 400])
@pytest.mark.parametrize(
    ("step", "start", "dtype"),
    [
        *((step, "0", float) for step in ("0.5", "0.25", "0.1", "0.01", "0.000001", "2.5", "5")),
        ("0.1", "0", np.float32),
        ("0.5", "0.25", float),
        ("10", "0", int),
        ("10", "7", "Int64"),
    ],
)
def test_values_keep_to_the_steps_of_their_column(rows, step, start, dtype):
    rng = np.random.default_rng(0)
    real = pd.Series(float(start) + float(step) * rng.normal(30, 12, rows).round().clip(0)).astype(dtype)
    made = decoded(real, float(step) * rng.normal(30, 20, 2000))
    assert off_the_grid(made, step, start) == []
    assert made.nunique() > 20 and made.min() >= 0 and made.dtype.kind == real.dtype.kind


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_column_that_was_not_rounded_has_no_grid(scale):
    assert Range.of(pd.Series(scale * np.random.default_rng(0).normal(size=200)), np.zeros(200)).grid is None


def test_whole_steps_favour_no_value():
    rng = np.random.default_rng(0)
    made = decoded(pd.Series(2 * rng.normal(100, 20, 500).round().astype(int)), rng.normal(200, 20, 4000))
    assert (made % 4 == 0).mean() == pytest.approx(0.5, abs=0.03)


def test_a_new_domain_with_finer_steps_refines_the_grid():
    halves = Range.of(pd.Series(np.arange(100) / 2), np.zeros(100))
    assert halves.taking_in(pd.Series([3.0, 7.5])).grid == halves.grid == (1, 0, 5)
    assert halves.taking_in(pd.Series([3.25])).grid == (2, 0, 25)
    assert Range().taking_in(pd.Series([3.0, 7.5])).grid is None  # as in a model from before grids


@pytest.mark.parametrize("edges", [[("dose", "size")], [("size", "dose")]], ids=["a cause", "an effect"])
def test_a_saved_model_generates_columns_and_label_on_their_grids(edges, tmp_path):
    rng, site = np.random.default_rng(0), np.repeat(["p", "q"], 150)
    y = pd.Series(rng.normal(20, 4, 300).round(1), name="dose")
    X = pd.DataFrame({"size": np.round(2 * rng.normal(y + (site == "q"), 3)) / 2})
    graph = cda.CausalGraph(["size", "dose"], edges, changing=["size"], label="dose")
    cda.CGDAN(graph, steps=60, preset="quick", random_state=0).fit(X, y.mask(site == "q"), site).save(
        tmp_path / "model.cda"
    )
    rows, labels = cda.load(tmp_path / "model.cda").sample(500, domain="p", random_state=0)
    assert off_the_grid(rows["size"], "0.5") == off_the_grid(labels, "0.1") == []
    assert (rows["size"].std(), labels.std()) == pytest.approx((X["size"].std(), y.std()), rel=0.2)
