import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.PC import pc

import causalda_core as cda
from benchmarks.simulators import random_dag, random_study, simulate
from causalda_core.datasets.simulation import hospital_study

ROOT = cda.Knowledge(label_has_causes=False)


def test_pc_finds_the_same_edges_but_not_what_changes(study, data):
    north = data.domain == "north"
    graph = cda.discover(data.X[north], data.y[north])
    assert graph.changing is None and graph.label == "disease"
    assert graph.links() == study.graph.links() and set(graph.directed_edges) <= set(study.graph.directed_edges)
    assert cda.discover(data.X[north].to_numpy(dtype=float)).label is None


def test_columns_rows_and_domain_names_in_another_order_change_nothing(data):
    graph = cda.discover(data.X, data.y, data.domain)
    rows = np.random.default_rng(0).permutation(len(data.X))
    renamed = data.domain.map({"north": 9, "south": 2, "west": 5})
    other = cda.discover(data.X.iloc[rows, ::-1], data.y.iloc[rows], renamed.iloc[rows])
    assert graph.changing == other.changing == ("fever", "marker")
    assert (graph.directed_edges, graph.undirected_edges) == (other.directed_edges, other.undirected_edges)


@pytest.mark.parametrize("test", ["kernel", "fisherz", "chisq"])
@pytest.mark.parametrize("seed", range(3))
def test_nor_do_they_where_the_tests_err_or_the_changes_direct_edges(test, seed):
    study = random_study(nodes=6, edges=9, changing=4, domains=10, rows=25, seed=seed)
    rng = np.random.default_rng(seed)
    names = np.array(list("abcdefghij"))[rng.permutation(10)]
    graph = cda.discover(study.X, domain=study.domain, test=test)
    other = cda.discover(study.X[rng.permutation(study.X.columns)], domain=names[study.domain], test=test)
    assert graph.links() and other.compare(graph).sentences == ()


@pytest.mark.parametrize("seed", range(3))
def test_with_fisher_z_the_skeleton_is_causal_learns(seed):
    rng = np.random.default_rng(seed)
    X = simulate(random_dag(8, 11, rng), [], 1, 300, rng, linear=True).X
    theirs = pc(X.to_numpy(), 0.01, "fisherz", show_progress=False).G.graph
    expected = {tuple(sorted(X.columns[pair])) for pair in np.argwhere(theirs)}
    assert cda.discover(X, test="fisherz", max_depth=None).links() == expected


@pytest.mark.parametrize("test", ["kernel", "fisherz", "chisq", "kci"])
def test_each_test_takes_numbers_categories_and_gaps(test):
    rng, rows = np.random.default_rng(0), 200 if test == "kci" else 900
    kind, site = rng.integers(3, size=rows), rng.integers(3, size=rows)
    # The middle code has the extreme effect, so a test that read codes as quantities would miss both.
    size = 2.0 * (kind == 1) + 2.0 * (site == 1) + rng.normal(size=rows)
    X = pd.DataFrame({"kind": np.array(["a", "b", "c"])[kind], "size": size, "noise": rng.normal(size=rows)})
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    graph = cda.discover(X.mask(rng.random(X.shape) < 0.05), domain=site, test=test)
    assert (graph.directed_edges, graph.undirected_edges, graph.changing) == ((("kind", "size"),), (), ("size",))
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_independent_changes_direct_an_edge_given_many_domains():
    many = [random_study(2, 1, 2, domains=20, rows=100, seed=seed) for seed in range(200, 212)]
    found = [(cda.discover(study.X, domain=study.domain), study.graph) for study in many]
    right = [graph for graph, truth in found if graph.directed_edges == truth.directed_edges]
    assert len(right) >= 6 and len(right) >= 0.8 * sum(len(graph.directed_edges) for graph, _ in found)
    assert any("change independently" in graph.explain("v0", "v1") for graph in right)


def test_a_curve_directs_its_edge_and_a_straight_line_with_gaussian_noise_does_not():
    cause, noise = np.random.default_rng(0).normal(size=(2, 1000))
    curved = cda.discover(pd.DataFrame({"b": cause, "a": np.tanh(2 * cause) + 0.3 * noise}))
    assert curved.evidence.origins == {("b", "a"): "data"} and "plus noise" in curved.explain("a", "b")
    assert cda.discover(pd.DataFrame({"b": cause, "a": cause + noise})).undirected_edges == (("a", "b"),)


