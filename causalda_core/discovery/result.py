"""From a finished search to a graph in the user's names, with its evidence and its notes."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from causalda_core.discovery.cdnod import changing_nodes
from causalda_core.discovery.constraints import Pair
from causalda_core.discovery.directions.orientation import Orientation
from causalda_core.discovery.independence.protocol import MOST_BINS, MOST_KCI_ROWS
from causalda_core.discovery.skeleton import Search
from causalda_core.discovery.table.column_screening import Screening
from causalda_core.discovery.table.columns import FEWEST_GROUPS, Columns
from causalda_core.discovery.table.dependent_rows import serial_columns
from causalda_core.errors import counted, quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.edges import note_on
from causalda_core.graph.evidence import ASSUMPTION, Evidence, PairTest, PairTests
from causalda_core.graph.knowledge import Knowledge
from causalda_core.settings import DiscoverySettings

_CLOSEST = 3
"""How many tests of each edge the evidence keeps."""


def graph_of(search: Search, orientation: Orientation) -> CausalGraph:
    """Name the nodes of a finished search, turn the domain's edges into marks, and attach the evidence and notes."""
    rules, names = search.rules, search.rules.names
    nodes = sorted(set(orientation.skeleton) - {rules.domain})
    graph = CausalGraph(
        [names[node] for node in nodes],
        [(names[a], names[b]) for a, b in orientation.arrows.edges if a != rules.domain],
        [(names[a], names[b]) for a, b in orientation.skeleton.edges if orientation.is_open(a, b)],
        label=None if rules.label is None else names[rules.label],
    )
    if search.settings.local:
        graph = graph.subgraph([str(graph.label), *graph.markov_blanket()])
    if rules.domain is not None:
        changing = changing_nodes(search, orientation, {node for node in nodes if names[node] in graph.nodes})
        graph = replace(graph, changing=tuple(names[node] for node in changing))
    notes = [*_disagreements(search, graph), *_notes_on_search(search, orientation, graph)]
    return replace(graph, notes=tuple(notes), evidence=_evidence(search, orientation))


def with_screened(
    graph: CausalGraph, columns: Columns, screening: Screening, knowledge: Knowledge, settings: DiscoverySettings
) -> CausalGraph:
    """Put back the columns that were set aside before the search, and impose the user's knowledge on the whole."""
    nodes = graph.nodes if settings.local else columns.nodes
    arrows = [(part, name) for name, parts in screening.derived.items() if name in nodes for part in parts]
    changing = None if graph.changing is None else [*graph.changing, *set(screening.of_domain).intersection(nodes)]
    assert graph.evidence is not None
    aside = {frozenset([name]): why for name, why in screening.findings.items() if name not in screening.kept}
    origins = {**graph.evidence.origins, **dict.fromkeys(arrows, ASSUMPTION)}  # a sum may as well cause a part
    whole = CausalGraph(
        [node for node in columns.nodes if node in nodes],
        [*graph.directed_edges, *arrows],
        graph.undirected_edges,
        changing,
        columns.label,
        notes=graph.notes,
        evidence=replace(graph.evidence, reasons={**graph.evidence.reasons, **aside}, origins=origins),
    )
    return knowledge.imposed_on(whole)


def notes_on_data(columns: Columns, settings: DiscoverySettings) -> list[str]:
    """Notes on what in the data limits the conclusions, such as few rows or missing values."""
    data, values = columns.data, columns.values[:, : len(columns.nodes)]
    notes = data.notes
    if columns.domain is None and (len(data.domains) > 1 or settings.domain_kind == "continuous"):
        notes.append("Only one domain has labels, so which modules change is unknown.")
    if len(values) < max(values.shape[1], 50):
        notes.append(
            f"With {len(values)} labelled rows for {values.shape[1]} columns, a missing edge is no evidence "
            "that two columns are unrelated."
        )
    notes += _notes_on_rows(columns)
    missing = np.isnan(values)
    if missing.any():
        notes.append(
            f"{counted(int(missing.sum()), 'gap')} in {quoted(np.array(columns.nodes)[missing.any(axis=0)])}: "
            "each test used the rows that are complete for it."
        )
    if columns.label is not None and columns.domain is not None and columns.index is None:
        pairs = np.unique(columns.values[:, -2:], axis=0)
        if len(pairs) == len(np.unique(pairs[:, 1])):
            notes.append(
                f"The domain determines the label '{data.label}', so their effects cannot be told apart. "
                "Choose another domain column, or add a domain with more than one label value."
            )
    if settings.test == "kci" and len(values) > MOST_KCI_ROWS:
        notes.append(f"KCI's time grows with the cube of the rows, so it used a random {MOST_KCI_ROWS:,} of them.")
    numbers = [name for name, categorical in zip(columns.names, columns.categorical, strict=True) if not categorical]
    if settings.test == "chisq" and numbers:
        notes.append(
            f"The chi-square test cut {quoted(numbers)} into about {MOST_BINS} bins each. A bin holds a number only "
            "roughly fixed, which can leave false edges."
        )
    return notes


