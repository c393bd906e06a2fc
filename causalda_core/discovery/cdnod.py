"""PC and CD-NOD on numbered variables, given a test.

CD-NOD is PC with the domain as one more variable. The domain has no causes, and an edge from it to a node
says that the node's module changes.
"""

import math
from functools import partial

import networkx as nx

from causalda_core.discovery.constraints import Pair
from causalda_core.discovery.orientation import Changes, Orientation, orient
from causalda_core.discovery.skeleton import Search

_SEARCHED = 0.95
_COLLIDER_LEVEL = 0.05
_CLEAR_FALL, _CLEARLY_DEPENDENT = 5.0, -12.0
_MOST_OTHER_SETS = 6


def find(search: Search, changes: Changes | None = None) -> Orientation:
    """The whole graph or, for a local search, the part around the label."""
    rules = search.rules
    if search.settings.local:
        nodes = _around_label(search)
    else:
        nodes = set(range(len(rules.names)))
        search.explore(nodes, _SEARCHED)
    if rules.domain is not None:
        nodes.add(rules.domain)
        _drop_chance_changes(search, nodes, rules.domain)
    skeleton = nx.Graph()
    skeleton.add_nodes_from(sorted(nodes))
    skeleton.add_edges_from((a, b) for a in sorted(nodes) for b in _linked(search, a) if b in nodes)
    return orient(skeleton, rules, partial(_collider_evidence, search), changes)


def changing_nodes(search: Search, found: Orientation, nodes: set[int]) -> set[int]:
    """The domain's neighbours, and the nodes that clearly depend on it given their parents among ``nodes``.

    The second kind has a parent that a local search left out, or lost its edge to a test of too little power.
    Each verdict is entered among the search's tests.
    """
    rules, domain = search.rules, search.rules.domain
    assert domain is not None
    changing = set(found.skeleton[domain]) & nodes
    level = math.log(search.settings.alpha / max(len(nodes), 1))
    for node in sorted(nodes - changing):
        parents = {z for z in found.skeleton[node] if z in nodes and not found.points(node, z)}
        given, pair = frozenset(parents | rules.roots) - {node, domain}, Pair((node, domain))
        log_p = search.log_p(node, domain, given)
        # A root label is tested here alone, as label shift. The others have had their chance, so the bar is higher.
        if log_p < level - (node not in rules.roots) * math.log(10):
            search.tried[pair] = {given: log_p}
            search.separations.pop(pair, None)
            changing.add(node)
        elif node in rules.roots and not math.isnan(log_p):
            search.tried[pair], search.separations[pair] = {given: log_p}, given
    return changing


def _linked(search: Search, node: int) -> list[int]:
    return [other for other in search.neighbours(node) if search.rules.may_link(node, other)]


def _around_label(search: Search) -> set[int]:
    """Explore the label and its neighbours, and those of theirs that may be spouses."""
    label, domain = search.rules.label, search.rules.domain
    assert label is not None
    search.explore([label], 0.15)
    search.explore(_linked(search, label), 0.8)
    near = set(_linked(search, label)) - {domain}
    spouses = {
        other
        for node in sorted(near)
        for other in set(_linked(search, node)) - near - {label, domain}
        if search.rules.may_cause[other, node]
        and (not search.rules.may_cause[node, other] or _collider_evidence(search, label, node, other) is not None)
    }
    search.explore(spouses, _SEARCHED)
    return {label} | near | spouses


def _drop_chance_changes(search: Search, nodes: set[int], domain: int) -> None:
    """Every module is asked whether it changes, so some would by chance: apply Benjamini–Hochberg."""
    pairs = [Pair((domain, node)) for node in search.neighbours(domain) if node in nodes]
    best = {pair: max(search.tried[pair].values()) for pair in pairs if pair not in search.separations}
    asked = len(nodes - search.rules.roots)
    for rank, pair in reversed(list(enumerate(sorted(best, key=best.__getitem__), start=1))):
        if best[pair] <= math.log(search.settings.alpha * rank / asked):
            break
        search.separate(pair, search.closest(pair))


def _collider_evidence(search: Search, x: int, middle: int, y: int) -> float | None:
    """Holding a collider fixed makes its causes dependent. The evidence is how far the log p-value falls.

    The set that separated the two was only the first to do so. Where it leaves doubt, a few others are tried, and
    the best with the middle node is compared with the best without.
    """
    given = search.separations.get(Pair((x, y)))
    if given is None:  # a forbidden link that the data do not separate, or the label and the domain
        return 0.0
    rest, roots = given - {middle}, search.rules.roots - {x, y}
    without, with_middle = search.log_p(x, y, rest), search.log_p(x, y, rest | {middle})
    if without < _CLEARLY_DEPENDENT:
        return None
    if math.isnan(without + with_middle):
        return None if middle in given else 0.0
    if without - with_middle < _CLEAR_FALL:
        neighbours = {z for end in (x, y) if end not in search.rules.roots for z in search.neighbours(end)}
        others = sorted(neighbours - search.rules.roots - {middle})[:_MOST_OTHER_SETS]
        for held in [roots, *(roots | {z} for z in others)]:
            without = max(without, search.log_p(x, y, held))  # max keeps its first argument against a NaN
            with_middle = max(with_middle, search.log_p(x, y, held | {middle}))
    level = math.log(max(search.settings.alpha, _COLLIDER_LEVEL))
    return without - with_middle if with_middle < min(without, level) else None
