"""Background knowledge in the form that the search uses: on numbered variables, including the domain."""

from collections.abc import Collection, Sequence

import numpy as np

from causalda_core.graph.knowledge import Knowledge

Pair = frozenset[int]


class Rules:
    """The constraints on a search.

    Attributes:
        names: The name of each variable.
        label, domain: Their numbers, or None.
        may_cause: A matrix, True at (a, b) where a may be a direct cause of b.
        roots: The variables without causes: the domain, and the label if nothing may cause it.
        required: The pairs that are linked whatever the data say.
        undirected: The required pairs that get no direction.
        twins: Pairs of columns so alike that neither is held fixed to clear the other of a change.
    """

    def __init__(
        self,
        names: Sequence[str],
        label: int | None,
        domain: int | None,
        knowledge: Knowledge,
        twins: Collection[Pair] = (),
    ) -> None:
        self.names, self.label, self.domain, self.twins = list(names), label, domain, twins
        number = {name: index for index, name in enumerate(names) if index != domain}
        self.knowledge = knowledge = knowledge.among(number)
        label_name = None if label is None else names[label]
        self.may_cause = ~np.eye(len(names), dtype=bool)
        for node in knowledge.nodes if label_name is None else {*knowledge.nodes, label_name}:
            for other in number.keys() - {node}:
                self.may_cause[number[node], number[other]] = knowledge.allows(node, other, label_name)
                self.may_cause[number[other], number[node]] = knowledge.allows(other, node, label_name)
        links = [(number[a], number[b]) for a, b in knowledge.undirected]
        self.undirected = {Pair((a, b)) for a, b in links if self.may_cause[a, b] and self.may_cause[b, a]}
        self.required = {Pair((number[a], number[b])) for a, b in (*knowledge.required, *knowledge.undirected)}
        self.roots: frozenset[int] = frozenset()
        if domain is not None:
            self.may_cause[:, domain] = False
            self.may_cause[domain, [number[node] for node in knowledge.constant]] = False
            self.required |= {Pair((domain, number[node])) for node in knowledge.changing}
            self.roots |= {domain}
        if (
            label is not None
            and knowledge.label_has_causes is False
            and not self.may_cause[list(number.values()), label].any()
        ):
            self.roots |= {label}

    def hides_change(self, node: int, other: int) -> bool:
        """Whether holding ``other`` fixed could hide a change in ``node``. A cause that the user gave is trusted."""
        return Pair((node, other)) in self.twins and bool(self.may_cause[node, other])

    def may_link(self, a: int, b: int) -> bool:
        return bool(self.may_cause[a, b] or self.may_cause[b, a])
