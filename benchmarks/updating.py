"""Is `CGDAN.update` quick, and as good as a full fit? ``python -m benchmarks.updating``

Each study has 15 nodes, and its best connected node is the label. A model is fitted to a graph with one mistake next to
the label. It is then updated to the true graph, and compared with a full fit of that.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import causalda_core as cda
from benchmarks.simulators import random_dag, simulate
from causalda_core.evaluation.realism import separability

NODES, EDGES, ROWS = 15, 20, 500


def study(seed: int) -> tuple[pd.DataFrame, pd.Series, np.ndarray, cda.CausalGraph]:
    """Odd seeds have two classes for a label. Every third has one source, and the others three."""
    rng = np.random.default_rng(seed)
    dag = random_dag(NODES, EDGES, rng)
    label = max(dag, key=lambda node: (min(dag.out_degree(node), 2), dag.degree(node)))
    children = sorted(dag.successors(label))
    changing = {children[0], *rng.choice(sorted(set(dag) - {label}), 3, replace=False).tolist()}
    simulated = simulate(dag, changing, 2 if seed % 3 == 0 else 4, ROWS, rng)
    y = simulated.X[label]
    return (
        simulated.X.drop(columns=label),
        (y > 0) * 1 if seed % 2 else y,
        simulated.domain,
        replace(simulated.graph, label=label),
    )


def mistakes(truth: cda.CausalGraph) -> dict[str, cda.CausalGraph]:
    """For each kind of edit, the graph that it turns into the true one."""
    label = str(truth.label)
    changed, other = truth.children(label)[:2]
    free = [node for node in truth.nodes if node not in (changed, *truth.parents(changed), *truth.descendants(changed))]
    turnable = [edge for edge in truth.directed_edges if edge[1] not in truth.remove_edge(*edge).descendants(edge[0])]
    return {
        "add an edge": truth.remove_edge(label, other),
        "delete an edge": truth.add_edge(free[0], changed),
        "reverse an edge": truth.reverse_edge(*max(turnable, key=lambda edge: (changed in edge, label in edge))),
        "mark a module": truth.mark_changing(changed, False),
    }


def measure(seed: int) -> list[dict[str, object]]:
    X, labels, domain, truth = study(seed)
    target = domain == domain.max()
    given = X, labels.mask(target), domain

    def timed(train: Callable[..., cda.CGDAN]) -> tuple[cda.CGDAN, float]:
        start = time.process_time()
        return train(*given), time.process_time() - start

    def error(model: cda.CGDAN, adapted: bool = True) -> float:
        predictions = model.predict(X[target], adapted=adapted, unreadable="guess")
        return float(np.mean(predictions != labels[target] if seed % 2 else np.abs(predictions - labels[target])))

    earlier = {edit: cda.CGDAN(graph, random_state=seed).fit(*given) for edit, graph in mistakes(truth).items()}
    full, seconds = timed(cda.CGDAN(truth, random_state=seed).fit)
    of_full = {"AUC, full": separability(full, *given), "error, full": error(full) / error(full, False)}
    rows = []
    for edit, before in earlier.items():
        updated, own = timed(partial(before.update, truth))
        row = {"edit": edit, "time": own / seconds, **of_full}
        for title, model in (("before", before), ("updated", updated)):
            row |= {f"error, {title}": error(model) / error(full, False), f"AUC, {title}": separability(model, *given)}
        rows.append(row)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    table = pd.concat(map(pd.DataFrame, Parallel(options.jobs)(map(delayed(measure), range(options.seeds)))))
    means = pd.concat([table, table.assign(edit="all")]).groupby("edit", sort=False).mean()
    print("Time is a share of the full fit's, and each error a share of the source-only prediction's.")
    print(means.sort_index(axis=1).round(3).to_string())
    print(f"The slowest update took {table.time.max():.2f} of its full fit.")


if __name__ == "__main__":
    main()
