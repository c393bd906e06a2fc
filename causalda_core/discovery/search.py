"""`discover`: from a table to a causal graph, by PC or, across domains, CD-NOD.

CD-NOD is PC with the domain as one more variable. The domain has no causes, and an edge from it to a node
says that the node's module changes. As in the GDAN paper, the label has no causes either.
"""

from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from causalda_core.data.dataset import Dataset, content_keys, prepare
from causalda_core.data.seeds import seed_from
from causalda_core.discovery.kernel_test import FEWEST_ROWS, KernelTest
from causalda_core.discovery.orientation import Orientation, orient
from causalda_core.discovery.screening import screen
from causalda_core.discovery.skeleton import Pair, Search
from causalda_core.errors import InputError, counted, quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.progress import Progress
from causalda_core.settings import SEED, DiscoverySettings


def discover(
    X: Any,
    y: Any = None,
    domain: Any = None,
    *,
    alpha: float = DiscoverySettings.alpha,
    max_depth: int | None = DiscoverySettings.max_depth,
    task: str = "auto",
    random_state: Any = SEED,
    progress: Progress | None = None,
) -> CausalGraph:
    """Find the causal graph of the labelled rows and, given two labelled domains, the changing modules.

    Args:
        X: The features, as a DataFrame or a 2-D array.
        y: The label, or None. Rows without one are left out.
        domain: One name for each row. Without it this is PC, and ``changing`` is None.
        alpha: The level of each independence test. A smaller one keeps fewer edges.
        max_depth: The most columns that a test holds fixed, or None for no limit.
        task: Whether the label is a class or a number; see `GDAN`.
        random_state: Picks the landmark rows of the kernel test.
        progress: Receives each `Step`. If it returns False, `Stopped` is raised.
    """
    settings = DiscoverySettings(alpha, max_depth)
    return discover_in(prepare(X, y, domain, task), settings, seed_from(random_state), progress)


def discover_in(data: Dataset, settings: DiscoverySettings, seed: int, progress: Progress | None) -> CausalGraph:
    values, domain = data.values[data.labelled], data.domain[data.labelled]
    if len(values) < FEWEST_ROWS:
        raise InputError(f"Discovery needs at least {FEWEST_ROWS} labelled rows, but there are {len(values)}.")
    names = data.encoder.names
    categorical = [column.size > 0 for column in data.encoder.columns]
    screening = screen(values, names, categorical, _screening_order(data))
    # An order that follows from the columns' content, so that moving or renaming them changes nothing.
    keys = content_keys(values).sum(axis=0)
    columns = sorted(screening.kept, key=lambda index: keys[index])
    searched = [names[index] for index in columns]

    across = len(np.unique(domain)) > 1
    label_node = searched.index(data.label) if data.label in searched else None
    domain_node = len(columns) if across else None
    roots = [node for node in (label_node, domain_node) if node is not None]
    table = np.column_stack([values[:, columns], domain])[:, : len(columns) + across]
    # The matrices are small, and BLAS threads cost more than they save.
    with threadpool_limits(1, user_api="blas"):
        test = KernelTest(table, [*(categorical[index] for index in columns), True][: table.shape[1]], seed)
        search = Search(test, table.shape[1], roots, settings, progress)
        found = find_arrows(search, domain_node)
    label_shifts = len(roots) == 2 and test(roots[0], roots[1]) < settings.alpha / len(columns)
    search.report("Done", finished=True)

    notes = [*screening.notes, *_data_notes(data, values, domain)]
    changing = [searched[effect] for cause, effect in found.arrows if cause == domain_node]
    if label_shifts:
        changing.append(names[-1])
        notes.append(f"The label '{data.label}' is distributed differently across the labelled domains.")
    if found.disputed:
        pairs = sorted(" – ".join(sorted(searched[node] for node in pair)) for pair in found.disputed)
        notes.append(f"The tests disagree on the direction of {quoted(pairs)}. Left undirected.")
    arrows = [(searched[a], searched[b]) for a, b in found.arrows if a != domain_node]
    arrows += [(names[source], names[index]) for index, made_of in screening.derived.items() for source in made_of]
    open_edges = [(searched[a], searched[b]) for a, b in search.skeleton.edges if not {(a, b), (b, a)} & found.arrows]
    return CausalGraph(names, arrows, open_edges, changing if across else None, data.label, notes=notes)


