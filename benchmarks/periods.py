"""Does θ tell when a module changed, and what comes next? ``python -m benchmarks.periods [PART...]``"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wasserstein_distance

import causalda_core as cda
from benchmarks.tasks import data_folder, run_parts

GRAPH = cda.CausalGraph.from_text("y -> sensor -> alarm\ny -> steady\nchanging: sensor, steady\nlabel: y")
ROWS = 200
_ORIGINS = 4


def drifting(
    levels: Sequence[float] | np.ndarray, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.Series, np.ndarray]:
    """A period for each level, by which one sensor reads higher. The other modules never change."""
    period = np.repeat(np.arange(len(levels)), ROWS)
    y = pd.Series(rng.integers(2, size=len(period)), name="y")
    sensor = rng.normal(2 * y + np.asarray(levels)[period], 0.7)
    return pd.DataFrame({"sensor": sensor, "alarm": rng.normal(0.7 * sensor), "steady": rng.normal(0.5 * y)}), y, period


def distances(model: Any, real: pd.DataFrame, scale: pd.Series) -> list[float]:
    """From the real next period, for rows at the forecast and at the last θ: the columns' mean Wasserstein distance."""
    found = []
    for theta in (model.forecast(), model.theta_.iloc[-1]):
        made = model.sample(3000, theta=theta, label_prior=_last_prior(model), random_state=0)[0]
        found.append(float(np.mean([wasserstein_distance(made[c], real[c]) / scale[c] for c in scale.index])))
    return found


def _last_prior(model: Any) -> Any:
    return model.domains_[-1] if model.tabular_.prior.is_root else None


def drift(data: Path, seeds: int) -> None:
    """Eight periods, and then 4,000 rows of the ninth. C-GDAN finds its own graph."""
    for title, walks in (("A steady drift", False), ("A random walk", True)):
        for name, kind in (("GDAN", cda.GDAN), ("C-GDAN", cda.CGDAN)):
            found = []
            for seed in range(seeds // 2):
                rng = np.random.default_rng(seed)
                levels = 0.5 * (rng.normal(size=9).cumsum() if walks else np.arange(9))
                model = kind(preset="quick", random_state=seed).fit(*drifting(levels[:8], rng), ordered=True)
                ninth = drifting([levels[8]] * 20, rng)[0]
                found.append(distances(model, ninth, ninth.std()))
            forecast, last = np.mean(found, axis=0)
            print(f"{title}, {name}: {forecast:.3f}, which is {forecast / last:.2f} of the last period's.")


def step(data: Path, seeds: int) -> None:
    """One module steps by about 0.6 of its column's standard deviation, in a random one of eight periods."""
    found = 0
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        when = int(rng.integers(1, 8))
        model = cda.CGDAN(preset="quick", random_state=seed).fit(
            *drifting(0.75 * (np.arange(8) >= when), rng), ordered=True
        )
        steps = model.when_changed()
        found += len(steps) > 0 and "sensor" in steps.module[0].split(" + ") and steps.period[0] == when
    print(f"The largest step is in the right module and period in {found} of {seeds} runs.")


def real(data: Path, seeds: int) -> None:
    """Each of the last few periods is forecast from those before it, by GDAN."""
    days = pd.read_csv(data_folder(data, "bike_sharing") / "day.csv")
    bikes = days[["temp", "hum", "windspeed", "workingday"]].assign(label=days.cnt, domain=days.dteday.str[:7])
    for name, table in (
        ("electricity", pd.read_csv(data_folder(data, "shifts") / "electricity.csv")),
        ("bikes", bikes),
    ):
        periods, found = sorted(table.domain.unique()), []
        X, y = table.drop(columns=["label", "domain"]), table.label
        for period in periods[max(2, len(periods) - _ORIGINS) :]:
            past, now = table.domain < period, table.domain == period
            model = cda.GDAN(random_state=0).fit(X[past], y[past], table.domain[past], ordered=True)
            thetas = model.forecast(), model.theta_.iloc[-1]
            guesses = [model.predict(X[now], theta=theta, unreadable="guess") for theta in thetas]
            errors = [np.mean(np.abs(g - y[now]) if y.dtype.kind in "if" else g != y[now]) for g in guesses]
            found.append([*distances(model, X[now], X.std()), *errors, (thetas[0].backtest.method == "trend").any()])
        titles = ["distance, forecast", "distance, last", "error, forecast", "error, last", "share with a trend"]
        print(name, f"({len(found)} periods)", pd.Series(np.mean(found, axis=0), titles).round(3).to_dict())


if __name__ == "__main__":
    run_parts(__doc__, drift, step, real, seeds=20)
