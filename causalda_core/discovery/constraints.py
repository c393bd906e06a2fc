"""Background knowledge in the form that the search uses: on numbered variables, including the domain."""

from collections.abc import Sequence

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
    """

    def __init__(self, names: Sequence[str], label: int | None, domain: int | None, knowledge: Knowledge) -> None:
        self.names, self.label, self.domain = list(names), label, domain
        number = {name: index for index, name in enumerate(names) if index != domain}
        self.knowledge = knowledge = knowledge.among(number)
        label_name = None if label is None else names[label]
        self.may_cause = ~np.eye(len(names), dtype=bool)
        if label is not None and not knowledge.label_has_causes:
            self.may_cause[:, label] = False
        for a in knowledge.nodes:
            for b in knowledge.nodes - {a}:
                self.may_cause[number[a], number[b]] = knowledge.allows(a, b, label_name)
        self.undirected = {Pair((number[a], number[b])) for a, b in knowledge.undirected}
        self.required = {Pair((number[a], number[b])) for a, b in knowledge.required} | self.undirected
        self.roots: frozenset[int] = frozenset()
        if domain is not None:
            self.may_cause[:, domain] = False
            self.may_cause[domain, [number[node] for node in knowledge.constant]] = False
            self.required |= {Pair((domain, number[node])) for node in knowledge.changing}
            self.roots |= {domain}
        if label is not None and not (knowledge.label_has_causes or self.may_cause[list(number.values()), label].any()):
            self.roots |= {label}

    def may_link(self, a: int, b: int) -> bool:
        return bool(self.may_cause[a, b] or self.may_cause[b, a])