def find_arrows(search: Search, domain_node: int | None) -> Orientation:
    """Run the search, and orient its skeleton."""
    if len(search.skeleton) > 1:
        search.run()
    if domain_node is not None:
        _drop_chance_changes(search, domain_node)
    found = orient(search.skeleton, sorted(search.roots), partial(_collider_evidence, search))
    if domain_node is not None:
        found.arrows.update((domain_node, node) for node in _missed_changes(search, domain_node, found))
    return found


def _missed_changes(search: Search, domain_node: int, found: Orientation) -> list[int]:
    """The nodes that still depend on the domain when their parents are held fixed.

    Where many modules change, a few other columns give the domain away, and the search loses its edges.
    """
    missed = []
    for node in sorted(set(search.skeleton) - search.roots - set(search.skeleton[domain_node])):
        parents = frozenset(other for other in search.skeleton[node] if (node, other) not in found.arrows)
        if search.p_values([(node, domain_node)], parents)[0] < search.settings.alpha / len(search.skeleton) / 10:
            missed.append(node)
    return missed


def _drop_chance_changes(search: Search, domain_node: int) -> None:
    """Every module is asked whether it changes, so some would by chance: apply Benjamini–Hochberg."""
    best = {node: search.best[Pair((domain_node, node))] for node in search.skeleton[domain_node]}
    asked = len(search.skeleton) - len(search.roots)
    for node in sorted(best, key=lambda node: -best[node].p_value):
        if best[node].p_value <= search.settings.alpha * search.skeleton.degree[domain_node] / asked:
            break
        search.separate(domain_node, node, best[node])


def _collider_evidence(search: Search, x: int, middle: int, y: int) -> float | None:
    """Holding a collider fixed makes its causes dependent. The evidence is how far the p-value falls."""
    separation = search.best[Pair((x, y))]
    if middle in separation.given:
        return None
    with_middle = search.p_values([(x, y)], separation.given | {middle})[0]
    if not with_middle < separation.p_value:
        return 0.0
    fall = float(np.log(separation.p_value / max(with_middle, 1e-300)))
    return fall if with_middle <= max(search.settings.alpha, 0.05) else 0.0


def _screening_order(data: Dataset) -> list[int]:
    """The label first, so that it is kept. Then narrow columns before wide, since a sum is wider than its parts."""
    columns = data.encoder.columns
    return sorted(range(len(columns)), key=lambda i: (columns[i].name != data.label, columns[i].scale, columns[i].name))


def _data_notes(data: Dataset, values: np.ndarray, domain: np.ndarray) -> list[str]:
    """What limits the conclusions."""
    notes = data.small_domain_notes()
    if len(data.domains) > 1 and len(np.unique(domain)) == 1:
        notes.append("Only one domain has labels, so which modules change is unknown.")
    if len(values) < max(values.shape[1], 50):
        notes.append(
            f"With {len(values)} labelled rows for {values.shape[1]} columns, a missing edge is no evidence "
            "that two columns are unrelated."
        )
    gaps = np.isnan(values).any(axis=0)
    if gaps.any():
        notes.append(
            f"{counted(int(np.isnan(values).sum()), 'gap')} in {quoted(np.array(data.encoder.names)[gaps])}: "
            "each test used the rows that are complete for it."
        )
    pairs = np.unique(np.column_stack([domain, values[:, -1]]), axis=0)
    if data.label is not None and len(pairs) == len(np.unique(domain)) > 1:
        notes.append(
            f"The domain determines the label '{data.label}', so their effects cannot be told apart. "
            "Choose another domain column, or add a domain with more than one label value."
        )
    return notes
