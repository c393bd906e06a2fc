"""Tests of a graph and of columns against a project's data, quick enough for a page to wait for."""

import threading

import numpy as np
import pandas as pd

from causalda_core.discovery.graph_check import Checker, Violation
from causalda_core.discovery.module_changes import changes_in
from causalda_core.discovery.result import serial_names
from causalda_core.discovery.table.column_screening import screen
from causalda_core.discovery.table.columns import Columns
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.evidence import PairTest
from causalda_core.graph.knowledge import Knowledge
from causalda_core.settings import SEED, DiscoverySettings
from causalda_core.workspace.jobs.discoveries import Discovery, group_candidates, index_candidates
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.store.project import Project

MOST_ROWS = 10_000
_MOST_SCREENING_WORK = 1e9


class Inspector:
    """Tests a graph's claims with the default independence test, on at most ``MOST_ROWS`` random labelled rows."""

    def __init__(self, columns: Columns) -> None:
        self.compares_domains = columns.domain is not None
        self.sampled = len(columns.values) > MOST_ROWS
        rows = np.sort(np.random.default_rng(SEED).permutation(len(columns.values))[:MOST_ROWS])
        self._checker = Checker(columns.rows(rows), DiscoverySettings(), SEED)
        self._lock = threading.Lock()  # tabs share an inspector

    def check(self, graph: CausalGraph, knowledge: Knowledge) -> tuple[list[Violation], int]:
        """The claims that the data reject, and the number of claims tested."""
        with self._lock:
            return self._checker.check(graph, knowledge)

    def test_pair(self, graph: CausalGraph, a: str, b: str | None) -> PairTest | None:
        """Test ``a`` against ``b``, or against the domain if ``b`` is None, given their causes in the graph."""
        with self._lock:
            return self._checker.trial(graph, a, b)

    def changes(self, graph: CausalGraph, reference: str | None) -> pd.DataFrame:
        """The table of `module_changes`."""
        self._checker.columns.require_nodes(graph)
        return changes_in(self._checker.columns, graph, reference)


def inspector(project: Project, discovery: Discovery | None, graph: CausalGraph) -> Inspector:
    """The inspector of the present data. It has the time, groups and continuous domain of a discovery on them."""
    fingerprint = project.manifest().fingerprint
    if discovery is None or discovery.job.request.fingerprint != fingerprint or not discovery.columns:
        return _inspector(project, fingerprint, None, frozenset())
    return _inspector(project, fingerprint, discovery, frozenset(discovery.columns.values()).intersection(graph.nodes))


def column_choices(project: Project) -> tuple[list[str], list[str]]:
    """The columns that could be a time or a continuous domain, and those that could name groups."""
    return _column_choices(project, project.manifest().fingerprint)


def serial(project: Project) -> list[str]:
    """The columns in which each row resembles the one before, which suggests a time or groups."""
    return [] if _is_too_large(project) else _warnings(project, project.manifest().fingerprint)[0]


def screened(project: Project) -> dict[str, str]:
    """The columns that would upset a search, each with the reason.

    A page cannot wait for this on a very large table. The search still screens that, and says so in its notes.
    """
    return {} if _is_too_large(project) else _warnings(project, project.manifest().fingerprint)[1]


def _is_too_large(project: Project) -> bool:
    rows, columns = project.data().X.shape
    return bool(rows * columns * max(columns, 200) > _MOST_SCREENING_WORK)


@cached(2)
def _inspector(project: Project, fingerprint: str, discovery: Discovery | None, nodes: frozenset[str]) -> Inspector:
    if discovery is None:
        return Inspector(_columns(project))
    inputs = discovery.inputs(nodes)
    if inputs["domain_kind"] != "continuous":  # also after PC, which leaves the domains out
        inputs["domain"] = project.data().domain
    return Inspector(Columns.read(**inputs))


@cached(8)
def _column_choices(project: Project, fingerprint: str) -> tuple[list[str], list[str]]:
    frame, data = project.table().frame, project.data()
    return index_candidates(frame, data), group_candidates(frame, data)


@cached(8)
def _warnings(project: Project, fingerprint: str) -> tuple[list[str], dict[str, str]]:
    columns = _columns(project)
    return serial_names(columns), screen(columns).findings


def _columns(project: Project) -> Columns:
    data = project.data()
    return Columns.read(data.X, data.y, data.domain, data.task, "categorical")
