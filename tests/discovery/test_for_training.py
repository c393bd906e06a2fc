"""The bounded discovery that C-GDAN runs when it has no graph."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.datasets.simulation import hospital_study
from causalda_core.discovery import for_training
from causalda_core.discovery.for_training import MOST_DEPTHS, MOST_FEATURES, graph_for_training
from causalda_core.discovery.table.columns import Columns
from causalda_core.progress import Stopped

ROOT = cda.Knowledge(label_has_causes=False)


def trained_on(X, y, domain=None, progress=None):
    return graph_for_training(Columns.read(X, y, domain, "auto", "categorical"), 0, progress, ROOT)


def wide_table(rows=200, width=30):
    """Only the last five columns depend on the label."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    X = pd.DataFrame(rng.normal(size=(rows, width)) + 2 * np.outer(y, np.arange(width) >= width - 5)).add_prefix("x")
    return X, y, np.arange(rows) % 2


def test_a_small_table_gets_the_graph_that_discover_finds():
    study = hospital_study()
    arguments = study.frame.drop(columns=[study.label, study.domain]), study.frame[study.label], study.frame.hospital
    bounded, full = trained_on(*arguments), cda.discover(*arguments, knowledge=ROOT, random_state=0)
    assert (bounded, bounded.notes, bounded.evidence) == (full, full.notes, full.evidence)


def test_a_wide_table_keeps_every_column_and_groups_those_furthest_from_the_label():
    X, y, domain = wide_table()
    X = X.assign(constant=1.0, copy=100 * X.x29)
    graph = trained_on(X, y, domain)
    group = max(graph.modules(), key=len)
    assert set(graph.nodes) == {*X, "y"} and graph.parents("copy") == ("x29",)
    assert len(group) == 30 - MOST_FEATURES and not set(group) & {f"x{n}" for n in range(25, 30)}
    assert set(group) <= set(graph.changing) & set(graph.children("y"))
    assert "17 others in one group" in graph.notes[-1]
    assert "not searched" in graph.explain("y", group[0]) and "direct link" in graph.explain("y", "x29")


def test_the_order_of_rows_and_columns_changes_no_edge_or_mark():
    X, y, domain = wide_table(rows=1200)
    graph, other = trained_on(X, y, domain), trained_on(X.iloc[::-1, ::-1], y[::-1], domain[::-1])
    assert "989 of the 1,200 labelled rows" in graph.notes[-1]
    assert (graph.links(), graph.changing) == (other.links(), other.changing)


def test_with_one_domain_it_stays_unknown_what_changes():
    assert trained_on(*wide_table()[:2]).changing is None


def test_a_change_in_a_small_domain_is_found_in_a_sample_of_a_long_table():
    rng, small = np.random.default_rng(0), np.arange(60_000) < 25
    y = rng.integers(2, size=len(small))
    X = pd.DataFrame({"moved": rng.normal(y + 2 * small), "same": rng.normal(y)})
    graph = trained_on(X, y, small)
    assert graph.changing == ("moved",) and "5,000 of the 60,000" in graph.notes[-1]


def test_without_any_allowance_no_link_or_change_is_lost(monkeypatch):
    rng, site = np.random.default_rng(0), np.arange(600) % 2
    y = rng.normal(size=600)
    first = rng.normal(y + site)
    X = pd.DataFrame({"first": first, "second": rng.normal(first), "apart": rng.normal(size=600)})
    full = trained_on(X, y, site)
    monkeypatch.setattr(for_training, "ALLOWANCE", 0)
    graph = trained_on(X, y, site)
    assert full.links() < graph.links() and set(full.changing) <= set(graph.changing)
    assert not any("apart" in edge for edge in graph.links())
    assert "left some tests out" in graph.notes[-1]


def test_the_end_of_a_long_chain_becomes_one_module():
    rng = np.random.default_rng(0)
    chain = [rng.normal(size=1000)]
    for _ in range(MOST_DEPTHS + 2):
        chain.append(rng.normal(0.8 * chain[-1], 0.6))
    X = pd.DataFrame(np.column_stack(chain[1:])).add_prefix("x")
    names = ["y", *X]
    assert set(cda.discover(X, chain[0], knowledge=ROOT, random_state=0).directed_edges) == set(pairwise(names))
    graph = trained_on(X, chain[0])
    assert graph.modules() == (*((name,) for name in names[:-3]), tuple(names[-3:]))
    assert "direction of 2 edges" in graph.notes[-1] and "long chain" in graph.explain(*names[-2:])


def test_the_caller_can_stop_it():
    with pytest.raises(Stopped):
        trained_on(*wide_table(), progress=lambda step: False)
