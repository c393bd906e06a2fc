"""Does `translate` move rows to where they belong? ``python -m benchmarks.translation [PART...]``

ComBat, the usual way to take a site's effect out, runs beside it. That needs ``pip install neuroCombat``.
"""

import contextlib
import io
import resource
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict

import causalda_core as cda
from benchmarks import wifi
from benchmarks.tasks import data_folder, run_parts

CURVED = cda.CausalGraph.from_text("y -> a -> b -> c\ny -> d\na -> d\nchanging: a, b, d\nlabel: y")
DRIFTS = {"low": -1.0, "middle": 0.0, "high": 1.0}


def curved(y: np.ndarray, noise: np.ndarray, drift: np.ndarray | float) -> pd.DataFrame:
    """The rows that this noise gives under this drift. A shift, a gain on a curve and a slope change."""
    a = 1.5 * y + 0.8 * drift + 0.7 * noise[0]
    b = (1.5 + 0.6 * drift) * np.tanh(a - 0.7) + 0.4 * noise[1]
    c = np.logaddexp(0, 2 * b) + 0.4 * noise[2]
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": np.sin(a) + (1 + 0.5 * drift) * y + 0.4 * noise[3]})


def combat(X: pd.DataFrame, y: pd.Series, domain: np.ndarray, reference: str) -> pd.DataFrame:
    from neuroCombat import neuroCombat  # type: ignore[import-not-found]

    np.int = int  # type: ignore[attr-defined]  # noqa: NPY001  # which neuroCombat still uses
    codes, names = pd.factorize(domain)
    is_class = y.nunique() < 10
    known = pd.DataFrame({"site": codes, "y": pd.factorize(y)[0] if is_class else y.to_numpy()})
    label = {"categorical_cols" if is_class else "continuous_cols": ["y"]}
    with contextlib.redirect_stdout(io.StringIO()):
        moved = neuroCombat(X.to_numpy(dtype=float).T, known, "site", ref_batch=list(names).index(reference), **label)
    return pd.DataFrame(moved["data"].T, X.index, X.columns)


def planted(data: Path, seeds: int) -> None:
    """Errors are root mean squares, in the column's standard deviations, for the worst column."""
    rows = []
    for seed in range(seeds):
        rng, domain = np.random.default_rng(seed), np.repeat(list(DRIFTS), 1000)
        y, noise = pd.Series(rng.integers(2, size=len(domain)), name="y"), rng.normal(size=(4, len(domain)))
        X, truth = (curved(y.to_numpy(), noise, drift) for drift in (pd.Series(domain).map(DRIFTS).to_numpy(), 1.0))
        away = domain != "high"

        def error(rows: pd.DataFrame, wanted: pd.DataFrame, away: np.ndarray = away) -> float:
            return float((((rows - wanted)[away] ** 2).mean() ** 0.5 / wanted.std()).max())

        rows.append({"method": "ComBat", "error": error(combat(X, y, domain, "high"), truth)})
        for title, model in {"C-GDAN": cda.CGDAN(CURVED), "C-GDAN, own graph": cda.CGDAN(), "GDAN": cda.GDAN()}.items():
            model.set_params(random_state=seed).fit(X, y, domain)
            there = model.translate(X, y, domain=domain, to="high")
            back = pd.concat([model.translate(there[domain == d], y[domain == d], domain="high", to=d) for d in DRIFTS])
            blind = error(model.translate(X, domain=domain, to="high"), truth)
            rows.append(
                {"method": title, "error": error(there, truth), "without labels": blind, "back": error(back, X)}
            )
    print(pd.DataFrame(rows).groupby("method").mean().round(4).to_string())


def harmonised(data: Path, seeds: int) -> None:
    """By extra trees in five folds: the AUC of telling the domain, given the label, and the label's error."""
    folds = KFold(5, shuffle=True, random_state=0)
    for name in ("penguins", "wifi"):
        table = pd.read_csv(data_folder(data, "shifts") / f"{name}.csv").dropna(ignore_index=True)
        X, y, domain = table.drop(columns=["label", "domain"]), table.label, table.domain.to_numpy()
        tables = {"as it is": X, "ComBat": combat(X, y, domain, domain[0])}
        for title, model in {"GDAN": cda.GDAN(random_state=0), "C-GDAN": cda.CGDAN(random_state=0)}.items():
            tables[title] = model.fit(X, y, domain).translate(X, y, domain=domain, to=domain[0])
        for title, rows in tables.items():
            forest = ExtraTreesClassifier(100, min_samples_leaf=2, random_state=0)
            with_label = pd.get_dummies(rows.assign(label=y))
            guesses = cross_val_predict(forest, with_label, domain, cv=folds, method="predict_proba")
            if y.dtype.kind in "if":
                error = np.abs(cross_val_predict(ExtraTreesRegressor(50, random_state=0), rows, y, cv=folds) - y).mean()
            else:
                error = np.mean(cross_val_predict(forest, rows, y, cv=folds) != y)
            auc = roc_auc_score(domain, guesses, multi_class="ovo")
            print(f"{name}, {title}: AUC {auc:.3f}, label's error {error:.3f}")


def boosting(data: Path, seeds: int) -> None:
    """The share of WiFi's target rows placed within reach, by a learner of one's own on translated sources."""
    rows = {}
    for name in wifi.TASKS:
        task = wifi.load(data, name)
        X, y, domain = task.fitted_on
        model, known = cda.GDAN(random_state=0).fit(X, y, domain), y.notna()
        moved = model.translate(X[known], y[known], domain=domain[known], to=model.targets_[0])
        rows[name] = {"GDAN": task.score(model.predict(task.X))} | {
            title: task.score(HistGradientBoostingRegressor(random_state=0).fit(own, y[known]).predict(task.X))
            for title, own in (("source only", X[known]), ("translated", moved))
        }
    table = pd.DataFrame(rows).assign(mean=lambda table: table.mean(axis=1))
    gains = table["mean"] - table["mean"]["source only"]
    print(table.round(1).to_string(), f"\nTranslating gives {gains['translated'] / gains['GDAN']:.0%} of GDAN's gain.")


def scale(data: Path, seeds: int) -> None:
    rng, domain = np.random.default_rng(0), np.tile(["a", "b"], 50_000)
    y = pd.Series(rng.integers(2, size=len(domain)))
    X = pd.DataFrame(rng.normal(size=(len(y), 50)) + np.outer(y + (domain == "b"), rng.normal(size=50))).add_prefix("x")
    model, seconds = cda.GDAN(steps=100, preset="quick", random_state=0).fit(X[:4000], y[:4000], domain[:4000]), []
    for count in (10_000, 100_000):
        start = time.process_time()
        model.translate(X[:count], domain=domain[:count], to="b")
        seconds.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"100,000 rows without labels take {seconds[1]:.1f} s, {seconds[1] / seconds[0]:.1f} times as long as 10,000."
    )
    print(f"The process peaked at {peak:.2f} GB.")


if __name__ == "__main__":
    run_parts(__doc__, scale, planted, harmonised, boosting, seeds=3)
