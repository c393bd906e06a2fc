import io
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from scipy.linalg import fractional_matrix_power

import causalda_core as cda
from causalda_core.evaluation.comparison import feature_selection, methods, runners, trials
from causalda_core.evaluation.comparison.catalogue import METHODS
from causalda_core.evaluation.comparison.ranks import critical_difference, rank_test
from causalda_core.evaluation.comparison.results import Results
from causalda_core.evaluation.comparison.typesetting import typeset
from causalda_core.plots import comparison as plots

CHEAP = {"methods": ["linear", "trees", "coral"], "seeds": 2}


@pytest.fixture(scope="module")
def shifted():
    """The signal is read 3 too high in the last domain, which only a method that sees its rows can undo."""
    rng = np.random.default_rng(0)
    y, domain = rng.integers(2, size=240), np.repeat(["a", "b", "c"], 80)
    X = pd.DataFrame(rng.normal(size=(240, 3)), columns=["signal", "u", "v"])
    return X.assign(signal=X.signal / 2 + 2 * y + 3 * (domain == "c")), pd.Series(y).map({0: "no", 1: "yes"}), domain


@pytest.fixture(scope="module")
def results(shifted):
    return cda.compare(*shifted, **CHEAP)


@pytest.mark.slow
def test_every_method_runs_and_only_those_that_see_the_target_undo_its_shift(shifted):
    data, scores = trials.LabelledDomains.of(*shifted, "auto"), {}
    for name, method in METHODS.items():
        settings = {"cae": ":rounds=2", "gdan": ":steps=120", "cgdan": ":steps=120"}.get(name, "")
        if method.installed:
            outcome = trials.run_trial(data, trials.Trial(name + settings, ("a", "b"), "c", 0))
            assert outcome.error is None
            scores[name] = outcome.score
    assert all(score < 70 for name, score in scores.items() if METHODS[name].sees == "sources only")
    assert all(scores.get(name, 100) > 85 for name in ("gdan", "cgdan", "coral", "skada-linear-ot", "ceiling")), scores


def test_no_method_but_the_ceiling_gains_from_the_targets_labels(shifted):
    X, y, domain = (part[:160] for part in shifted)
    swapped = y.where(domain == "a", y.map({"no": "yes", "yes": "no"}))
    means = cda.compare(X, swapped, domain, methods=["mrmr", "coral", "ceiling"], tasks="pairs", seeds=1).means
    assert list(means) == ["a → b", "b → a", "Mean"] and (means.Mean[:2] < 15).all() and means.Mean["Ceiling"] > 85


def test_the_table_confusion_and_calibration_agree_with_the_runs(results):
    own = results.runs.query("method == 'Extra trees' and task == 'others → a'").score
    assert results.table().loc["Extra trees", "others → a"] == f"{own.mean():.1f} ± {own.std():.1f}"
    counts, curve = results.confusion("Extra trees", "others → a"), results.calibration("Extra trees", "others → a")
    assert 100 * np.trace(counts) / 160 == pytest.approx(own.mean())
    assert 100 * curve.rows @ curve.observed / 160 == pytest.approx(own.mean()) and curve.claimed.min() >= 0.5
    assert results.table().Saw.tolist() == ["sources only", "sources only", "target rows"]
    assert results.confusion("Linear model", "others → c").loc["no", "yes"] > 60


def test_a_number_is_scored_by_its_error_and_an_unlabelled_domain_is_no_task(shifted):
    X, _, domain = shifted
    y = (2 * X.u + (domain == "b")).mask(domain == "c").rename("dose")
    found = cda.compare(X, y, domain, methods=["linear", "ceiling"], seeds=1)
    assert found.means.Mean.tolist() == pytest.approx([1, 0], abs=0.1) and found.means.shape == (2, 3)
    residuals = found.residuals("Linear model", "a → b")
    assert (residuals.true - residuals.predicted).mean() == pytest.approx(1, abs=0.1)


