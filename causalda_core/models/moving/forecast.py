"""θ over ordered periods: where it jumped, and where it goes next. Periods count as equally far apart."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats

LAST, TREND = "last period", "trend"
_COVERAGE = 0.8
_FIRST_ORIGIN, _FEWEST_TESTS = 3, 2
"""A back-test forecasts from at least this many periods, and a trend must win at least that many of them together."""
_RECENT = 8
_CLEARLY_BETTER = 0.5
"""A trend must have under this share of the last period's squared error. A random walk often seems to have one."""
_BEYOND_CHANCE, _LEAST_JUMP = 4.5, 0.2
"""In standard errors, and in units of θ."""


class Forecast(pd.Series):
    """A θ for a later period. It is a Series, so `sample`, `translate` and `predict` take it as it is.

    Attributes:
        low, high: A band that should hold each coordinate four times in five. It is NaN with only two periods.
        backtest: A row for each module, with the error of the "last period" and of the "trend" on the earlier periods,
            in units of θ, and the "method" that was chosen.
    """

    _metadata = ["_name", "low", "high", "backtest"]  # noqa: RUF012
    low: pd.Series
    high: pd.Series
    backtest: pd.DataFrame


def forecast_of(theta: pd.DataFrame, modules: Mapping[str, tuple[str, ...]], steps: int) -> Forecast:
    """Forecast each module on its own: by a straight line if that clearly won the back-test, or else as it last was."""
    values, reach, tests = theta.iloc[-1].copy(), pd.Series(np.nan, theta.columns), {}
    for nodes, columns in _coordinates(modules).items():
        history = theta[columns].to_numpy()
        origins = range(_FIRST_ORIGIN, len(history) - steps + 1)
        misses = {
            method: np.array([history[n + steps - 1] - _ahead(history[:n], steps, method) for n in origins])
            for method in (LAST, TREND)
        }
        errors = {m: float(np.sqrt(np.square(miss).sum(1).mean())) if origins else np.nan for m, miss in misses.items()}
        method = (
            TREND
            if len(origins) >= _FEWEST_TESTS and errors[TREND] ** 2 < _CLEARLY_BETTER * errors[LAST] ** 2
            else LAST
        )
        values[columns] = _ahead(history, steps, method)
        spread = misses[TREND] if method == TREND else steps**0.5 * np.diff(history, axis=0)
        if len(spread) > 1:
            reach[columns] = stats.t.ppf(0.5 + _COVERAGE / 2, len(spread)) * np.sqrt(np.square(spread).mean(0))
        tests[" + ".join(nodes)] = errors | {"method": method}
    forecast = Forecast(values.to_numpy(), theta.columns)
    forecast.low, forecast.high = (values - reach).rename(None), (values + reach).rename(None)
    forecast.backtest = pd.DataFrame(
        list(tests.values()), pd.Index(list(tests), name="module"), [LAST, TREND, "method"]
    )
    return forecast


def jumps(theta: pd.DataFrame, modules: Mapping[str, tuple[str, ...]], sizes: Sequence[int]) -> pd.DataFrame:
    """The steps of θ from one period to the next that are beyond chance, the largest first.

    A unit of θ is about a standard deviation of the module's columns, so its standard error is about 1 / √rows.
    """
    rows, found = np.asarray(sizes), []
    least = np.maximum(_BEYOND_CHANCE * np.sqrt(1 / rows[1:] + 1 / rows[:-1]), _LEAST_JUMP)
    for nodes, columns in _coordinates(modules).items():
        steps = np.linalg.norm(np.diff(theta[columns].to_numpy(), axis=0), axis=1)
        found += [(" + ".join(nodes), theta.index[1 + at], steps[at]) for at in np.flatnonzero(steps > least)]
    return pd.DataFrame(found, columns=["module", "period", "size"]).sort_values(
        "size", ascending=False, ignore_index=True
    )


def _ahead(history: np.ndarray, steps: int, method: str) -> np.ndarray:
    if method == LAST:
        return np.asarray(history[-1])
    recent = history[-_RECENT:]
    slope, start = np.polyfit(np.arange(len(recent)), recent, 1)
    return np.asarray(start + slope * (len(recent) - 1 + steps))


def _coordinates(modules: Mapping[str, tuple[str, ...]]) -> dict[tuple[str, ...], list[str]]:
    return {nodes: [name for name, own in modules.items() if own == nodes] for nodes in dict.fromkeys(modules.values())}
