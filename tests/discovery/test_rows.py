"""Rows that are no independent evidence, and columns on another scale."""

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda


@pytest.mark.parametrize("seed", range(3))
def test_with_the_time_named_unrelated_walks_get_no_edges_and_related_ones_do(seed):
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(500, 5))
    steps[:, 1] += steps[:, 0]
    X = pd.DataFrame(steps.cumsum(axis=0), columns=list("abcde")).assign(day=range(500))
    blind = cda.discover(X.drop(columns="day"))
    assert len(blind.links()) > 3 and any("Name the time" in note for note in blind.notes)
    X = X.sample(frac=1, random_state=seed)
    graph = cda.discover(X.drop(columns="day"), time=X.day)
    assert graph.links() == {("a", "b")} and not any("Name the time" in note for note in graph.notes)
    assert cda.check_graph(graph, X.drop(columns="day"), time=X.day) == []


def test_with_the_groups_named_the_levels_of_a_few_patients_are_no_link():
    rng, patient, false_edges = np.random.default_rng(0), np.repeat(np.arange(40), 25), np.zeros(2)
    for _ in range(5):
        X = pd.DataFrame(rng.normal(size=(40, 5))[patient] + 0.4 * rng.normal(size=(1000, 5)), columns=list("abcde"))
        X["b"] = X.a + 0.3 * X.b
        found = [cda.discover(X, group=group).links() for group in (None, patient)]
        assert ("a", "b") in found[1]
        false_edges += [len(links) - 1 for links in found]
    assert false_edges[0] > 15 and false_edges[1] <= 2


def test_sorting_a_table_is_no_sign_of_a_series(data):
    X = data.X.sort_values("age")
    assert not any("Name the time" in note for note in cda.discover(X).notes)


def test_exact_copies_count_once_but_equal_rows_of_categories_do_not():
    rng = np.random.default_rng(0)
    once = pd.DataFrame(rng.normal(size=(120, 6)), columns=list("abcdef"))
    graph = cda.discover(once.sample(600, replace=True, random_state=0))
    assert not graph.links() and "exact copies" in graph.notes[0]
    smoker = rng.random(600) < 0.5
    assert cda.discover(pd.DataFrame({"smoker": smoker, "cough": smoker ^ (rng.random(600) < 0.3)})).links()


def test_a_skewed_column_gives_the_graph_of_its_logarithm(data):
    skewed = data.X.assign(marker=np.exp(2 * (data.X.marker - data.X.marker.mean()) / data.X.marker.std()))
    logged = skewed.assign(marker=np.log(skewed.marker))
    assert cda.discover(skewed, data.y, data.domain) == cda.discover(logged, data.y, data.domain)
