"""The scoring of `benchmarks/shifts.py`, on planted values."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.shift_suite import Shift, Store, Suite, is_harmed, load, ratio, score
from benchmarks.shifts import stated_prior


def wrong(count, rows=100):
    """The losses of one seed that gets the first rows wrong."""
    return (np.arange(rows) < count)[None].astype(float)


def task_of(kind, source_labels, target_labels):
    labels = [*source_labels, *target_labels]
    domain = ["a"] * len(source_labels) + ["b"] * len(target_labels)
    return Shift.of("set", kind, ["a"], "b", pd.DataFrame({"x": range(len(labels)), "label": labels, "domain": domain}))


def test_a_ratio_compares_floored_error_rates_or_rmses_and_is_geometric_over_seeds():
    assert ratio(wrong(2), wrong(0), classifies=True) == pytest.approx(2)
    assert ratio(np.full((1, 5), 9.0), np.full((1, 5), 4.0), classifies=False) == pytest.approx(1.5)
    assert ratio(np.array([[16.0], [1.0]]), np.ones((2, 1)), classifies=False) == pytest.approx(2)


def test_each_set_weighs_the_same_in_the_score():
    assert score(pd.DataFrame({"set": ["a", "a", "a", "b"], "ratio": [2, 4, 8, 0.25]})) == pytest.approx(1)


def test_harm_must_be_both_large_and_beyond_chance():
    assert is_harmed(wrong(20), wrong(10), classifies=True)
    assert not is_harmed(wrong(12), wrong(10), classifies=True)  # a ratio of 1.17, from two rows
    assert not is_harmed(wrong(420, 1000), wrong(400, 1000), classifies=True)  # certain, but a ratio of 1.05
    assert not is_harmed(wrong(20)[:, ::-1], wrong(10), classifies=True)  # other rows, so the pairs differ widely


def test_a_rough_prior_is_off_by_the_stated_amount_and_stays_a_distribution():
    classes = task_of("classification", ["no", "yes"], ["no"] + ["yes"] * 19)
    assert stated_prior(classes, 0) == pytest.approx({"no": 0.05, "yes": 0.95})
    assert stated_prior(classes, -1) == pytest.approx({"no": 0.15, "yes": 0.85})
    assert stated_prior(classes, 1) == pytest.approx({"no": 0, "yes": 1})
    numbers = task_of("regression", [-4, 0, 4], [9, 11])
    assert [stated_prior(numbers, direction) for direction in (-1, 0, 1)] == [9, 10, 11]


def test_a_run_hides_the_targets_labels_uses_no_other_domain_and_resumes(tmp_path):
    x = np.random.default_rng(0).normal(size=90)
    pd.DataFrame({"x": x, "label": 2 * x, "domain": np.repeat([1, 2, 3], 30)}).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "tasks.csv").write_text("set,task,sources,target\nt,regression,1,3\n")
    store, calls = Store(tmp_path / "results"), []

    def far_off(task, seed):
        assert task.y.isna().tolist() == [False] * 30 + [True] * 30
        calls.append(seed)
        return {"losses": task.losses(np.full(30, 50.0))}

    Suite(load(tmp_path), 1, store).run("far off", far_off)
    suite = Suite(load(tmp_path), 2, store)
    scored = suite.scored(suite.run("far off", far_off)).loc["t: 1 → 3"]
    assert calls == [0, 1] and scored.ratio > 10 and scored.harmed and scored.harms == [True, True]
    store.drop("far off")
    suite.run("far off", far_off)
    assert calls == [0, 1, 0, 1]
