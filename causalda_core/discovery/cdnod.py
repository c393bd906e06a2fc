"""The PC algorithm and CD-NOD, on numbered variables.

PC first finds the *skeleton*, which is the graph without directions, and then orients its edges. CD-NOD is PC with the
domain as one more variable. The domain has no causes, and an edge from it to a node says that the node's module
changes.
"""

import math
from collections.abc import Sequence
from functools import partial

import networkx as nx

from causalda_core.discovery.constraints import Pair
from causalda_core.discovery.directions.orientation import Asymmetry, Orientation, orient
from causalda_core.discovery.skeleton import Search

_SKELETON_SHARE = 0.95
"""The share of the progress bar that the skeleton search fills."""
_COLLIDER_LEVEL = 0.05
_CLEAR_FALL, _CLEARLY_DEPENDENT = 5.0, -12.0
"""In log p-values: a fall that settles a collider, and a level below which a pair is surely dependent."""
_WEAK_FALL = 1.0
"""A fall that draws no arrow, but still speaks against the opposite one."""
_FAR_MORE = 4
_MOST_OTHER_SETS = 6


def find(search: Search, asymmetries: Sequence[Asymmetry] = ()) -> Orientation:
    """Search for the skeleton and orient it. A local search covers only the part around the label."""
    rules = search.rules
    if search.settings.local:
        nodes = _around_label(search)
    else:
        nodes = set(range(len(rules.names)))
        search.explore(nodes, _SKELETON_SHARE)
    if rules.domain is not None:
        nodes.add(rules.domain)
        _drop_chance_changes(search, nodes, rules.domain)
    skeleton = nx.Graph()
    skeleton.add_nodes_from(sorted(nodes))
    skeleton.add_edges_from((a, b) for a in sorted(nodes) for b in _allowed_neighbours(search, a) if b in nodes)
    return orient(skeleton, rules, partial(_collider_evidence, search), asymmetries)


def changing_nodes(search: Search, orientation: Orientation, nodes: set[int]) -> set[int]:
    """Find the changing nodes among ``nodes``, and record the deciding tests in ``search``.

    The domain's neighbours are changing. Each other node is tested against the domain once more, given its parents.
    That finds the nodes with a parent that a local search left out, and those that lost their edge to a weak test.
    A neighbour that only may be a parent is held fixed only if some change reaches it, or two could clear each other.
    A second test holds the others fixed too, since a link can change while each of its ends stays the same.
    """
    rules, domain = search.rules, search.rules.domain
    assert domain is not None
    changing = set(orientation.skeleton[domain]) & nodes
    level = math.log(search.settings.alpha / max(len(nodes), 1))
    onwards = nx.subgraph_view(
        orientation.skeleton.to_directed(), filter_edge=lambda a, b: not orientation.points(b, a)
    )
    reached = nx.descendants(onwards, domain)
    for node in sorted(nodes - changing):
        possible = {z for z in onwards.predecessors(node) if z in nodes and not rules.hides_change(node, z)}
        parents = {z for z in possible if orientation.points(z, node) or z in reached}
        given, with_all = (frozenset(held | rules.roots) - {node, domain} for held in (parents, possible))
        log_p, pair = search.log_p(node, domain, given), Pair((node, domain))
        if node != rules.label and (second := search.log_p(node, domain, with_all)) + math.log(2) < log_p:
            log_p, given = second + math.log(2), with_all
        # A label without causes is tested only here. The others were tested before, so their level is stricter.
        if log_p < (level if node in rules.roots else level - math.log(10)):
            search.tried[pair] = {given: log_p}
            search.separations.pop(pair, None)
            changing.add(node)
        elif node in rules.roots and not math.isnan(log_p):
            search.tried[pair], search.separations[pair] = {given: log_p}, given
    return changing


def _allowed_neighbours(search: Search, node: int) -> list[int]:
    return [other for other in search.neighbours(node) if search.rules.may_link(node, other)]


