"""Discovery with default settings, beside causal-learn in the same run: ``python -m benchmarks.discovery [PART...]``.

Both sides run on one BLAS thread, and at the same level α unless a row says otherwise. Times are wall-clock.
"""

import argparse
import io
import resource
import time
from collections.abc import Callable, Collection
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.CDNOD import cdnod
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT
from causallearn.utils.DAG2CPDAG import dag2cpdag
from threadpoolctl import threadpool_limits

import causalda_core as cda
from benchmarks.simulators import NULLS, null, random_dag, random_study, simulate
from causalda_core.discovery.independence.kernel_test import KernelTest
from causalda_core.settings import DiscoverySettings

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
ALPHA = DiscoverySettings.alpha
NETWORKS = ["asia", "cancer", "earthquake", "survey", "sachs", "child", "insurance", "alarm"]
Marks = dict[frozenset[str], tuple[str, str] | None]
"""Each linked pair's arrow, or None if undirected. A `CausalGraph` cannot hold the cycles that causal-learn returns."""


def speed(data: Path) -> None:
    rows = []
    for seed in range(10):
        study = random_study(nodes=7, edges=8, changing=3, domains=3, rows=200, seed=seed)
        ours, our_time = timed(cda.discover, study.X, domain=study.domain)
        (theirs, _), their_time = timed(their_cdnod, study.X, study.domain, "kci")
        truth = marks(study.graph)
        rows.append([our_time, their_time, f1(marks(ours), truth), f1(theirs, truth)])
    our_time, their_time, our_f1, their_f1 = np.mean(rows, axis=0)
    print(f"7 nodes, 600 rows, 10 graphs: {our_time:.3f} s against {their_time:.1f} s for cdnod with KCI, ", end="")
    print(f"{their_time / our_time:.0f}× (goal 100×). Skeleton F1 {our_f1:.3f} against {their_f1:.3f}.")


def nulls(data: Path) -> None:
    for kind in NULLS:
        rng = np.random.default_rng(0)
        draws = [null(kind, 300, rng) for _ in range(1000)]
        ours = [KernelTest(table, kinds)(0, 1, range(2, len(kinds))) for table, kinds in draws]
        theirs = [CIT(table.astype(float), "kci")(0, 1, range(2, len(kinds))) for table, kinds in draws]
        shares = (np.mean(np.array(p_values) < 0.05) for p_values in (ours, theirs))
        print("False positives at 0.05, {}: {:.3f} (goal 0.03 to 0.08); KCI {:.3f}.".format(kind, *shares))


def changing(data: Path) -> None:
    rows = []
    for seed in range(20):
        study = random_study(nodes=10, edges=12, changing=4, domains=5, rows=200, seed=seed)
        estimates = (
            cda.discover(study.X, domain=study.domain).changing,
            their_cdnod(study.X, study.domain, "fisherz")[1],
        )
        rows.append([f1(nodes or (), study.graph.changing or ()) for nodes in estimates])
    print("Changing modules, F1: {:.3f} (goal 0.9); cdnod with Fisher-z {:.3f}.".format(*np.mean(rows, axis=0)))


def directions(data: Path) -> None:
    """Count the oriented edges between changing modules. In a lone pair, only independent changes can orient them."""
    for title, nodes, edges, changed, count in (("Lone pairs", 2, 1, 2, 100), ("Graphs of 6 nodes", 6, 7, 4, 40)):
        tally: dict[str, list[tuple[bool, bool]]] = {"ours": [], "cdnod with Fisher-z": []}
        for seed in range(count):
            study = random_study(nodes, edges, changed, domains=20, rows=100, seed=seed)
            estimates = (
                marks(cda.discover(study.X, domain=study.domain)),
                their_cdnod(study.X, study.domain, "fisherz")[0],
            )
            between = [edge for edge in study.graph.directed_edges if set(edge) <= set(study.graph.changing or ())]
            for results, edge_marks in zip(tally.values(), estimates, strict=True):
                results += [
                    (edge_marks.get(frozenset(e)) is not None, edge_marks.get(frozenset(e)) == e) for e in between
                ]
        for name, results in tally.items():
            directed, right = np.sum(results, axis=0)
            print(f"{title}, {name}: {directed} of {len(results)} edges directed, {right} of those rightly.")


def sachs(data: Path) -> None:
    stored = np.load(data / "sachs" / "sachs.npz")
    names, conditions = stored["columns"].tolist(), [key for key in stored.files if key.startswith("X_")][:9]
    X = pd.DataFrame(np.log(np.vstack([stored[key] for key in conditions])), columns=names)
    domain = np.repeat(np.arange(9), [len(stored[key]) for key in conditions])
    truth = [frozenset((names[a], names[b])) for a, b in np.argwhere(stored["adjacency_20"])]
    ours, our_time = timed(cda.discover, X, domain=domain)
    (theirs, _), their_time = timed(their_cdnod, X, domain, "fisherz")
    print(f"Sachs, skeleton F1: {f1(marks(ours), truth):.3f} in {our_time:.1f} s (goal 0.60 in 30 s), ", end="")
    print(f"from {len(marks(ours))} edges; cdnod with Fisher-z {f1(theirs, truth):.3f} in {their_time:.1f} s.")


