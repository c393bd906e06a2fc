"""The GDAN paper's six WiFi localisation tasks, with default settings.

Each model is fitted on all labelled source rows and all unlabelled target rows. The score is the share of
target rows placed within 3 m (periods) or 6 m (hallways). Target labels are used for that score alone.
As in the paper, C-GDAN runs on the periods, unless --all-cgdan adds the hallways.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.kernel_ridge import KernelRidge

import causalda_core as cda
from causalda_core.analysis.baselines import source_only
from causalda_core.data.roles import Roles, split

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "wifi"
# File, domain column, target, tolerance in metres.
TASKS = {
    "t1→t2": ("t1_t2.csv", "period", "t2", 3),
    "t1→t3": ("t1_t3.csv", "period", "t3", 3),
    "t2→t3": ("t2_t3.csv", "period", "t3", 3),
    "hall 1": ("hallway1.csv", "device", "B", 6),
    "hall 2": ("hallway2.csv", "device", "B", 6),
    "hall 3": ("hallway3.csv", "device", "B", 6),
}
KERNEL_RIDGES = ["Kernel ridge, source only", "Kernel ridge on raw signals, source only"]


def run(folder: Path, task: str, seed: int, with_cgdan: bool) -> list[dict[str, object]]:
    file, domain, target, metres = TASKS[task]
    data = split(cda.read_table(folder / file), Roles("position", domain, (target,)))
    assert data.y is not None and data.held_out is not None
    rows = data.held_out.notna()
    X = data.X[rows]
    predictions = {f"{name}, source only": p for name, p in source_only(data.X, data.y, X, seed=seed).items()}
    # The signals share one unit, so a kernel on them as they are is a fair rival too.
    sources, labels = data.X[~rows], data.y[~rows]
    raw = KernelRidge(alpha=1.0, kernel="rbf", gamma=0.5 / sources.var().sum()).fit(sources, labels - labels.mean())
    predictions[KERNEL_RIDGES[1]] = raw.predict(X) + labels.mean()
    predictions["GDAN"] = cda.GDAN(random_state=seed).fit(data.X, data.y, data.domain).predict(X)
    extra = {}
    if with_cgdan:
        model = cda.CGDAN(random_state=seed).fit(data.X, data.y, data.domain)
        assert model.graph_ is not None
        predictions["C-GDAN"] = model.predict(X)
        extra["C-GDAN's blanket, columns"] = float(len(model.graph_.markov_blanket()))
    scores = {name: 100 * np.mean(np.abs(p - data.held_out[rows]) <= metres) for name, p in predictions.items()}
    print(
        f"{task}, seed {seed}:", *(f"{name} {scores[name]:.1f}" for name in scores if "GDAN" in name), file=sys.stderr
    )
    return [{"method": name, "task": task, "seed": seed, "score": score} for name, score in (scores | extra).items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the WiFi files")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--all-cgdan", action="store_true", help="run C-GDAN on the hallways too")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"the WiFi data are not in {options.data}; name their folder with --data")
    runs = Parallel(n_jobs=2)(
        delayed(run)(options.data, task, seed, options.all_cgdan or TASKS[task][1] == "period")
        for seed in range(options.seeds)
        for task in TASKS
    )
    scores = pd.DataFrame(row for rows in runs for row in rows).pivot_table(
        "score", ["method", "seed"], "task", sort=False
    )
    scores["mean"] = scores.mean(axis=1, skipna=False)
    means, spreads = (scores.groupby("method", sort=False).mean(), scores.groupby("method", sort=False).std().fillna(0))
    print("| |", " | ".join(means.columns), "|\n" + "|---" * (1 + means.shape[1]) + "|")
    for method in means.index:
        cells = (
            "–" if np.isnan(mean) else f"{mean:.1f} ± {spread:.1f}"
            for mean, spread in zip(means.loc[method], spreads.loc[method], strict=True)
        )
        print(f"| {method} |", " | ".join(cells), "|")
    wins = int((means.loc["GDAN"] > means.loc[KERNEL_RIDGES].max())[list(TASKS)].sum())
    print(f"\nGDAN beats both kernel ridges on {wins} of {len(TASKS)} tasks (goal: all).")
    print(f"Its mean is {means.loc['GDAN', 'mean']:.1f} (goal: at least 85).")


if __name__ == "__main__":
    main()
