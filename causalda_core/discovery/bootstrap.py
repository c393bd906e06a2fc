"""The bootstrap: repeating a discovery on resamples of the rows, to see how stable each edge is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.discovery.table.columns import Columns
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.evidence import Support


def resamples(columns: Columns, rounds: int, seed: int) -> Iterator[Columns]:
    """Draw each domain's rows with replacement, and keep each drawn row once, which is about 63% of them.

    Repeated rows agree in every column, which a test reads as dependence. Keeping them would add false edges. Where the
    rows come in groups, whole groups are drawn.
    """
    rng, domain = np.random.default_rng(seed), columns.domain_codes
    units = np.arange(len(domain)) if columns.group is None else columns.group
    strata = [np.unique(units[domain == code]) for code in pd.unique(domain)]
    for _ in range(rounds):
        drawn = np.concatenate([rng.choice(stratum, len(stratum)) for stratum in strata])
        yield columns.rows(np.flatnonzero(np.isin(units, drawn)))


def support_of(graphs: Sequence[CausalGraph]) -> Support:
    """Count how often each edge, arrow and changing module occurs in the resamples' graphs."""

    def shares(parts: Iterable[Any]) -> dict[Any, float]:
        return {part: count / len(graphs) for part, count in Counter(parts).items()}

    return Support(
        len(graphs),
        edges=shares(edge for graph in graphs for edge in sorted(graph.links())),
        arrows=shares(arrow for graph in graphs for arrow in graph.directed_edges),
        changing=shares(node for graph in graphs for node in graph.changing or ()),
    )
