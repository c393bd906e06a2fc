"""Are the arrows right on real data? ``python -m benchmarks.arrows [PART...]``, with causal-learn in the same run.

A suite is a folder of tables, each with its features, ``label`` and ``domain``, and ``order.csv``. That says which
columns cannot be effects of which. An arrow is *right* if it follows the order and *wrong* if it runs against it. The
others are not counted.
"""

import argparse
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.PC import pc
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

import causalda_core as cda
from benchmarks.discovery import ALPHA, DATA, NETWORKS, Marks, f1, marks, their_cdnod, their_marks
from benchmarks.simulators import random_study

Arrow = tuple[str, str]
DRUG_TARGETS = {
    "cd3cd28_aktinhib": "akt",
    "cd3cd28_g0076": "pkc",
    "cd3cd28_psitect": "pip2",
    "cd3cd28_u0126": "mek",
    "cd3cd28_ly": "akt",
    "pma": "pkc",
    "b2camp": "pka",
}
"""From Table 1 of Sachs et al. (2005). LY294002 inhibits PI3K, which was not measured, and is listed for Akt."""


def orders(folder: Path) -> Iterator[tuple[str, pd.DataFrame, set[Arrow]]]:
    """Each table that has an order, with the pairs (earlier, later) of its columns."""
    for name, rules in pd.read_csv(folder / "order.csv").groupby("set"):
        table = pd.read_csv(folder / f"{name}.csv", dtype={"domain": str})
        nodes, pairs = set(table) - {"domain"}, set()
        for earlier, later in zip(rules.earlier.str.split("|"), rules.later.str.split("|"), strict=True):
            first, last = (
                nodes - set(other) if own == ["*"] else own for own, other in ((earlier, later), (later, earlier))
            )
            pairs |= {(a, b) for a in first for b in last}
        yield str(name), table, pairs


def tally(found: Marks, truth: Collection[Arrow]) -> tuple[int, int]:
    """The numbers of right and of reversed arrows."""
    arrows = [arrow for arrow in found.values() if arrow]
    return sum(arrow in truth for arrow in arrows), sum(arrow[::-1] in truth for arrow in arrows)


def rivals(X: pd.DataFrame, domain: np.ndarray) -> dict[str, Marks]:
    """causal-learn takes only complete numbers, so categories become codes and gaps medians."""
    numbers = X.apply(lambda c: c if pd.api.types.is_numeric_dtype(c) else pd.Series(pd.factorize(c)[0], c.index))
    numbers = numbers.astype(float).fillna(numbers.median())
    plain = pc(numbers.to_numpy(), ALPHA, "fisherz", show_progress=False).G.graph
    return {"pc": their_marks(plain, list(X)), "cdnod": their_cdnod(numbers, pd.factorize(domain)[0], "fisherz")[0]}


def _count(table: pd.DataFrame, truth: set[Arrow]) -> dict[tuple[str, str], int]:
    with threadpool_limits(1):
        found = {"causalda": marks(cda.discover(table.drop(columns=["label", "domain"]), table.label, table.domain))}
        found |= rivals(table.drop(columns="domain"), table.domain.to_numpy())
    return {
        (name, kind): n for name in found for kind, n in zip(("right", "wrong"), tally(found[name], truth), strict=True)
    }


def real(options: argparse.Namespace) -> None:
    names, tables, truths = zip(*orders(options.suite or options.data / "shifts"), strict=True)
    counts = pd.DataFrame(Parallel(options.jobs)(map(delayed(_count), tables, truths)), names)
    counts.loc["all"] = counts.sum()
    print(counts.set_axis([" ".join(title) for title in counts], axis=1).to_string())


def simulated(options: argparse.Namespace) -> None:
    """The skeleton and the arrows where the truth is planted: random graphs, and the eight Bayesian networks."""
    rows = {}
    for nodes, edges, changing, domains, size in ((7, 8, 3, 3, 200), (10, 12, 4, 5, 200), (6, 7, 4, 20, 100)):
        studies = [random_study(nodes, edges, changing, domains, size, seed) for seed in range(20)]
        found = [(cda.discover(study.X, domain=study.domain), study.graph) for study in studies]
        rows[f"{nodes} nodes, {domains} domains"] = _against_truth(found)
    stored, found = np.load(options.data / "bn_benchmarks" / "bn_discrete_10000.npz"), []
    for name in NETWORKS:
        X = pd.DataFrame(stored[f"X_{name}"]).rename(columns=str)
        found.append(
            (cda.discover(X), cda.CausalGraph(X.columns, np.argwhere(stored[f"adjacency_{name}"]).astype(str)))
        )
    rows["eight networks"] = _against_truth(found)
    print(pd.DataFrame(rows, ["skeleton F1", "right", "reversed"]).T.round(3).to_string())


def _against_truth(found: list[tuple[cda.CausalGraph, cda.CausalGraph]]) -> list[float]:
    skeleton = float(np.mean([f1(marks(graph), marks(truth)) for graph, truth in found]))
    return [skeleton, *np.sum([tally(marks(graph), truth.directed_edges) for graph, truth in found], axis=0)]


def read_sachs(data: Path) -> tuple[pd.DataFrame, np.ndarray, set[Arrow]]:
    """The cells of the nine conditions, each one's condition, and the arrows of the 20-edge graph."""
    stored = np.load(data / "sachs" / "sachs.npz")
    names, keys = stored["columns"].tolist(), [key for key in stored.files if key.startswith("X_")][:9]
    raw = pd.DataFrame(np.vstack([stored[key] for key in keys]), columns=names)
    domain = np.repeat([key.removeprefix("X_") for key in keys], [len(stored[key]) for key in keys])
    return raw, domain, {(names[a], names[b]) for a, b in np.argwhere(stored["adjacency_20"])}


def sachs(options: argparse.Namespace) -> None:
    raw, domain, truth = read_sachs(options.data)
    for scale, X in (("raw", raw), ("logged", np.log(raw))):
        graph = cda.discover(X, domain=domain)
        for name, found in ({"causalda": marks(graph)} | rivals(X, domain)).items():
            right, wrong = tally(found, truth)
            skeleton = f1(found, list(map(frozenset, truth)))
            print(f"Sachs, {scale}, {name}: {right} right, {wrong} reversed, skeleton F1 {skeleton:.3f}.")
    for title, used in (("discovered", graph), ("true", cda.CausalGraph(raw, truth))):
        ranks = cda.module_changes(used, X, domain=domain, reference="cd3cd28").rank(ascending=False)
        places = (f"{drug}: {target} {ranks.loc[target, drug]:.0f}" for drug, target in DRUG_TARGETS.items())
        print(f"The rank of each drug's target, in the {title} graph:", "; ".join(places))


PARTS = {part.__name__: part for part in (real, sachs, simulated)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of shifts, sachs and bn_benchmarks")
    parser.add_argument("--suite", type=Path, help="another folder of tables with an order.csv")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}")
    for name in options.parts or PARTS:
        PARTS[name](options)


if __name__ == "__main__":
    main()
