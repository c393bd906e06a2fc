"""CAE on the paper's 30 tasks, beside logistic regression on the same features. No target row is used."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import causalda_core as cda
from benchmarks.tasks import Row, data_folder, gather, options, show
from causalda_core.evaluation.comparison.catalogue import METHODS
from causalda_core.evaluation.comparison.methods import Case, answer
from causalda_core.stats.penalties import penalty

FILES = {"office": "office_caltech_surf/office_caltech_surf.npz", "amazon": "amazon_reviews/amazon_reviews_400.npz"}
REUTERS = ("orgs_people", "orgs_places", "people_places")
PAPER_WEIGHTS = {"office": (0.01, 1, 1e-4), "amazon": (10, 1, 1e-4), "reuters": (1, 0.1, 1e-3)}
GOALS = {"office": 48.8, "amazon": 77.3, "reuters": 69.0}
TUNING_SOURCES = ("amazon", "books", "orgs_people")
TUNED_PENALTY = 0.001
"""Logistic regression's best C on the tasks that CAE's defaults were chosen on."""

Domains = dict[str, tuple[np.ndarray, np.ndarray]]


def domains_in(data: Path, file: str) -> Domains:
    folder, name = file.split("/")
    arrays = np.load(data_folder(data, folder) / name)
    return {key[2:]: (arrays[key], arrays[f"y_{key[2:]}"]) for key in arrays if key.startswith("X_")}


def from_source(data: Path, part: str, file: str, source: str, seed: int) -> list[Row]:
    """One fit of each method serves every target."""
    group, targets = part.removesuffix("-500"), domains_in(data, file)
    X, y = targets.pop(source)
    kept = np.argsort(-np.count_nonzero(X, axis=0), kind="stable")[:500] if part.endswith("-500") else slice(None)
    X, new = X[:, kept], np.vstack([rows[:, kept] for rows, _ in targets.values()])
    structure, label, decay = PAPER_WEIGHTS[group]
    models = {
        "CAE": cda.CAE(),
        "CAE, the paper's preset": cda.CAE(
            preset="paper", structure_weight=structure, label_weight=label, weight_decay=decay
        ),
        "CAE without the structure loss": cda.CAE(structure_weight=0),
        "CAE without the label loss": cda.CAE(label_weight=0),
    }
    case = Case(X, pd.Series(y), np.zeros(len(y)), new, "classification", seed)
    tuned = (
        LogisticRegression(**penalty(1 / TUNED_PENALTY))
        .fit(case.inputs.rows, case.inputs.labels)
        .predict(case.inputs.target)
    )
    predictions = {
        "Logistic regression": answer(METHODS["linear"], case)[0],
        "The same, with the tuning tasks' best penalty": case.inputs.label.predictions(tuned),
    }
    predictions |= {name: m.set_params(random_state=seed).fit(X, y).predict(new) for name, m in models.items()}
    rows, start = [], 0
    for target, (_, truth) in targets.items():
        topics = Path(file).stem.split("_")
        task = f"{source[0]}→{target[0]}".upper()
        if group == "reuters":
            task = "→".join(topic[:2].title() for topic in topics[:: 1 if source == "src" else -1])
        scores = {name: 100 * np.mean(p[start : start + len(truth)] == truth) for name, p in predictions.items()}
        scores["Codes in the blanket, of 50"] = len(models["CAE"].blanket_)
        tuning = source in TUNING_SOURCES or Path(file).stem in TUNING_SOURCES
        where = {"task": task, "seed": seed, "higher": True, "tuning": tuning}
        rows += [where | {"method": method, "score": score} for method, score in scores.items()]
        start += len(truth)
    return rows


def of_a_set(part: str, data: Path, seeds: int) -> None:
    files = [FILES[part]] if part in FILES else [f"reuters/{name}.npz" for name in REUTERS]
    calls = [(data, part, f, source, seed) for seed in range(seeds) for f in files for source in domains_in(data, f)]
    results = gather(from_source, calls)
    means = show(results)["mean"]
    reserved = results[~results["tuning"]].groupby("method", sort=False)["score"].mean()
    print(f"\n{part}: CAE {means['CAE']:.2f}" + (f" (goal: {GOALS[part]})" if part in GOALS else ""))
    print(pd.DataFrame({"all tasks": means, "without the tuning tasks": reserved}).round(2).to_string(), flush=True)


def one_fit(data: Path) -> tuple[float, float]:
    """On Office-Caltech10's largest domain, in a fresh process."""
    (X, y), model = domains_in(data, FILES["office"])["caltech"], cda.CAE(random_state=0)
    start = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def cost(data: Path) -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, memory = pool.submit(one_fit, data).result()
    print(f"One fit: {seconds:.1f} s, {seconds / 20:.2f} of 20 s; peak {memory:.2f} GB, {memory / 1.5:.2f} of 1.5 GB")


def main() -> None:
    given = options(__doc__, ["cost", "office", "amazon", "reuters", "reuters-500"], seeds=3)
    for part in given.parts:
        cost(given.data) if part == "cost" else of_a_set(part, given.data, given.seeds)


if __name__ == "__main__":
    main()
