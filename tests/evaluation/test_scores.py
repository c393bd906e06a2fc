import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.data.audit.summary import most_shifted
from causalda_core.evaluation import BASELINES
from causalda_core.evaluation.baselines import source_only
from causalda_core.evaluation.score_targets import baselines_ahead, evaluate
from causalda_core.evaluation.scores import score_against
from causalda_core.inspection import interpolation

pytestmark = pytest.mark.xdist_group("fitted models")


@pytest.mark.parametrize(("wrong", "outcome"), [(0, "better"), (19, "level"), (45, "worse")])
def test_the_verdict_is_against_the_best_baseline_and_owns_up_to_losses(wrong, outcome):
    def guesses(errors):
        return np.array(["b"] * errors + ["a"] * (100 - errors))

    found = score_against(
        pd.Series(["a"] * 100), {"Ours": guesses(wrong), "Weak": guesses(60), "Strong": guesses(20)}, True
    )
    assert (found.outcome, found.best_baseline) == (outcome, "Strong")
    assert f"{100 - wrong}.0%, against 80.0%" in found.verdict()


def test_regression_is_scored_by_its_errors():
    found = score_against(pd.Series([0.0, 0.0]), {"Ours": np.array([1.0, -7.0]), "Other": np.array([9.0, 9.0])}, False)
    assert found.scores["Ours"] == {"Mean absolute error": 4.0, "Root mean squared error": 5.0}


def test_baselines_learn_the_sources_and_ignore_unlabelled_rows(data):
    known = data.y.notna()
    with_target, without = (
        source_only(data.X, data.y, data.X[known]),
        source_only(data.X[known], data.y[known], data.X[known]),
    )
    for name, predicted in with_target.items():
        assert predicted.tolist() == without[name].tolist() and (predicted == data.y[known]).mean() > 0.85


def test_the_evaluation_scores_each_target_on_its_held_out_labels(cgdan, data):
    (target, found), west = *evaluate(cgdan, data).items(), data.domain == "west"
    assert (target, found.rows, found.outcome) == ("west", 250, "better")
    assert found.scores["C-GDAN"]["Accuracy"] == pytest.approx(
        (cgdan.predict(data.X[west]) == data.held_out[west]).mean()
    )


def test_positions_run_from_one_domain_to_the_other(cgdan):
    mixed = cgdan.mix("north", {"marker": "west"})
    assert mixed.to_dict() == pytest.approx(
        {
            "theta[fever]": cgdan.theta_.loc["north", "theta[fever]"],
            "theta[marker]": cgdan.theta_.loc["west", "theta[marker]"],
        }
    )
    assert interpolation.domain_positions(cgdan, "north", "west") == pytest.approx(
        {"north": 0, "south": 0.8 / 2.2, "west": 1}, abs=0.12
    )


def test_the_drifting_columns_rank_first(data):
    assert set(most_shifted(data.X, data.domain)[:3]) == {"fever", "marker", "heart_rate"}


def test_a_column_that_only_the_target_has_does_not_trouble_the_baselines(data):
    X = data.X.assign(ward=np.where(data.y.isna(), "east wing", None))
    with_it, without = source_only(X, data.y, X[-50:]), source_only(data.X, data.y, data.X[-50:])
    assert all(with_it[name].tolist() == without[name].tolist() for name in without)


def test_an_array_goes_with_shuffled_series_wherever_fit_takes_them(data, gdan):
    order = np.random.default_rng(0).permutation(len(data.X))
    X, y, domain, truth = (part.iloc[order] for part in (data.X, data.y, data.domain, data.all_labels))
    assert (gdan.predict(X.to_numpy(), domain) == gdan.predict(X, domain)).all()
    scores = cda.score_targets(gdan, X, y, domain, truth)["west"]
    assert scores.outcome == "better" and scores.rows == 250
    assert cda.score_targets(gdan, X.to_numpy(), y, domain, truth)["west"] == scores


def test_every_run_and_a_comparison_have_the_same_baselines(data):
    for_gdan, for_cae = baselines_ahead("gdan", data), baselines_ahead("cae", data)
    compared = cda.compare(data.X, data.all_labels, data.domain, methods=list(BASELINES), seeds=1).means
    assert list(for_gdan) == list(for_cae) == list(compared.index)
    for title, predicted in for_gdan.items():
        assert predicted.tolist() == for_cae[title].tolist()
        assert 100 * (predicted == data.held_out.dropna()).mean() == pytest.approx(compared.at[title, "others → west"])


def test_baselines_answer_a_negative_value_in_columns_that_looked_like_counts():
    rng, y = np.random.default_rng(0), pd.Series(np.arange(100) % 2)
    X = pd.DataFrame(rng.poisson(0.3, (100, 40))).add_prefix("word ").assign(telling=2 * y)
    assert (source_only(X, y, X.assign(**{"word 0": -1}))["Extra trees"] == y).mean() > 0.9


@pytest.mark.parametrize(("labels", "expected"), [(["a", "b", "b"], "b"), ([0.5, 1.5, 4.0], 2.0)])
def test_baselines_guess_a_constant_if_no_column_varies_in_the_sources(labels, expected):
    X = pd.DataFrame({"dose": np.ones(30)})
    predictions = source_only(X, pd.Series(labels * 10), X[:2] + 1)
    assert [predicted.tolist() for predicted in predictions.values()] == [[expected] * 2] * 3
