"""The questions whose answers would direct the most undirected edges, and the arrows that follow from an answer."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import networkx as nx

from causalda_core.graph.base_graph import BaseGraph, arrows_of
from causalda_core.graph.edges import Edge, both_ways, unordered
from causalda_core.graph.knowledge import AnyGraph, Knowledge

Chain = tuple[str, str, str]
"""Three nodes in a row, of which the middle one is known to be no effect of both ends."""
_MOST_WEIGHED = 40
"""In a large graph, only this many of the best connected edges are tried."""


@dataclass(frozen=True)
class Question:
    """An undirected edge. ``settles`` gives, for each answer that is possible, how many other edges it would direct."""

    edge: Edge
    settles: dict[Edge, int]


def open_questions(graph: BaseGraph, knowledge: Knowledge, chains: Collection[Chain], most: int) -> list[Question]:
    """The undirected edges whose answers direct the most others on average. The label's edges win ties."""
    degree = nx.Graph(graph.undirected_edges).degree
    busiest = sorted(graph.undirected_edges, key=lambda edge: -degree[edge[0]] - degree[edge[1]])[:_MOST_WEIGHED]
    consequences, arrows, questions = _Consequences(graph, knowledge, chains), arrows_of(graph), []
    for edge in busiest:
        ways = [way for way in both_ways([edge]) if knowledge.admits(arrows, *way, None)]
        if ways:
            questions.append(Question(edge, {way: len(consequences.of([way])) - 1 for way in ways}))
    return sorted(questions, key=lambda q: (-sum(q.settles.values()) / len(q.settles), graph.label not in q.edge))[
        :most
    ]


def answered(graph: AnyGraph, arrows: Iterable[Edge], knowledge: Knowledge, chains: Collection[Chain]) -> AnyGraph:
    """The graph with these arrows, and with all that follow from them."""
    found = _Consequences(graph, knowledge, chains).of(arrows)
    undirected = set(graph.undirected_edges) - {unordered(*arrow) for arrow in found}
    return replace(graph, directed_edges=(*graph.directed_edges, *found), undirected_edges=tuple(undirected))


class _Consequences:
    """Meek's first two rules and the tiers, applied outwards from new arrows."""

    def __init__(self, graph: BaseGraph, knowledge: Knowledge, chains: Collection[Chain]) -> None:
        self.graph, self.knowledge, links = graph, knowledge, graph.links()
        self.onwards: dict[Edge, list[str]] = {}
        for a, middle, b in chains:
            if unordered(a, b) not in links and unordered(a, b) not in graph.bidirected_edges:
                self.onwards.setdefault((a, middle), []).append(b)
                self.onwards.setdefault((b, middle), []).append(a)

    def of(self, answers: Iterable[Edge]) -> list[Edge]:
        """The answers, and then the arrows that they force."""
        arrows, found = arrows_of(self.graph), list(answers)
        arrows.add_edges_from(found)
        left = set(self.graph.undirected_edges) - {unordered(*arrow) for arrow in found}
        for cause, effect in found:  # the list grows
            before, after = {cause, *nx.ancestors(arrows, cause)}, {effect, *nx.descendants(arrows, effect)}
            forced = [(effect, node) for node in self.onwards.get((cause, effect), ())]
            forced += [
                (a, b)
                for a, b in both_ways(sorted(left))
                if (a in before and b in after)
                or ((b in after or a in before) and self.knowledge.path_back(arrows, b, a))
            ]
            for way in forced:
                if unordered(*way) in left and self.knowledge.admits(arrows, *way, self.graph.label):
                    left.remove(unordered(*way))
                    arrows.add_edge(*way)
                    found.append(way)
        return found
