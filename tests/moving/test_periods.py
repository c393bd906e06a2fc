"""Ordered domains: their order, the forecast, the steps, and tests that never learn from the future."""

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from benchmarks.periods import GRAPH, drifting
from causalda_core.data.periods import period_order
from causalda_core.data.roles import Roles, split
from causalda_core.io.tables.reading import Table
from causalda_core.models.loading import from_bytes
from causalda_core.models.moving.forecast import forecast_of


@pytest.mark.parametrize(
    "names",
    [
        [9, 10, 11],
        ["week 9", "week 10", "week 11"],
        ["Q4 2023", "Q1 2024", "Q2 2024"],
        ["2023-12", "2024-01", "2024-02"],
        ["-1", "0.5", "2"],
        ["up to 5", "over 5, up to 10", "over 10"],
        list(pd.to_datetime(["2023-12-01", "2024-01-01", "2024-02-01"])),
    ],
)
def test_periods_are_put_in_order_however_the_rows_stand(names):
    assert period_order(True, None, [names[2], names[0], names[1]]) == [1, 2, 0]


def test_an_ordered_categorical_or_a_list_gives_the_order_and_other_names_keep_that_of_the_rows():
    names, seasons = ["summer", "spring", "autumn"], ["spring", "summer", "autumn"]
    assert period_order(True, None, names) == [0, 1, 2] and period_order(None, pd.Series(names), names) is None
    assert (
        period_order(None, pd.Categorical(names, seasons, True), names)
        == period_order(seasons, None, names)
        == [1, 0, 2]
    )
    with pytest.raises(cda.InputError, match="lacks 'autumn'"):
        period_order(seasons[:2], None, names)


def fitted(levels, seed=0):
    X, y, period = drifting(levels, np.random.default_rng(seed))
    model = cda.CGDAN(GRAPH, steps=200, preset="quick", random_state=0)
    return from_bytes("model.cda", model.fit(X[::-1], y[::-1], period[::-1], ordered=True).to_bytes())


def test_a_steady_drift_is_carried_on_into_the_next_period():
    model = fitted(0.5 * np.arange(8))
    forecast = model.forecast()
    assert model.domains_ == list(range(8)) and forecast.backtest.method["sensor"] == "trend"
    assert (forecast.low <= forecast).all() and (forecast <= forecast.high).all()
    X, y, _ = drifting([4.0] * 4, np.random.default_rng(1))
    assert model.sample(2000, theta=forecast, random_state=0)[0].sensor.mean() == pytest.approx(
        X.sensor.mean(), abs=0.2
    )
    assert (model.predict(X, theta=forecast) == y).mean() > (model.predict(X, 7) == y).mean()
    assert model.forecast(3)["theta[sensor]"] > forecast["theta[sensor]"] > model.theta_["theta[sensor]"].iloc[-1]


def test_a_step_is_found_in_its_module_and_period_and_is_not_taken_for_a_trend():
    model = fitted([0, 0, 0, 0, 0, 1, 1, 1])
    assert model.when_changed()[["module", "period"]].to_numpy().tolist() == [["sensor", 5]]
    pd.testing.assert_series_equal(pd.Series(model.forecast()), model.theta_.iloc[-1].rename(None))


def test_a_random_walk_is_seldom_given_a_trend_and_its_band_holds():
    walks = np.random.default_rng(0).normal(size=(9, 300)).cumsum(axis=0)
    forecast = forecast_of(pd.DataFrame(walks[:8]), {n: (str(n),) for n in range(300)}, 1)
    assert (forecast.backtest.method == "trend").mean() < 0.1
    assert ((forecast.low <= walks[8]) & (walks[8] <= forecast.high)).mean() == pytest.approx(0.8, abs=0.07)


def test_without_an_order_there_is_no_forecast():
    X, y, period = drifting([0, 1], np.random.default_rng(0))
    with pytest.raises(cda.InputError, match="ordered=True"):
        cda.GDAN(steps=10, preset="quick").fit(X, y, period).forecast()


def test_the_last_period_alone_is_a_baseline_and_a_model_that_saw_the_future_says_so():
    rng, period = np.random.default_rng(0), np.repeat(range(5), 150)
    X = pd.DataFrame({"x": rng.normal(size=750)})
    y = (X.x + 3.0 * (period >= 3) + 0.3 * rng.normal(size=750)).rename("y")

    def score(target):
        known = y.mask(period == target)
        model = cda.GDAN(steps=30, preset="quick", random_state=0).fit(X, known, period, ordered=True)
        return cda.score_targets(model, X, known, period, y)[target]

    last = score(4)
    assert (last.best_baseline, last.outcome, last.warnings) == ("Last period alone", "worse", [])
    assert last.verdict().startswith("An ordinary model of the last period alone does better")
    assert "learned from the later '3' and '4'" in score(2).verdict()


def test_neither_a_comparison_nor_a_project_learns_from_the_future():
    X, y, period = drifting([0, 0, 0], np.random.default_rng(0))
    results = cda.compare(X, y, period, methods=["linear"], seeds=1, ordered=True)
    assert [(one.trial.sources, one.trial.target) for one in results.outcomes] == [(("0",), "1"), (("0", "1"), "2")]
    data = split(Table(X.assign(y=y, period=period), []), Roles("y", "period", ("1",), ordered=True))
    assert data.targets == ("1", "2") and set(data.domain[data.y.notna()]) == {"0"}