def _notes_on_rows(columns: Columns) -> list[str]:
    """Notes on rows that are no independent evidence."""
    notes = [f"Counted once, being exact copies of others: {counted(columns.copies, 'row')}."] * bool(columns.copies)
    if columns.time is None and 0 < columns.groups < FEWEST_GROUPS:
        notes.append(f"The tests count {counted(columns.groups, 'group')} and not the rows, so they miss many edges.")
    if serial := serial_names(columns):
        notes.append(
            f"In {quoted(serial)}, each row resembles the row before it, as in a series or in repeated measurements. "
            "That makes unrelated columns look linked. Name the time or the group of the rows, and discover again."
        )
    return notes


def serial_names(columns: Columns) -> list[str]:
    """The columns that suggest a time or groups which the caller has not named."""
    if columns.time is not None or columns.group is not None or columns.index is not None:
        return []
    rows = columns.rows(columns.positions.argsort())
    return [columns.names[node] for node in serial_columns(rows.values[:, : len(rows.nodes)], rows.domain_codes)]


def _evidence(search: Search, orientation: Orientation) -> Evidence:
    rules, names = search.rules, search.rules.names

    def named(nodes: Iterable[int]) -> tuple[str, ...]:
        return tuple(sorted(names[node] for node in nodes))

    tests = {}
    for pair, tried in search.tried.items():
        separated = pair in search.separations
        closest = sorted(tried, key=tried.__getitem__, reverse=True)[: 1 if separated else _CLOSEST]
        if closest:
            best = tuple(PairTest(named(given), math.exp(tried[given])) for given in closest)
            tests[frozenset(named(pair))] = PairTests(len(tried), best, separated)
    reasons = {frozenset(named(pair)): why for pair, why in orientation.reasons.items() if rules.domain not in pair}
    for a, b in orientation.skeleton.edges:
        if orientation.is_open(a, b):
            reasons.setdefault(
                frozenset(named((a, b))), "Nothing tells its direction: no test speaks firmly for either."
            )
    for pair in _forbidden(search):
        reasons[frozenset(named(pair))] = "Your knowledge forbids an edge here."
    for pair in search.separations.keys() - {pair for pair, tried in search.tried.items() if tried}:
        reasons.setdefault(frozenset(named(pair)), "Too few rows have both, or one of the two does not vary.")
    origins = {(names[a], names[b]): origin for (a, b), origin in orientation.origins.items() if a != rules.domain}
    chains = [
        (first, names[middle], last)
        for ends, middle in orientation.chains
        if rules.domain not in {*ends, middle} and any(orientation.is_open(end, middle) for end in ends)
        for first, last in [named(ends)]
    ]
    domain = None if rules.domain is None else names[rules.domain]
    return Evidence(search.settings.alpha, domain, tests, reasons, origins=origins, chains=tuple(sorted(chains)))


def _forbidden(search: Search) -> list[Pair]:
    """The pairs of nodes for which the knowledge allows no edge."""
    may_cause, domain = search.rules.may_cause, search.rules.domain
    return [Pair((a, b)) for a, b in np.argwhere(np.triu(~(may_cause | may_cause.T), 1)).tolist() if b != domain]


def _disagreements(search: Search, graph: CausalGraph) -> list[str]:
    """Notes on the rules that the data contradict. The rules win all the same."""
    rules, hidden = search.rules, set(map(frozenset, search.rules.knowledge.bidirected))
    unsupported = [pair for pair in rules.required if pair in search.separations and rules.domain not in pair]
    linked = [pair for pair in _forbidden(search) if search.tried.get(pair) and pair not in search.separations]
    notes = [
        note_on(names, sentence)
        for pairs, sentence in (
            (unsupported, "The data show no direct link. Kept, as you required."),
            (linked, "The data show a direct link. Left out, as you forbade it."),
        )
        for names in sorted(sorted(rules.names[node] for node in pair) for pair in pairs)
        if frozenset(names) not in hidden
    ]
    if rules.domain is not None:
        with_domain = {name: Pair((node, rules.domain)) for node, name in enumerate(rules.names) if name in graph.nodes}
        unchanged = {name for name, pair in with_domain.items() if pair in search.separations}
        for name in sorted(unchanged.intersection(rules.knowledge.changing)):
            notes.append(note_on([name], "The data show no change. Marked as changing, as you asked."))
        for name in sorted((with_domain.keys() - unchanged).intersection(rules.knowledge.constant)):
            notes.append(note_on([name], "The data show a change. Marked as constant, as you asked."))
    return notes


def _notes_on_search(search: Search, orientation: Orientation, graph: CausalGraph) -> list[str]:
    notes, changing = [], set(graph.changing or ())
    if graph.label in changing and search.rules.label in search.rules.roots:
        notes.append(f"The label '{graph.label}' is distributed differently across the labelled domains.")
    if truncated := [
        pair for pair in search.truncated if orientation.skeleton.has_edge(*pair) and search.rules.domain not in pair
    ]:
        notes.append(
            f"For {counted(len(truncated), 'edge')}, so many columns are linked nearby that only the most promising "
            "sets were held fixed. Some may be indirect."
        )
    if search.settings.local:
        notes.append("This was a local search, so the graph has only the label and its blanket.")
    return notes
