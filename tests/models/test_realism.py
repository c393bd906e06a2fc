import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

import causalda_core as cda
from causalda_core.data.value_ranges import Range


@pytest.mark.slow
def test_generated_columns_keep_their_shape_range_and_kind():
    rng, site = np.random.default_rng(0), np.repeat([0, 1], 600)
    y = rng.integers(2, size=1200)
    X = pd.DataFrame(
        {
            "skewed": rng.lognormal(0.5 * y + 0.3 * site),
            "two peaks": rng.choice([-5, 5], 1200, p=[0.35, 0.65]) + rng.normal(y + site, 0.6),
            "count": rng.poisson(1 + 2 * y + site),
            "share": rng.beta(0.7 + y + site, 0.8),
            "dose": rng.choice([0, 0.5, 2.5], 1200),
            "often zero": np.where(rng.random(1200) < 0.5, 0, rng.exponential(3 + y)),
            "debt": -rng.exponential(1 + y),
            "kind": pd.Categorical(rng.choice(list("abc"), 1200)),
        }
    )
    made = cda.GDAN(steps=300, random_state=0).fit(X, np.where(site, np.nan, y), site).sample(4000, random_state=0)[0]
    real = X[site == 1]
    assert made.dtypes.to_dict() == X.dtypes.to_dict() and set(made.dose) == {0, 0.5, 2.5}
    assert made.share.between(0, 1).all() and made.debt.max() < 0 <= made[["skewed", "count", "often zero"]].min(
        axis=None
    )
    assert made["two peaks"].between(-1, 3).mean() < 0.02 and (made["often zero"] == 0).mean() == pytest.approx(
        0.5, abs=0.07
    )
    assert max(ks_2samp(made[name], real[name]).statistic for name in X.columns[:-1]) < 0.11


@given(st.lists(st.floats(-1e6, 1e6) | st.integers(0, 3).map(float), min_size=1, max_size=120))
def test_a_range_holds_every_value_that_it_has_seen(numbers):
    values = pd.Series(numbers)
    held = Range.of(values, np.zeros(len(values)))
    allowed = held.pull + 1e-6 * (1 + values.abs().max())  # a grid drops stray digits
    assert (held.holding(values) - values).abs().max() <= allowed
    wider = held.taking_in(values * 2 - 7)
    assert (wider.holding(values * 2 - 7) - (values * 2 - 7)).abs().max() <= allowed


def test_a_tail_that_thins_out_is_no_bound():
    values = pd.Series(np.random.default_rng(0).normal(37, 1, 1000))
    found = Range.of(values, np.zeros(1000))
    assert (found.low, found.high, found.heaps) == (None, None, ())
