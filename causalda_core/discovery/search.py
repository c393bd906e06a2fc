"""`discover`: from a table to a causal graph, by PC or, across domains, CD-NOD."""

from dataclasses import replace
from typing import Any

from causalda_core.discovery.bootstrap import resamples, support_of
from causalda_core.discovery.cdnod import find
from causalda_core.discovery.constraints import Rules
from causalda_core.discovery.directions.asymmetries import asymmetries
from causalda_core.discovery.independence.protocol import IndependenceTest
from causalda_core.discovery.module_changes import changes_in
from causalda_core.discovery.result import graph_of, notes_on_data, with_screened
from causalda_core.discovery.skeleton import Report, Search
from causalda_core.discovery.table.column_screening import screen, twins
from causalda_core.discovery.table.columns import Columns
from causalda_core.errors import InputError, quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.knowledge import Knowledge
from causalda_core.progress import Progress, Step, Stopped, goes_on
from causalda_core.settings import SEED, DiscoverySettings
from causalda_core.stats.blas import one_blas_thread
from causalda_core.stats.seeds import seed_from

_TOTAL_STEPS = 1000


def discover(
    X: Any,
    y: Any = None,
    domain: Any = None,
    *,
    alpha: float = DiscoverySettings.alpha,
    max_depth: int | None = DiscoverySettings.max_depth,
    test: str = DiscoverySettings.test,
    domain_kind: str = DiscoverySettings.domain_kind,
    time: Any = None,
    group: Any = None,
    knowledge: Knowledge | None = None,
    local: bool = DiscoverySettings.local,
    bootstrap: int = DiscoverySettings.bootstrap,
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
        max_depth: The most columns that a test holds fixed, besides the domain and the label. None tries every
            set of any size, however long that takes.
        test: "kernel" suits any table. "fisherz" is for numbers with straight-line relations, "chisq" for
            categories, and "kci" is the full kernel test, for a few hundred rows.
        domain_kind: "continuous" reads ``domain`` as numbers or dates, along which modules drift.
        time: A number or a date for each row, if the rows form a series. The tests then allow for that.
        group: A name for each row, if several come from one patient, animal or batch. The tests allow for that too.
        knowledge: Edges, directions and an order that are known beforehand. By default nothing is assumed, not even
            that the label causes the features.
        local: Search only around the label. The graph then has only the label and its blanket.
        bootstrap: The number of resamples on which to repeat the search, for the graph's ``support``.
        task: Whether the label is a class or a number; see `GDAN`.
        random_state: Picks the kernel test's landmark rows, and the resamples.
        progress: Receives each `Step`. If it returns False, `Stopped` is raised.

    Returns:
        The graph over the features and the label. An edge has a direction only where the evidence is firm. Its
        ``notes`` say what limits the result, and its `explain` gives the tests behind each edge.

    Example:
        >>> import causalda_core as cda
        >>> import numpy as np, pandas as pd
        >>> y, noise, other = np.random.default_rng(0).normal(size=(3, 400))
        >>> site = np.arange(400) % 2
        >>> X = pd.DataFrame({"fever": y + noise + 2 * site, "height": other})
        >>> graph = cda.discover(X, y, domain=site)
        >>> graph.directed_edges, graph.changing
        ((('y', 'fever'),), ('fever',))
    """
    settings = DiscoverySettings(alpha, max_depth, test, domain_kind, bool(local), bootstrap)
    columns = Columns.read(X, y, domain, task, domain_kind, time, group)
    return discover_in(columns, settings, seed_from(random_state), progress, knowledge)


def discover_in(
    columns: Columns,
    settings: DiscoverySettings,
    seed: int,
    progress: Progress | None,
    knowledge: Knowledge | None = None,
) -> CausalGraph:
    """`discover` on encoded columns.

    1. Set aside the columns that would mislead the search, such as constants and copies.
    2. Run PC or CD-NOD on the others, and put the set-aside columns back.
    3. Repeat step 2 on each resample, and count what comes back.
    """
    knowledge = _checked_knowledge(knowledge, columns)
    if settings.local and columns.label is None:
        raise InputError("A local search looks around the label, but there is none. Pass y, or search the whole graph.")
    screening = screen(columns)
    searched = columns.select(screening.kept)

    def search_once(rows: Columns, number: int) -> CausalGraph:
        report = reporter(progress, number, settings.bootstrap)
        graph = search_graph(rows, rows.test(settings, seed), settings, seed, knowledge, report)
        return with_screened(graph, columns, screening, knowledge, settings)

    graph = search_once(searched, 0)
    assert graph.evidence is not None
    rounds = enumerate(resamples(searched, settings.bootstrap, seed), start=1)
    support = support_of([search_once(rows, number) for number, rows in rounds]) if settings.bootstrap else None
    notes = (*screening.notes, *notes_on_data(columns, settings), *graph.notes)
    evidence = replace(graph.evidence, support=support).with_marks(knowledge.constant, constant=True)
    return replace(graph, notes=notes, evidence=evidence)


def search_graph(
    columns: Columns,
    test: IndependenceTest,
    settings: DiscoverySettings,
    seed: int,
    knowledge: Knowledge,
    report: Report,
) -> CausalGraph:
    """Run PC or CD-NOD once, on all of these columns."""
    rules = Rules(
        columns.names, columns.number(columns.label), columns.number(columns.domain), knowledge, twins(columns)
    )
    with one_blas_thread():
        search = Search(test, rules, settings, report)
        graph = graph_of(search, find(search, asymmetries(columns, seed)))
        if graph.evidence is not None and columns.domain is not None:
            table = changes_in(columns, graph).round(3).rename(columns=str)
            changes = {str(node): sizes.dropna().to_dict() for node, sizes in table.iterrows()}
            graph = replace(graph, evidence=replace(graph.evidence, changes=changes))
    search.report(1.0)
    return graph


def reporter(progress: Progress | None, number: int = 0, resampled: int = 0) -> Report:
    """Pass a search's progress on. The search on all rows (``number`` 0) and each resample fill equal parts."""

    def report(done: float, tests: int, links: int) -> None:
        steps = int(_TOTAL_STEPS * (number + done) / (1 + resampled))
        stage = f"Repeating on resample {number} of {resampled}" if number else "Testing which columns are linked"
        step = Step("Done" if steps == _TOTAL_STEPS else stage, steps, _TOTAL_STEPS, {"tests": tests, "edges": links})
        if not goes_on(progress, step):
            raise Stopped("Discovery was stopped.")

    return report


def _checked_knowledge(knowledge: Knowledge | None, columns: Columns) -> Knowledge:
    if knowledge is None:
        return Knowledge()
    if not isinstance(knowledge, Knowledge):
        raise InputError("knowledge must be a Knowledge, such as Knowledge(required=[('a', 'b')]).")
    if unknown := sorted(knowledge.nodes - set(columns.nodes)):
        raise InputError(
            f"The knowledge names {quoted(unknown)}, but the columns are {quoted(columns.nodes, 12)}. "
            "Correct the names, or remove those rules."
        )
    return knowledge