def networks(data: Path) -> None:
    """The structural Hamming distance (SHD) from the true equivalence class, on the standard Bayesian networks."""
    stored, table = np.load(data / "bn_benchmarks" / "bn_discrete_10000.npz"), {}
    for name in NETWORKS:
        X = pd.DataFrame(stored[f"X_{name}"]).rename(columns=str)
        dag = cda.CausalGraph(X.columns, np.argwhere(stored[f"adjacency_{name}"]).astype(str))
        truth = their_marks(dag2cpdag(dag.to_causal_learn()).graph, list(X))
        ours, our_time = timed(cda.discover, X)
        row = {"ours": shd(marks(ours), truth), "ours, chi-square": shd(marks(cda.discover(X, test="chisq")), truth)}
        for alpha in (0.05, ALPHA):
            theirs, their_time = timed(pc, X.to_numpy(int), alpha, "chisq", show_progress=False)
            row[f"pc, α {alpha}"] = shd(their_marks(theirs.G.graph, list(X)), truth)
        table[name] = row | {"our seconds": round(our_time, 2), "pc's seconds": round(their_time, 2)}
    print(pd.DataFrame(table).to_string())


def wifi(data: Path, picture: Path | None = None) -> None:
    frame = cda.read_table(data / "wifi" / "t1_t2.csv").frame
    X, y, period = frame.drop(columns=["position", "period"]), frame["position"], frame["period"]
    local, local_time = timed(cda.discover, X, y, period, local=True)
    whole, whole_time = timed(cda.discover, X, y, period)
    near, far = set(local.markov_blanket()), set(whole.markov_blanket())
    print(f"WiFi: a blanket of {len(near)} in {local_time:.1f} s (goal 15 s). The whole graph takes ", end="")
    print(f"{whole_time:.1f} s; its blanket has {len(far)}, and {len(near & far)} are in both.")
    if picture:
        local.export(picture)


def scaling(data: Path) -> None:
    results = []
    for rows in (10_000, 100_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # for a true peak of memory
            results.append(fresh.submit(_at_size, rows).result())
        print("{:,} rows: {:.1f} s, peak {:.2f} GB, skeleton F1 {:.2f}.".format(rows, *results[-1]))
    print(f"Ten times the rows take {results[1][0] / results[0][0]:.1f} times as long (goal 12, under 2 GB).")


def _at_size(rows: int) -> tuple[float, float, float]:
    rng = np.random.default_rng(0)
    dag = random_dag(10, 12, rng)
    study = simulate(dag, list(nx.topological_sort(dag))[::3], 5, rows // 5, rng)
    graph, seconds = timed(cda.discover, study.X, domain=study.domain)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, f1(marks(graph), marks(study.graph))


def their_cdnod(X: pd.DataFrame, domain: np.ndarray, test: str) -> tuple[Marks, list[str]]:
    with redirect_stderr(io.StringIO()):  # it shows its progress whatever it is told
        matrix = cdnod(X.to_numpy(), domain[:, None].astype(float), ALPHA, test).G.graph
    return their_marks(matrix[:-1, :-1], list(X)), list(X.columns[matrix[-1, :-1] != 0])


def their_marks(matrix: np.ndarray, names: list[str]) -> Marks:
    linked: Marks = {frozenset((names[a], names[b])): None for a, b in np.argwhere(matrix)}
    arrows = np.argwhere((matrix == -1) & (matrix.T == 1))
    return linked | {frozenset((names[a], names[b])): (names[a], names[b]) for a, b in arrows}


def marks(graph: cda.CausalGraph) -> Marks:
    undirected: Marks = dict.fromkeys(map(frozenset, graph.undirected_edges))
    return undirected | {frozenset(edge): edge for edge in graph.directed_edges}


def f1(estimate: Collection[object], truth: Collection[object]) -> float:
    return 2 * len(set(estimate) & set(truth)) / (len(estimate) + len(truth))


def shd(estimate: Marks, truth: Marks) -> int:
    return sum(estimate.get(pair, ()) != truth.get(pair, ()) for pair in {*estimate, *truth})


def timed(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - start


PARTS = {part.__name__: part for part in (speed, nulls, changing, directions, sachs, networks, wifi, scaling)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of sachs, bn_benchmarks and wifi")
    parser.add_argument("--picture", type=Path, help="where to draw the WiFi graph around the label")
    options = parser.parse_args()
    chosen = options.parts or list(PARTS)
    if unknown := set(chosen) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}")
    if {"sachs", "networks", "wifi"} & set(chosen) and not options.data.is_dir():
        parser.error(f"the data are not in {options.data}; name their folder with --data")
    cda.discover(np.random.default_rng(0).normal(size=(50, 3)))  # no timing includes an import
    with threadpool_limits(1, user_api="blas"):
        for name in chosen:
            if name == "wifi":
                wifi(options.data, options.picture)
            else:
                PARTS[name](options.data)


if __name__ == "__main__":
    main()