def test_a_stopped_comparison_goes_on_where_it_was(shifted, results, tmp_path, monkeypatch):
    assert cda.compare(*shifted, **CHEAP, folder=tmp_path, progress=lambda step: step.done < 7).unfinished == 11
    next(tmp_path.iterdir()).write_text("{")
    ran = []
    monkeypatch.setattr(runners, "run_trial", lambda *given: ran.append(given[1]) or trials.run_trial(*given))
    assert cda.compare(*shifted, **CHEAP, folder=tmp_path).outcomes == results.outcomes and len(ran) == 12
    cda.compare(shifted[0] + 1, *shifted[1:], methods="linear", seeds=1, folder=tmp_path)
    assert len(ran) == 15


def test_a_failed_trial_is_reported_and_the_rest_go_on(shifted):
    X, y, domain = shifted
    found = cda.compare(X, y.mask(domain == "a", "no"), domain, methods=["mrmr"], tasks="pairs", seeds=1)
    assert found.runs.score.notna().sum() == 4 and found.table().Mean.tolist() == ["–"]
    assert len(found.failures) == 1 and "a → b, a → c: The label 'y' has only one class" in found.failures[0]


@pytest.mark.slow
def test_a_process_that_dies_fails_only_its_own_trial(shifted, monkeypatch):
    def run(data, trial):
        if trial.target == "b":
            os.kill(os.getpid(), signal.SIGKILL)
        return trials.TrialResult(trial, 50.0)

    monkeypatch.setattr(runners, "run_trial", run)
    found = cda.compare(*shifted, methods="linear", seeds=1, n_jobs=2)
    assert found.runs.score.fillna(0).tolist() == [50, 0, 50] and "others → b: Its process died" in found.failures[0]


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_table(shifted, results, tmp_path):
    distributed = pytest.importorskip("distributed")
    file, local = tmp_path / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]

    def dask(*words):
        command = [sys.executable, "-m", "dask", *words, *local, "--dashboard-address", "127.0.0.1:0"]
        process = stack.enter_context(subprocess.Popen([*command, "--scheduler-file", file], cwd=tmp_path))
        stack.callback(process.kill)
        return process

    def kill_midway(step):
        if step.done >= 3 and not killed:
            killed.append(step.done)
            workers[0].kill()

    with ExitStack() as stack:
        dask("scheduler", "--port", "0")
        workers, killed = [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)], []
        with distributed.Client(scheduler_file=str(file), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        found = cda.compare(*shifted, **CHEAP, scheduler=json.loads(file.read_text())["address"], progress=kill_midway)
    assert killed[0] < 18 and found.table().equals(results.table())


def test_exports_keep_numbers_and_users_names(results, tmp_path):
    name = "=a|b_50%&<i>"
    outcomes = [trials.TrialResult(trials.Trial("linear", (name,), "c", seed), 70.0 + seed) for seed in range(3)]
    odd = Results("classification", outcomes)
    rows = pd.read_csv(io.BytesIO(typeset(odd, "t.csv")))
    assert rows.iloc[0].tolist() == ["Linear model", "sources only", f"'{name} → c", 71, 1, "Accuracy, %"]
    assert r"| =a\|b\_50%\&\<i\> → c |" in typeset(odd, "t.md").decode()
    latex = typeset(odd, "t.tex").decode("ascii")
    assert r"=a\textbar{}b\_50\%\&\textless{}i" in latex and r"& 71.0 $\pm$ 1.0 \\" in latex
    results.store(tmp_path / "kept.json")
    assert Results.stored(tmp_path / "kept.json").outcomes == results.outcomes


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"methods": ["svm"]}, "must be one of 'cae'"),
        ({"methods": ["cae:codes=3"]}, "A setting of cae"),
        ({"methods": ["cae:n_codes=0"]}, "n_codes must be"),
        ({"scheduler": "nonsense://x"}, "No Dask scheduler answers"),
        ({"methods": []}, "at least one method"),
        ({"tasks": "all"}, "'leave-one-out' and 'pairs'"),
        ({"domain": ["a"] * 240}, "labels in two domains"),
    ],
)
def test_a_bad_request_is_refused_before_any_run(shifted, options, words):
    with pytest.raises(cda.InputError, match=words):
        cda.compare(**dict(zip(("X", "y", "domain"), shifted, strict=True)) | options)