def _around_label(search: Search) -> set[int]:
    """Search for the label's neighbours and then for its possible spouses. Returns them all, with the label."""
    label, domain = search.rules.label, search.rules.domain
    assert label is not None
    search.explore([label], 0.15)
    search.explore(_allowed_neighbours(search, label), 0.8)
    neighbours = set(_allowed_neighbours(search, label)) - {domain}
    spouses = {
        other
        for node in sorted(neighbours)
        for other in set(_allowed_neighbours(search, node)) - neighbours - {label, domain}
        if search.rules.may_cause[other, node]
        and (
            not search.rules.may_cause[node, other]
            or _collider_evidence(search, label, node, other) > 0
            or Pair((label, other)) not in search.separations
        )
    }
    search.explore(spouses, _SKELETON_SHARE)
    return {label} | neighbours | spouses


def _drop_chance_changes(search: Search, nodes: set[int], domain: int) -> None:
    """Remove the domain's weakest edges by Benjamini–Hochberg, since some modules seem to change by chance."""
    pairs = [Pair((domain, node)) for node in search.neighbours(domain) if node in nodes]
    largest_log_p = {pair: max(search.tried[pair].values()) for pair in pairs if pair not in search.separations}
    hypotheses = len(nodes - search.rules.roots)
    for rank, pair in reversed(list(enumerate(sorted(largest_log_p, key=largest_log_p.__getitem__), start=1))):
        if largest_log_p[pair] <= math.log(search.settings.alpha * rank / hypotheses):
            break
        search.separate(pair, search.closest(pair))


def _collider_evidence(search: Search, x: int, middle: int, y: int) -> float:
    """Measure the evidence for the collider x → middle ← y. Below 0, it is evidence against one.

    Holding a collider fixed makes its causes dependent, so the evidence is how far that lowers their log p-value.
    Holding the middle of a chain or a fork fixed raises it.

    1. Test x and y given their separating set, with and without the middle node.
    2. That set was only the first to separate them. If the fall is small, try a few other sets too.
    3. Compare the largest p-value without the middle node to the largest with it.
    """
    given = search.separations.get(Pair((x, y)))
    if given is None:  # a forbidden link that the data do not separate, or the label and the domain
        return 0.0
    rest, roots = given - {middle}, search.rules.roots - {x, y}
    without, with_middle = search.log_p(x, y, rest), search.log_p(x, y, rest | {middle})
    if without < _CLEARLY_DEPENDENT:
        return without
    if math.isnan(without + with_middle):
        return 0.0
    if without - with_middle < _CLEAR_FALL:
        neighbours = {z for end in (x, y) if end not in search.rules.roots for z in search.neighbours(end)}
        others = sorted(neighbours - search.rules.roots - {middle})[:_MOST_OTHER_SETS]
        for held in [roots, *(roots | {z} for z in others)]:
            without = max(without, search.log_p(x, y, held))  # max keeps its first argument against a NaN
            with_middle = max(with_middle, search.log_p(x, y, held | {middle}))
    level = math.log(max(search.settings.alpha, _COLLIDER_LEVEL))
    if without > with_middle and _is_fragile(search, x, middle, y, level):
        return min(without - with_middle, _WEAK_FALL) if with_middle < level else 0.0
    return without - with_middle if with_middle < level else min(without - with_middle, 0.0)


def _is_fragile(search: Search, x: int, middle: int, y: int, level: float) -> bool:
    """Whether x and y may only seem independent, because two effects cancel. On real tables that is common.

    Domains are often chosen by a column, and do not cause it. So against the domain, a node must be alike in all
    domains with nothing held fixed. Two nodes must not be far more dependent on each other than on the middle one.
    """
    plainly = search.log_p(x, y, search.rules.roots - {x, y})
    if search.rules.domain in (x, y):
        return plainly < level
    weaker_link = max(max(search.tried[Pair((end, middle))].values(), default=-math.inf) for end in (x, y))
    return plainly < min(_FAR_MORE * weaker_link, level)