@pytest.mark.parametrize("as_dates", [False, True])
def test_a_continuous_domain_shows_a_drift_and_takes_out_the_link_that_it_fakes(as_dates):
    rng = np.random.default_rng(0)
    time, (a, b, c) = np.linspace(0, 1, 800), rng.normal(size=(3, 800))
    season = 1.5 * np.sin(8 * np.pi * time)
    X = pd.DataFrame({"a": season + a, "b": season + b, "c": season + a + c})
    index = pd.Series(pd.date_range("2020-01-01", periods=800).astype(str)) if as_dates else time
    graph = cda.discover(X, domain=index, domain_kind="continuous")
    assert (graph.links(), graph.changing) == ({("a", "c")}, ("a", "b"))
    assert ("a", "b") in cda.discover(X).links()
    with pytest.raises(cda.InputError, match=r"numbers, or dates.*'noon'"):
        cda.discover(X, domain=["noon"] * 800, domain_kind="continuous")


def test_a_number_with_few_values_is_held_fixed_however_its_effect_jumps():
    rng = np.random.default_rng(0)
    spot = rng.integers(20, size=800)
    X = pd.DataFrame({name: 3 * rng.normal(size=20)[spot] + rng.normal(size=800) for name in "abc"})
    assert cda.discover(X, spot * 1.5).links() == {("a", "y"), ("b", "y"), ("c", "y")}


def test_a_column_that_its_causes_determine_keeps_its_effect():
    a, b, flip = np.random.default_rng(0).random((3, 2000)) < [[0.3], [0.3], [0.1]]
    graph = cda.discover(pd.DataFrame({"a": a, "b": b, "either": a | b, "seen": (a | b) ^ flip}))
    assert graph.directed_edges == (("a", "either"), ("b", "either"), ("either", "seen"))


def test_a_weak_effect_of_the_label_survives_its_strong_ones():
    rng = np.random.default_rng(0)
    y = rng.normal(size=600)
    X = pd.DataFrame({name: y + 0.6 * rng.normal(size=600) for name in "abcde"})
    X = X.assign(weak=0.3 * y + rng.normal(size=600))
    assert cda.discover(X, y, knowledge=ROOT).children("y") == (*"abcde", "weak")


def test_a_local_search_finds_the_blanket_with_far_fewer_tests(study, data):
    X = data.X.join(pd.DataFrame(np.random.default_rng(0).normal(size=(len(data.X), 40))).add_prefix("n"))
    steps = []
    graph = cda.discover(X, data.y, data.domain, local=True, alpha=0.001, progress=steps.append)
    assert graph == study.graph.subgraph(["disease", *study.graph.markov_blanket()])
    assert steps[-1].figures["tests"] < 47 * 46 / 2 / 2
    with pytest.raises(cda.InputError, match="there is none"):
        cda.discover(X, local=True)


def test_the_bootstrap_tells_a_sure_edge_from_a_weak_one_and_changes_nothing_else():
    rng = np.random.default_rng(1)
    (y, site), (e, f, g) = rng.integers(2, size=(2, 500)), rng.normal(size=(3, 500))
    X = pd.DataFrame({"strong": 2 * y + site + e, "weak": 0.45 * y + f, "none": g})
    graph = cda.discover(X, y, site, bootstrap=20)
    support = graph.support
    assert graph == cda.discover(X, y, site) and support == cda.discover(X, y, site, bootstrap=20).support
    assert support.of_edge("y", "strong") == support.changing["strong"] == 1
    assert support.as_drawn("strong", "y", directed=True) == 0 < support.as_drawn("y", "strong", directed=True)
    assert support.of_edge("y", "none") < 0.15 < support.of_edge("y", "weak") < 0.95
    assert "100% of 20 resamples" in graph.explain("strong", "y")


def test_each_edge_and_each_absence_explains_itself_also_after_saving(tmp_path):
    frame = hospital_study(rows=250).frame
    cda.discover(frame.iloc[:, 1:-1], frame.disease, frame.hospital, knowledge=ROOT).save(tmp_path / "graph.json")
    graph = cda.CausalGraph.load(tmp_path / "graph.json")
    assert "stayed dependent" in graph.explain("age", "marker") and "(a collider)" in graph.explain("marker", "age")
    assert "label is taken to have no causes" in graph.explain("disease", "fever")
    assert "Meek's rule 1" in graph.explain("fever", "heart_rate")
    assert "Nothing tells its direction" in graph.explain("age", "blood_pressure")
    assert "independent when 'fever' and 'hospital' are held fixed" in graph.explain("disease", "heart_rate")
    assert "show a change" in graph.explain("fever") and "no clear change" in graph.explain("heart_rate")


