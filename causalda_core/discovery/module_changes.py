"""`module_changes`: where and how much each module differs between the domains."""

from typing import Any

import numpy as np
import pandas as pd

from causalda_core.discovery.directions.module_fits import terms_of
from causalda_core.discovery.independence.kernel_features import Variable
from causalda_core.discovery.independence.protocol import FEWEST_ROWS
from causalda_core.discovery.table.columns import Columns
from causalda_core.errors import InputError, quoted
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.settings import DiscoverySettings

_WINDOWS = 4
_MOST_ROWS = 20_000


def module_changes(
    graph: CausalGraph,
    X: Any,
    y: Any = None,
    domain: Any = None,
    *,
    reference: Any = None,
    domain_kind: str = DiscoverySettings.domain_kind,
    task: str = "auto",
) -> pd.DataFrame:
    """Measure how far each node's mechanism in each domain is from that in the others.

    A node is regressed on its parents in the graph. The effect size joins how much its level, its slopes and the spread
    of its noise differ, each less what chance would give. Its unit is the spread of the node's noise, so 0.2 is a small
    change and 1 a large one. An undirected edge holds nothing fixed, so a change shows at both of its ends.

    Args:
        graph: The graph, whose nodes are named like the columns.
        X, y, domain, domain_kind, task: As in `discover`. A continuous domain is cut into four parts.
        reference: A domain to compare with, such as the control. By default each is compared with all others together.

    Returns:
        The effect sizes, with a row for each node, the most changed first, and a column for each labelled domain.

    Example:
        >>> import causalda_core as cda
        >>> import numpy as np, pandas as pd
        >>> site, (a, b) = np.repeat(["old", "new"], 500), np.random.default_rng(0).normal(size=(2, 1000))
        >>> X = pd.DataFrame({"dose": a + 2 * (site == "new")}).assign(level=lambda X: X.dose + b)
        >>> sizes = cda.module_changes(cda.CausalGraph.from_text("dose -> level"), X, domain=site, reference="old")
        >>> sizes["new"].round().to_dict()
        {'dose': 2.0, 'level': 0.0}
    """
    columns = Columns.read(X, y, domain, task, domain_kind)
    columns.require_nodes(graph)
    return changes_in(columns.select(graph.nodes), graph, reference)


def changes_in(columns: Columns, graph: BaseGraph, reference: Any = None) -> pd.DataFrame:
    """`module_changes` on encoded columns. Nodes that are not among them are left out."""
    if columns.domain is None:
        raise InputError("Changes show only between two domains with labels. Pass domain=, with a name for each row.")
    columns = columns.rows(np.arange(0, len(columns.values), 1 + len(columns.values) // _MOST_ROWS))
    domain, names = _domains(columns)
    base = next((code for code, name in names.items() if str(name) == str(reference)), None)
    if reference is not None and base is None:
        raise InputError(f"No domain with labels is named '{reference}'. Choose one of {quoted(names.values(), 12)}.")
    number = {name: index for index, name in enumerate(columns.nodes)}
    sizes = {
        node: _sizes(columns, number[node], [number[p] for p in graph.parents(node) if p in number], domain, base)
        for node in graph.nodes
        if node in number
    }
    table = pd.DataFrame.from_dict(sizes, orient="index").reindex(list(sizes), columns=[c for c in names if c != base])
    return table.rename(columns=names).loc[table.max(axis=1).sort_values(ascending=False, kind="stable").index]


def _domains(columns: Columns) -> tuple[np.ndarray, dict[int, Any]]:
    """A code for each row's domain, and the codes' names in the user's order."""
    if columns.index is not None:
        codes = np.searchsorted(
            np.quantile(columns.values[:, -1], np.arange(1, _WINDOWS) / _WINDOWS), columns.values[:, -1]
        )
        return codes, {code: f"part {code + 1} of {_WINDOWS}" for code in np.unique(codes).tolist()}
    codes = columns.values[:, -1].astype(int)
    return codes, {code: columns.data.domains[code] for code in columns.data.given_order if code in codes}


def _sizes(columns: Columns, node: int, parents: list[int], domain: np.ndarray, base: int | None) -> dict[int, float]:
    """One node's effect size in each domain that has enough complete rows."""
    rows = ~np.isnan(columns.values[:, [node, *parents]]).any(axis=1)
    rows &= np.bincount(domain, rows)[domain] >= FEWEST_ROWS
    if len(codes := np.unique(domain := domain[rows]).tolist()) < 2 or (base is not None and base not in codes):
        return {}
    own, *causes = (Variable.of(columns.values[rows, i], columns.categorical[i]) for i in (node, *parents))
    output = (own.features.T if own.categorical else own.values[:, None]).astype(float)
    basis = np.array([term for cause in causes for term in terms_of(cause)], dtype=float).reshape(-1, len(domain)).T
    basis_within, output_within = (_centred(part, domain) for part in (basis, output))
    # One curve for all domains. It is fitted within them, so that a shift of both is not taken for a slope.
    weights = np.linalg.solve(basis_within.T @ basis_within + np.eye(basis.shape[1]), basis_within.T @ output_within)
    residual = output - basis @ weights
    noise = _centred(residual, domain).var(axis=0).sum() + 1e-12
    if own.categorical:  # a category that one domain alone has leaves no noise
        noise = max(noise, 0.1 * output.var(axis=0).sum())
    lines = [row for cause in causes for row in (cause.features if cause.categorical else [cause.values])]
    slopes = _centred(np.array(lines, dtype=float).reshape(-1, len(domain)).T, domain)
    return {
        code: float(
            np.sqrt(
                _distance(residual, slopes, domain == code, domain != code if base is None else domain == base) / noise
            )
        )
        for code in codes
    }


def _distance(residual: np.ndarray, inputs: np.ndarray, here: np.ndarray, there: np.ndarray) -> float:
    """The squared distance between the residuals' regressions in two sets of rows, less its expectation by chance."""
    fits = []
    for rows in (here, there):
        x, r = inputs[rows], residual[rows] - residual[rows].mean(axis=0)
        slope = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ r)
        fits.append((residual[rows].mean(axis=0), slope, (r - x @ slope).std(axis=0), rows.sum()))
    (level, slope, spread, count), (other_level, other_slope, other_spread, other_count) = fits
    distance = np.square(level - other_level).sum() + np.square(spread - other_spread).sum()
    distance += np.square(inputs[here] @ (slope - other_slope)).mean(axis=0).sum()
    chance = (1.5 + inputs.shape[1]) * (np.square(spread).sum() / count + np.square(other_spread).sum() / other_count)
    return max(float(distance - chance), 0.0)


def _centred(values: np.ndarray, domain: np.ndarray) -> np.ndarray:
    if not values.size:
        return values
    return values - pd.DataFrame(values).groupby(domain).transform("mean").to_numpy()
