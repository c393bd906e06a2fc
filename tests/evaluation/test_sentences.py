"""Each sentence that states a result agrees with the figures beside it."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.evaluation.comparison.ranks import rank_test
from causalda_core.evaluation.metrics import ABSOLUTE_ERROR, percent, written
from causalda_core.evaluation.scores import SOURCE_ONLY, TargetScore, score_against
from causalda_core.inspection.attribution import Changes
from causalda_core.plots import results

pytestmark = pytest.mark.xdist_group("fitted models")
EVEN = pd.Series(["a", "b"] * 50)


def wrong_in(count, truth=EVEN):
    return np.where(np.arange(len(truth)) < count, truth.map({"a": "b", "b": "a"}), truth)


def sites(shares, rows=400, gap=3.0, shift=0.0):
    """A marker that tells the label, in sites with these shares of ill cases. The last site reads it higher."""
    rng, names = np.random.default_rng(0), list("pqr")[: len(shares)]
    ill = np.concatenate([rng.permutation(rows) < round(share * rows) for share in shares])
    site = np.repeat(names, rows)
    marker = gap * ill + shift * (site == names[-1]) + rng.normal(size=len(ill))
    X = pd.DataFrame({"marker": marker, "height": rng.normal(size=len(ill))})
    return X, pd.Series(np.where(ill, "ill", "well")), site


def fit(X, y, site):
    return cda.GDAN(steps=60, preset="quick", random_state=0).fit(X, y, site)


def quick_trust(model, X, y, site):
    return cda.check_trust(model, X, y, site, seeds=0, leave_out=False)[site[-1]]


@pytest.mark.parametrize(
    ("own", "unadapted", "baseline", "adapting", "outcome", "words"),
    [
        (
            30,
            30,
            5,
            "unchanged",
            "worse",
            "Adapting changed no prediction, so this is the source-only score: accuracy 70",
        ),
        (5, 5, 30, "unchanged", "better", "That is better than the best ordinary model (trees), which has 70.0%."),
        (20, 40, 5, "better", "worse", "Adapting helped: accuracy 80.0%, against 60.0% for the same model"),
        (20, 5, 40, "worse", "better", "Adapting did harm: accuracy 80.0%, against 95.0% for the same model"),
    ],
)
def test_what_adapting_did_is_told_apart_from_the_baseline(own, unadapted, baseline, adapting, outcome, words):
    guesses = {"GDAN": wrong_in(own), SOURCE_ONLY: wrong_in(unadapted), "Trees": wrong_in(baseline)}
    found = score_against(EVEN, guesses, True)
    assert (found.adapting, found.outcome, found.best_baseline) == (adapting, outcome, "Trees")
    assert words in found.verdict() and ("did harm" in found.verdict()) == (adapting == "worse")
    assert results.scores(found).data[0].y[0] == ("GDAN" if adapting == "unchanged" else "GDAN, adapted")
    assert TargetScore.from_dict(asdict(found), "q", []) == found


def test_an_old_run_in_which_nothing_was_adapted_does_not_blame_adapting():
    scores = {"GDAN": {"Accuracy": 0.7}, "Extra trees": {"Accuracy": 0.9}}
    stored = {"rows": 200, "scores": scores, "best_baseline": "Extra trees", "outcome": "worse"}
    notes = ["'q' looks like the sources, so its prediction is the source-only one."]
    assert TargetScore.from_dict(stored, "q", notes).verdict().startswith("Adapting changed no prediction")
    assert TargetScore.from_dict(stored, "r", notes).verdict().startswith("Adapting did harm")


def test_with_a_rare_class_balanced_accuracy_picks_the_baseline_and_the_outcome():
    truth = pd.Series(["b"] * 10 + ["a"] * 1990)
    always, finder = np.full(2000, "a"), np.where(np.arange(2000) < 100, "b", "a")
    found = score_against(truth, {"GDAN": always, "Constant": always, "Finder": finder}, True)
    assert (found.metric, found.best_baseline, found.outcome) == ("Balanced accuracy", "Finder", "worse")
    assert found.scores["GDAN"] == {"Balanced accuracy": 0.5, "Accuracy": 0.995} and found.warns
    assert "balanced accuracy 50.0%" in found.verdict() and "always gives one class" in found.verdict()
    assert results.scores(found).layout.xaxis.title.text == "Balanced accuracy (higher is better)"
    good = score_against(truth, {"GDAN": truth.to_numpy(), "Constant": always}, True)
    assert good.outcome == "better" and not good.warns


def test_accuracy_leads_unless_it_flatters():
    truth = pd.Series(["b"] * 20 + ["a"] * 80)
    fair, always = wrong_in(5, truth), np.full(100, "a")
    assert score_against(truth, {"GDAN": fair, "Other": always}, True).metric == "Accuracy"
    assert score_against(truth, {"GDAN": always, "Other": fair}, True).metric == "Balanced accuracy"


def test_a_lucky_case_a_single_row_and_a_single_class_prove_nothing():
    truth = pd.Series(["b"] + ["a"] * 199)
    assert score_against(truth, {"GDAN": truth.to_numpy(), "Other": np.full(200, "a")}, True).outcome == "level"
    for rows in (1, 2):
        assert (
            score_against(EVEN[:rows], {"GDAN": wrong_in(0)[:rows], "B": wrong_in(9)[:rows]}, True).outcome == "level"
        )
    single = score_against(truth[1:], {"GDAN": np.full(199, "a"), "Other": np.full(199, "b")}, True)
    assert single.warns and "says nothing of the other classes" in single.verdict()


def test_figures_that_are_said_to_differ_look_different():
    truth = pd.Series(np.zeros(100))
    found = score_against(truth, {"GDAN": np.full(100, 2.5001), "Other": np.full(100, 2.5004)}, False)
    assert found.outcome == "better" and (found.shown("GDAN"), found.shown("Other")) == ("2.5001", "2.5004")
    assert score_against(truth, {"GDAN": np.ones(100), "Other": np.ones(100) + 1e-12}, False).outcome == "level"
    assert [written(value, ABSOLUTE_ERROR) for value in (999.7, 0.01234, 4407.2)] == ["1,000", "0.0123", "4,407"]
    assert [percent(share) for share in (0, 0.003, 0.5, 0.996, 1)] == ["0%", "0.3%", "50%", "99.6%", "100%"]


def test_the_score_is_that_of_the_predictions_whatever_the_spelling_of_the_labels():
    X, truth, site = sites([0.5, 0.5], rows=200)
    X.iloc[-7:] = np.nan
    y = truth.mask(site == "q")
    model = fit(X, y, site)
    found, rows = cda.score_targets(model, X, y, site, truth)["q"], X.index[200:-7]
    assert found.rows == 193 and "leaves out 7 rows without a prediction" in found.verdict()
    for method, adapted in (("GDAN", True), (SOURCE_ONLY, False)):
        right = model.predict(X.loc[rows], adapted=adapted) == truth[rows]
        assert found.scores[method]["Accuracy"] == pytest.approx(right.mean())
    assert cda.score_targets(model, X, y, site, truth.str.upper() + " ")["q"] == found
    named = [part.set_axis(X.index + 1000) for part in (X, y, pd.Series(site), truth)]
    assert cda.score_targets(model, *named[:3], named[3].sample(frac=1, random_state=0))["q"] == found
    with pytest.raises(cda.InputError, match="truth has another index"):
        cda.score_targets(model, X, y, site, named[3])
    with pytest.raises(cda.InputError, match="y has another index"):
        cda.check_trust(model, X, named[1], site)
    with pytest.raises(cda.InputError, match="domain has another index"):
        cda.compare(X, truth, named[2])
    odd = cda.score_targets(model, X, y, site, truth.mask(truth.index == 200, "dead"))["q"]
    assert "Training never saw 'dead', so every method is wrong on 1 row." in odd.verdict()


def test_a_wild_held_out_number_stays_in_the_score_and_is_named():
    X, _, site = sites([0.5, 0.5], rows=150)
    truth = X.marker + np.random.default_rng(1).normal(size=300) / 4
    y = truth.mask(site == "q").rename("dose")
    model = fit(X, y, site)
    assert not cda.score_targets(model, X, y, site, truth)["q"].warnings
    truth = truth.mask(truth.index == 200, -9999).rename("dose")
    (note,) = cda.compare(X, truth, site, methods="linear", seeds=1).notes
    assert "In 'q'" in note and "'-9999'" in note
    truth = truth.astype(object).mask(truth.index == 201, "lost")
    found = cda.score_targets(model, X, y, site, truth)["q"]
    assert found.rows == 149 and found.scores["GDAN"][ABSOLUTE_ERROR] > 9999 / 149
    assert "'-9999'" in found.verdict() and "1 row whose label is no number" in found.verdict()


@pytest.mark.slow
def test_one_case_in_200_does_not_read_as_a_success():
    X, truth, site = sites([0.005] * 3, rows=600, gap=0.5)
    y = truth.mask(site == "r")
    model = fit(X, y, site)
    found = cda.score_targets(model, X, y, site, truth)["r"]
    assert found.metric == "Balanced accuracy" and found.warns and "gives one class" in found.verdict()
    trust = cda.check_trust(model, X, y, site, seeds=0)["r"]
    assert trust.warns and "nearly always gives one class" in trust.summary
    assert [score.metric for score in trust.left_out.values()] == ["Balanced accuracy"] * 2
    changes = cda.what_changed(model, "p", rounds=2)
    assert changes.metric == cda.stress_test(model, "p").metric == "Balanced accuracy" and changes.before < 0.7


def test_a_comparison_with_a_rare_class_is_scored_by_balanced_accuracy():
    X, y, site = sites([0.01, 0.01], gap=0.0)
    found = cda.compare(X, y, site, methods=["linear"], seeds=1)
    assert found.metric == "Balanced accuracy, %" and found.means.Mean.tolist() == [50]
    assert "'p' and 'q'" in found.notes[0]


def test_a_comparison_reads_a_domains_own_spelling_of_the_classes():
    X, y, site = sites([0.5, 0.5], rows=100)
    found = cda.compare(X, y.where(site == "p", y.str.upper()), site, methods=["linear"], seeds=1)
    assert found.metric == "Accuracy, %" and not found.notes and found.means.Mean.iloc[0] > 85


@pytest.mark.parametrize("shares", [(0.5, 0.85), (0.5, 0.97), (0.3, 0.6)])
@pytest.mark.slow
def test_a_predictor_holds_in_its_own_domain_when_the_classes_mix_moves(shares):
    X, y, site = sites(shares, gap=2.5, shift=0.3)
    found = cda.stress_test(fit(X, y, site), "p", "q")
    assert all(span[0] <= 0 and span[1] >= 1 for span in found.holds.values()), str(found)
    assert found.metric == ("Balanced accuracy" if max(shares) > 0.75 else "Accuracy")
    assert found.lead_kept.source[0] == found.lead_kept.adapted[1] == 1


def test_a_predictor_holds_in_its_own_domain_when_a_numbers_spread_moves():
    rng, site = np.random.default_rng(0), np.repeat(["p", "q"], 400)
    y = pd.Series(rng.normal(size=800) * np.where(site == "p", 1, 5))
    X = pd.DataFrame({"marker": y + rng.normal(size=800) / 2, "height": rng.normal(size=800)})
    holds = cda.stress_test(fit(X, y, site), "p", "q").holds
    assert holds["source"][0] <= 0 <= holds["source"][1] and holds["adapted"][0] <= 1 <= holds["adapted"][1]


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("marker", np.nan, "'marker' is empty in 90% of the rows"),
        ("marker", 1.5, "'marker' has one and the same value in 90% of the rows"),
        ("height", np.nan, None),
    ],
)
@pytest.mark.slow
def test_a_target_that_has_lost_its_telling_column_is_not_sound(column, value, words):
    X, y, site = sites([0.5, 0.5], rows=150)
    X.loc[165:, column], y = value, y.mask(site == "q")
    trust = quick_trust(fit(X, y, site), X, y, site)
    assert ("lacks columns that tell the label" in trust.summary) == bool(words)
    assert not words or any(words in check.finding for check in trust.checks)


def test_a_telling_column_with_new_categories_is_lost_too():
    X, y, site = sites([0.5, 0.5], rows=150)
    X["marker"] = np.where(site == "p", np.where(X.marker > 1.5, "high", "low"), np.where(X.marker > 1.5, "H", "L"))
    y = y.mask(site == "q")
    trust = quick_trust(fit(X, y, site), X, y, site)
    assert "lacks columns that tell the label" in trust.summary
    assert any("that the sources never have in 100% of the rows" in check.finding for check in trust.checks)


def test_what_changed_neither_denies_a_large_shift_nor_reports_harm_that_is_none():
    def said(shift, low, distance, loss=-0.0001):
        table = pd.DataFrame({"shift": [shift], "shift_low": [low], "loss": [loss]}, ["fever"])
        return str(Changes("p", "q", table, distance, "Accuracy", 0.9, 0.9 - loss))

    assert "with all of the shift" in said(1.04, 0.9, 0.5) and "no change does much harm" in said(1.04, 0.9, 0.5)
    assert "'fever' does most harm" in said(1.04, 0.9, 0.5, 0.3) and "%" not in said(1.04, 0.9, 0.5, 0.3)
    assert "chance" in said(0.5, -0.1, 0.05) and "chance" not in said(0.5, -0.1, 0.5)


def test_tied_methods_share_the_first_rank():
    assert "a and b share the first rank" in str(rank_test(pd.DataFrame(np.tile([[1], [1], [2]], 10), list("abc"))))
