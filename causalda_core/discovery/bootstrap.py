"""How sure a discovery is: what comes back when the rows are drawn again."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from causalda_core.discovery.columns import Columns
from causalda_core.graph.causal_graph import CausalGraph, Edge
from causalda_core.graph.evidence import Support


def resamples(columns: Columns, rounds: int, seed: int) -> Iterator[Columns]:
    """Draw each domain's rows with replacement, and keep each drawn row once, which is about 63% of them.

    To a test, a repeated row is a coincidence between all columns, so repeats would add edges to every round.
    """
    rng, count = np.random.default_rng(seed), len(columns.values)
    by_name = columns.domain is not None and columns.index is None
    domain = columns.values[:, -1] if by_name else np.zeros(count)
    groups = [np.flatnonzero(domain == code) for code in np.unique(domain)]
    for _ in range(rounds):
        yield columns.rows(np.unique(np.concatenate([rng.choice(rows, len(rows)) for rows in groups])))


def support_of(graphs: Iterable[CausalGraph]) -> Support:
    edges: Counter[Edge] = Counter()
    arrows: Counter[Edge] = Counter()
    changing: Counter[str] = Counter()
    rounds = 0
    for graph in graphs:
        rounds += 1
        edges.update(sorted(graph.links()))
        arrows.update(graph.directed_edges)
        changing.update(graph.changing or ())
    return Support(
        rounds,
        {edge: count / rounds for edge, count in edges.items()},
        {edge: count / rounds for edge, count in arrows.items()},
        {node: count / rounds for node, count in changing.items()},
    )
