"""Real rows at another θ. The noise behind each planted row is known, and so is its place in every other domain."""

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from benchmarks.translation import CURVED, DRIFTS, curved
from causalda_core.models.loading import from_bytes


@pytest.fixture(scope="module")
def world():
    rng, domain = np.random.default_rng(0), np.repeat(list(DRIFTS), 700)
    y, noise = pd.Series(rng.integers(2, size=len(domain)), name="y"), rng.normal(size=(4, len(domain)))
    X, there = (curved(y.to_numpy(), noise, drift) for drift in (pd.Series(domain).map(DRIFTS).to_numpy(), 1.0))
    X = X.assign(age=rng.integers(20, 80, len(y)), ward=rng.choice(["east", "west"], len(y)))
    graph = cda.CausalGraph([*X, "y"], CURVED.directed_edges, changing=CURVED.changing)
    model = cda.CGDAN(graph, preset="quick", random_state=0).fit(X, y, domain)
    return from_bytes("model.cda", model.to_bytes()), X, y, domain, there


def error(rows, wanted):
    return (((rows[wanted.columns] - wanted) ** 2).mean() ** 0.5 / wanted.std()).max()


def test_rows_land_where_their_own_noise_puts_them_and_come_back(world):
    model, X, y, domain, there = world
    low = domain == "low"
    moved = model.translate(X, y, domain=domain, to="high")
    assert error(moved[low], there[low]) < 0.17 < 0.8 < error(X[low], there[low])
    assert error(model.translate(X[low], domain="low", to="high"), there[low]) < 0.35
    assert error(model.translate(moved[low], y[low], domain="high", to="low"), X.loc[low, list("abcd")]) < 0.001
    pd.testing.assert_frame_equal(moved[domain == "high"], X[domain == "high"])


def test_the_form_the_gaps_and_all_that_no_change_reaches_stay_as_they_were(world):
    model, X, y, _, _ = world
    rows = X[:50].assign(id=[f"p{n}" for n in range(50)]).rename(columns={"b": "B "}).set_axis(range(100, 0, -2))
    rows.loc[[100, 90], "a"], given = np.nan, y[:50].to_numpy()
    before, moved = rows.copy(), model.translate(rows, given, domain="low", to=model.theta_of("middle"))
    pd.testing.assert_frame_equal(rows, before)
    pd.testing.assert_frame_equal(moved[["age", "ward", "id"]], rows[["age", "ward", "id"]])
    assert moved.isna().equals(rows.isna()) and (moved["B "] != rows["B "]).all()
    alone = model.translate(rows[7:8], given[7:8], domain="low", to="middle")
    pd.testing.assert_frame_equal(alone, moved[7:8], atol=1e-5)


def test_one_modules_theta_and_an_intervention_move_only_their_effects(world):
    model, X, y, _, _ = world
    rows, labels = X[:700], y[:700]
    mixed = model.translate(rows, labels, domain="low", to=model.mix("low", {"d": "high"}))
    assert list(rows.columns[(mixed != rows).any()]) == ["d"]
    held = model.translate(rows, labels, domain="low", to="low", do={"b": 0.5})
    assert list(rows.columns[(held != rows).any()]) == ["b", "c"] and (held.b == 0.5).all()
    own_noise = rows.c - np.logaddexp(0, 2 * rows.b)
    assert (held.c - np.logaddexp(0, 1) - own_noise).abs().mean() < 0.08


def test_heaps_levels_and_categories_take_on_the_other_domains_shares():
    rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 800)
    is_new = site == "new"
    X = pd.DataFrame(
        {
            "rain": rng.exponential(3, 1600) * (rng.random(1600) < np.where(is_new, 0.2, 0.6)),
            "rooms": rng.binomial(4, np.where(is_new, 0.7, 0.3)),
            "kind": pd.Categorical(np.where(rng.random(1600) < np.where(is_new, 0.8, 0.4), "flat", "house")),
        }
    )
    model = cda.GDAN(steps=150, random_state=0).fit(X, None, site)
    old, new = X[~is_new], X[is_new]
    for rows in (model.translate(old, domain="old", to="new"), model.sample(2000, domain="new", random_state=0)[0]):
        assert (rows.rain < 1e-4).mean() == pytest.approx((new.rain == 0).mean(), abs=0.04)
        assert rows.rooms.mean() == pytest.approx(new.rooms.mean(), abs=0.15) and set(rows.rooms) <= set(range(5))
        assert (rows.kind == "flat").mean() == pytest.approx((new.kind == "flat").mean(), abs=0.05)
    moved = model.translate(old, domain="old", to="new")
    assert moved.dtypes.equals(old.dtypes) and (moved.kind[old.kind == "flat"] == "flat").all()


def test_a_prediction_at_a_theta_is_that_of_the_domain_there(world):
    model, X, y, _, _ = world
    np.testing.assert_array_equal(model.predict(X[:99], theta=model.theta_of("low")), model.predict(X[:99], "low"))
    noise = np.random.default_rng(1).normal(size=(4, len(y)))
    beyond, theta = X.assign(**curved(y.to_numpy(), noise, 2.0)), 2 * model.theta_of("high") - model.theta_of("middle")
    at_theta, as_high = model.predict(beyond, theta=theta), model.predict(beyond, "high", unreadable="guess")
    assert (at_theta == y).mean() > max((as_high == y).mean(), 0.95)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"domain": "low", "to": "nowhere"}, "does not know the domain 'nowhere'"),
        ({"to": "high"}, "Say which domain"),
        ({"domain": ["low", None], "to": "high"}, "missing in 1 row"),
        ({"domain": "low", "to": [1.0]}, "3 finite numbers"),
        ({"domain": "low", "to": "low", "do": {"e": 1}}, "no column 'e'"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(world, arguments, message):
    with pytest.raises(cda.InputError, match=message):
        world[0].translate(world[1][:2], **arguments)
