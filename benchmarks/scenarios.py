"""Simulated tasks whose truth is known: some keep the models' assumptions, and some break them."""

import networkx as nx
import numpy as np
import pandas as pd
from sklearn import datasets

from benchmarks.simulators import CURVES, random_dag
from benchmarks.tasks import Task
from causalda_core import CausalGraph
from causalda_core.data.roles import Roles
from causalda_core.datasets.simulation import hospital_study

ROLES = Roles("y", "domain", ("target",))
KEPT = ("no shift", "changed modules", "label shift", "both")
BROKEN = ("reversed mechanism", "unseen class", "hidden cause")
INVISIBLE = ("all mechanisms reversed", "hidden cause of the label")
UNSHIFTED = ("hospital", "breast cancer", "digits", "moons", "diabetes", "Friedman")


def unshifted(name: str, seed: int) -> Task:
    """One data set, split at random."""
    hospital = hospital_study({"only": 0}, 1200, seed=seed).frame
    X, y = {
        "hospital": lambda: (hospital.drop(columns=["hospital", "disease"]), hospital.disease),
        "breast cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
        "digits": lambda: datasets.load_digits(return_X_y=True),
        "moons": lambda: datasets.make_moons(1000, noise=0.25, random_state=seed),
        "diabetes": lambda: datasets.load_diabetes(return_X_y=True),
        "Friedman": lambda: datasets.make_friedman1(1000, noise=0.5, random_state=seed),
    }[name]()
    domain = np.random.default_rng(seed).choice(["source", "target"], len(y))
    return Task.of("no shift", name, pd.DataFrame(X).rename(columns=str).assign(y=y, domain=domain), ROLES)


def label_shifted(drifts: tuple[float, ...], seed: int, rows: int = 600) -> Task:
    """The hospital study with half of the sources ill, and 85% of the target, which has the last drift."""
    names = [*(f"source {number}" for number in range(len(drifts) - 1)), "target"]
    frame = hospital_study(dict(zip(names, drifts, strict=True)), 3 * rows, seed=seed).frame
    frame = frame.rename(columns={"hospital": "domain", "disease": "y"})
    ill = np.where(frame.domain == "target", 0.85, 0.5)
    wanted = np.where(frame.y == "ill", ill, 1 - ill) * rows
    name = f"{len(drifts) - 1} sources, drift {drifts[-1]:g}"
    return Task.of("label shift", name, frame[frame.groupby(["domain", "y"]).cumcount() < wanted.round()], ROLES)


def one_of_eight(seed: int, rows: int = 500) -> tuple[Task, CausalGraph, str]:
    """A random graph of eight features under a label, and one of them changes. The graph does not say which."""
    rng = np.random.default_rng(seed)
    dag, in_target = random_dag(8, 8, rng), np.repeat([0, 1], rows)
    changed, kind = str(rng.choice(list(dag))), rng.choice(["shift", "gain"])
    dag.add_edges_from(("y", str(node)) for node in rng.choice(list(dag), 4, replace=False))
    columns = {"y": rng.integers(2, size=2 * rows)}
    for node in [node for node in nx.lexicographical_topological_sort(dag) if node != "y"]:
        values = 0.7 * rng.normal(size=2 * rows)
        for parent in sorted(dag.predecessors(node)):
            part = CURVES[rng.integers(len(CURVES))](columns[parent])
            values += rng.choice([-1, 1]) * rng.uniform(0.4, 0.8) * (part - part.mean()) / part.std()
        values /= values.std()
        columns[node] = values + (node == changed) * in_target * (
            rng.choice([-0.8, 0.8]) if kind == "shift" else values
        )
    frame = pd.DataFrame(columns).assign(domain=np.where(in_target, "target", "source"))
    return Task.of("one of eight", str(kind), frame, ROLES), CausalGraph(dag, dag.edges, label="y"), changed


def with_assumptions(kind: str, sources: int, seed: int, rows: int = 500) -> Task:
    """Six features with random strengths, of which the label causes four. The target is of this ``kind``."""
    rng = np.random.default_rng([seed, sources])
    strengths, drift = rng.choice([-1, 1], 4) * rng.uniform(1, 1.8, 4), rng.choice([-1, 1], 2) * rng.uniform(0.6, 1, 2)
    amounts = [*np.linspace(0, 1, sources), 1.8] if kind not in ("no shift", "label shift") else [0.0] * (sources + 1)
    parts = []
    for number, amount in enumerate(amounts):
        here = kind if number == sources else ""
        y = 1.0 * (rng.random(rows) < (0.8 if here in ("label shift", "both") else 0.5))
        signs = {"reversed mechanism": [-1, 1, 1, 1], "all mechanisms reversed": [-1] * 4}.get(here, [1] * 4)
        X = rng.normal(size=(rows, 6))
        X[:, :4] += np.outer(y - 0.5, strengths * signs)
        X[:, :2] += amount * drift
        hidden = rng.normal(size=rows)
        if here == "unseen class":
            y[hidden > 0.67] = 2
            X[hidden > 0.67, :4] += 2.5 * np.sign(strengths) * [1, -1, 1, -1]
        if here == "hidden cause":
            X[:, 1:] += 1.2 * np.outer(hidden, rng.choice([-1, 1], 5))
        if here == "hidden cause of the label":
            y = np.where(hidden > 0.67, 1 - y, y)
        X[:, 4] = np.exp(0.4 * X[:, 4] + 0.3 * X[:, 0])
        name = "target" if here else f"source {number}"
        parts.append(pd.DataFrame(X).add_prefix("x").assign(y=y.astype(int), domain=name))
    return Task.of(f"{sources} sources", kind, pd.concat(parts), ROLES)