def test_the_sensitivity_study_has_a_panel_for_each_setting(shifted):
    planned = cda.compare(*shifted, methods="sensitivity", seeds=1, progress=lambda step: False)
    titles = [axis.title.text for axis in plots.sensitivity(planned).select_xaxes()]
    assert titles == ["λ1 (structure)", "λ2 (label)", "λ3 (weight decay)", "codes", "layers"]


def test_the_ranks_of_demsars_example():
    """Table 6 of Demšar (2006), whose χ² of 9.28 is not corrected for ties."""
    ranks = [[4, 3, 2, 1], [1, 2, 3, 4], [4, 1, 2, 3], [4, 1, 3, 2], [4, 2, 3, 1], [1, 2.5, 4, 2.5], [3, 2, 4, 1]]
    ranks += [[2.5, 2.5, 4, 1], [4, 3, 2, 1], [2.5] * 4, [4, 2.5, 1, 2.5], [3, 2, 4, 1], [4, 1, 2, 3], [3, 1, 4, 2]]
    found = rank_test(pd.DataFrame(ranks, columns=["C4.5", "m", "cf", "m+cf"]).T)
    assert found.mean_ranks.round(3).to_dict() == {"m+cf": 1.964, "m": 2.0, "cf": 2.893, "C4.5": 3.143}
    ties = 1 - (3 * 6 + 60) / (14 * 4 * 15)
    assert (found.statistic * ties, found.critical_difference) == pytest.approx((9.28, 1.25), abs=0.005)
    assert found.groups == [["m+cf", "m", "cf", "C4.5"]]
    assert critical_difference(12, 12) == pytest.approx(4.81, abs=0.005)  # the CAE paper's


def test_groups_join_only_what_cannot_be_told_apart():
    found = rank_test(pd.DataFrame(np.tile([[1], [2], [3], [4]], 10), list("abcd")))
    assert found.groups == [["a", "b"], ["b", "c"], ["c", "d"]] and "a ranks first" in str(found)


@given(st.integers(0, 10**6), st.integers(3, 6), st.integers(2, 9))
def test_friedmans_test_is_scipys(seed, count, tasks):
    losses = np.random.default_rng(seed).integers(4, size=(count, tasks))
    assume(np.ptp(losses, axis=0).any())
    found = rank_test(pd.DataFrame(losses))
    assert (found.statistic, found.p_value) == pytest.approx(tuple(stats.friedmanchisquare(*losses)))


def test_selection_finds_the_planted_columns():
    rng = np.random.default_rng(0)
    parent, spouse, noise = rng.normal(size=(3, 2000))
    label = parent + rng.normal(size=2000)
    child = label + spouse + rng.normal(size=2000)
    rows = np.c_[noise, parent, spouse, child, child + 0.1 * rng.normal(size=2000), np.ones(2000)]
    assert sorted(feature_selection.markov_blanket(rows, label[:, None])) == [1, 2, 3]
    assert sorted(feature_selection.mrmr(np.c_[parent, parent, spouse, noise], (parent + spouse / 2)[:, None])) == [
        0,
        2,
    ]


def test_coral_is_the_plain_formula():
    rng = np.random.default_rng(0)
    sides = [stats.zscore(rng.normal(size=(rows, 8)) @ rng.normal(size=(8, 8)), ddof=1) for rows in (6, 50)]
    source, target = (np.cov(side.T) + np.eye(8) for side in sides)
    plain = sides[0] @ fractional_matrix_power(source, -0.5) @ fractional_matrix_power(target, 0.5)
    np.testing.assert_allclose(methods.coral(*sides)[0], plain, atol=1e-8)