def test_a_change_that_swaps_the_classes_is_found():
    rng = np.random.default_rng(0)
    y, site = rng.integers(2, size=(2, 600))
    graph = cda.discover(pd.DataFrame({"x": 2.0 * (y ^ site) + rng.normal(size=600)}), y, site)
    assert (graph.links(), graph.changing) == ({("x", "y")}, ("x",))


def test_label_shift_is_told_from_a_change_in_the_features():
    rng = np.random.default_rng(0)
    site = rng.integers(2, size=800)
    y = rng.random(800) < 0.2 + 0.6 * site
    assert cda.discover(pd.DataFrame({"x": 2 * y + rng.normal(size=800)}), y, site).changing == ("y",)


def test_copies_sums_and_constants_are_named_and_cost_no_edge(data):
    X = data.X.assign(twin=data.X.fever * 1.8 + 32, total=data.X.marker + data.X.age, same=1)
    graph, plain = cda.discover(X, data.y, data.domain), cda.discover(data.X, data.y, data.domain)
    assert set(graph.directed_edges) - set(plain.directed_edges) == {
        ("fever", "twin"),
        ("marker", "total"),
        ("age", "total"),
    }
    assert set(plain.directed_edges) <= set(graph.directed_edges)
    assert all(any(f"'{name}'" in note for note in graph.notes) for name in ("twin", "total", "same"))


@pytest.mark.parametrize(
    ("added", "words"),
    [
        (lambda X, site: np.exp(-X.fever), "follows exactly from 'fever'"),
        (lambda X, site: X.smoker.map({True: "no", False: "yes"}), "follows exactly from 'smoker'"),
        (
            lambda X, site: (3 * X.age + X.marker / 0.7).round(1).mask(X.index % 9 == 0),
            "exactly from 'marker' and 'age'",
        ),
        (lambda X, site: 1.1 * X.age + np.cos(X.index) / 2, "nearly follows from 'age'"),
        (lambda X, site: site.map({"north": 1.5, "south": 4.0, "west": 9.0}), "one value in each domain"),
    ],
)
def test_a_disguised_copy_is_named(data, added, words):
    X = data.X.assign(zz=added(data.X, data.domain))
    graph = cda.discover(X, data.y, data.domain, max_depth=1)
    assert any(words.replace("'fever'", "'zz'") in note or words in note for note in graph.notes)


def test_gaps_that_differ_by_domain_are_no_change(data):
    lost = np.random.default_rng(0).random(len(data.X)) < np.where(data.domain == "north", 0.4, 0.02)
    graph = cda.discover(data.X.assign(oxygen=data.X.oxygen.mask(lost)), data.y, data.domain)
    assert graph.changing == ("fever", "marker") and "oxygen" in graph.children("disease")
    assert any("gaps in 'oxygen'" in note for note in graph.notes)


def test_a_table_with_nothing_to_search_gives_a_graph_without_edges():
    graph = cda.discover(pd.DataFrame({"same": [1] * 60}), domain=[0, 1] * 30, bootstrap=2)
    assert (graph.nodes, graph.changing) == (("same",), ()) and "constant" in graph.explain("same")


def test_the_limits_of_the_data_are_stated(data):
    few = data.X.index[:255]
    assert "'south' has only 5 rows" in cda.discover(data.X.loc[few], data.y[few], data.domain[few]).notes[0]
    one = cda.discover(data.X, data.y.where(data.domain == "north"), data.domain)
    assert one.changing is None and "Only one domain has labels" in one.notes[0]
    assert "determines the label" in cda.discover(data.X, data.domain.rename("y"), data.domain).notes[0]


def test_progress_rises_to_its_total_and_can_stop_the_search(data):
    steps = []
    cda.discover(data.X, data.y, data.domain, progress=steps.append)
    assert [step.done for step in steps] == sorted(step.done for step in steps)
    assert steps[-1].done == steps[-1].total and len(steps) > 5
    with pytest.raises(cda.Stopped):
        cda.discover(data.X, data.y, data.domain, progress=lambda step: False)


@pytest.mark.parametrize(
    "setting",
    [
        {"test": "t"},
        {"domain_kind": "time"},
        {"bootstrap": -1},
        {"knowledge": []},
        {"alpha": 5},
        {"max_depth": -1},
        {"random_state": "x"},
        {"task": "guess"},
    ],
)
def test_a_bad_setting_is_named(data, setting):
    with pytest.raises(cda.InputError, match=next(iter(setting))):
        cda.discover(data.X, data.y, **setting)
