"""Tests of a graph and of columns against a project's data, quick enough for a page to wait for."""

import threading

import numpy as np

from causalda_core.discovery.column_screening import screen
from causalda_core.discovery.columns import Columns
from causalda_core.discovery.graph_check import Checker, Violation
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.evidence import PairTest
from causalda_core.settings import SEED, DiscoverySettings
from causalda_core.workspace.jobs.discoveries import Discovery
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.store.project import Project

MOST_ROWS = 10_000
_MOST_SCREENING_WORK = 1e9


class Inspector:
    """Tests a graph's claims with the default independence test, on at most ``MOST_ROWS`` random labelled rows."""

    def __init__(self, columns: Columns) -> None:
        self.sampled = len(columns.values) > MOST_ROWS
        rows = np.sort(np.random.default_rng(SEED).permutation(len(columns.values))[:MOST_ROWS])
        self._checker = Checker(columns.rows(rows), DiscoverySettings(), SEED)
        self._lock = threading.Lock()  # tabs share an inspector

    def check(self, graph: CausalGraph) -> tuple[list[Violation], int]:
        """The claims that the data reject, and the number of claims tested."""
        with self._lock:
            return self._checker.check(graph)

    def test_pair(self, graph: CausalGraph, a: str, b: str | None) -> PairTest | None:
        """Test ``a`` against ``b``, or against the domain if ``b`` is None, given their causes in the graph."""
        with self._lock:
            return self._checker.trial(graph, a, b)


def inspector(project: Project, discovery: Discovery | None) -> Inspector:
    """The inspector of the present data. If a discovery on them used a continuous domain, so does the inspector."""
    fingerprint = project.manifest().fingerprint
    request = discovery and discovery.job.request
    continuous = request and request.fingerprint == fingerprint and request.settings.get("index") is not None
    return _inspector(project, fingerprint, discovery if continuous else None)


def screened(project: Project) -> dict[str, str]:
    """The columns that would upset a search, each with the reason.

    A page cannot wait for this on a very large table. The search still screens that, and says so in its notes.
    """
    rows, columns = project.data().X.shape
    if rows * columns * max(columns, 200) > _MOST_SCREENING_WORK:
        return {}
    return _screened(project, project.manifest().fingerprint)


@cached(2)
def _inspector(project: Project, fingerprint: str, discovery: Discovery | None) -> Inspector:
    if discovery is None:
        return Inspector(_columns(project))
    X, y, domain, kind = discovery.inputs()
    return Inspector(Columns.read(X, y, domain, project.data().task, kind))


@cached(8)
def _screened(project: Project, fingerprint: str) -> dict[str, str]:
    return screen(_columns(project)).findings


def _columns(project: Project) -> Columns:
    data = project.data()
    return Columns.read(data.X, data.y, data.domain, data.task, "categorical")
