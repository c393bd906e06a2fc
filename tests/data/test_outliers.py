import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalda_core.data.outliers import wild_cells


@pytest.mark.parametrize("stray", [1e9, -333, 372.0, 101.3, 0.0])
def test_a_stray_value_is_wild_and_no_other(stray):
    values = np.random.default_rng(0).normal(37, 0.7, 300)
    values[[4, 90]], values[10] = stray, np.nan
    assert list(np.flatnonzero(wild_cells(values))) == [4, 90]


@pytest.mark.parametrize("draw", ["lognormal", "exponential", "poisson"])
def test_a_long_tail_is_not_wild(draw):
    assert not wild_cells(getattr(np.random.default_rng(0), draw)(size=(1000, 50))).any()


def test_a_small_domain_in_other_units_is_not_wild_but_one_such_row_elsewhere_is():
    values, codes = np.random.default_rng(0).normal(37, 0.7, 430), np.repeat([0, 1], [400, 30])
    values[400:], values[3] = values[400:] * 1000, 37_000
    assert list(np.flatnonzero(wild_cells(values, codes))) == [3]


@pytest.mark.parametrize("share", [0.3, 0.9, 1.0])
def test_a_code_is_wild_however_much_of_a_domain_it_fills(share):
    rng, codes = np.random.default_rng(0), np.repeat([0, 1], 200)
    coded = (rng.random(400) < share) & (codes == 1)
    assert (wild_cells(np.where(coded, -999, rng.normal(37, 1, 400)), codes) == coded).all()
    assert not wild_cells(np.where(coded, 99, rng.integers(60, 99, 400)), codes).any()


def test_far_values_are_measurements_where_their_rows_stand_out():
    rng = np.random.default_rng(0)
    ill, marker = np.arange(400) < 12, rng.normal(1, 0.1, 400)
    marker[ill] = rng.uniform(20, 50, 12)
    assert wild_cells(marker, labels=rng.integers(0, 2, 400).astype(float)).sum() == 12
    assert not wild_cells(marker, labels=ill.astype(float)).any()
    assert not wild_cells(np.column_stack([marker, rng.normal(3 * ill)])).any()


@given(st.integers(0, 999), st.sampled_from([-1000.0, 0.01, 7.0]), st.sampled_from([0.0, -50.0, 1e4]))
def test_units_and_the_order_of_rows_change_nothing(seed, factor, offset):
    rng = np.random.default_rng(seed)
    values, codes, order = (
        rng.standard_cauchy(200) * rng.choice([1, 1, 1, 300], 200),
        rng.integers(0, 2, 200),
        rng.permutation(200),
    )
    wild = wild_cells(values, codes)
    assert (wild_cells(abs(factor) * values[order] + offset, codes[order]) == wild[order]).all()
    assert wild.mean() <= 0.2
