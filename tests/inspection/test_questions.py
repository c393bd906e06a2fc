"""The questions, on the hospital study: fever and the marker change, and heart rate follows fever."""

import copy

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from benchmarks import scenarios
from causalda_core.evaluation.scores import TargetScore
from causalda_core.evaluation.trust import rules
from causalda_core.models.targets.fork import Fork

pytestmark = pytest.mark.xdist_group("fitted models")


def test_mixing_takes_each_module_from_its_own_domain(cgdan, data):
    made = cgdan.sample(3000, theta=cgdan.mix("north", {"fever": "west"}), random_state=0)[0]
    real = data.X.groupby(data.domain).mean()
    assert made.fever.mean() == pytest.approx(real.fever["west"], abs=0.15)
    assert made.marker.mean() == pytest.approx(real.marker["north"], abs=1.5)
    with pytest.raises(cda.InputError, match="'age' has no θ"):
        cgdan.mix("north", {"age": "west"})


def test_holding_a_variable_moves_its_effects_and_not_its_causes(cgdan):
    before, labels = cgdan.sample(3000, random_state=0)
    after, same = cgdan.sample(3000, do={"age": 80}, random_state=0)
    assert before.columns[(before != after).any()].tolist() == ["age", "marker", "blood_pressure"]
    assert (after.age == 80).all() and same.equals(labels)
    assert (after - before.astype(float)).blood_pressure.mean() == pytest.approx(0.7 * (80 - before.age.mean()), abs=3)
    hot, same = cgdan.sample(3000, do={"fever": 39.5, "smoker": True}, random_state=0)
    assert same.equals(labels) and hot.smoker.all() and hot.oxygen.mean() < before.oxygen.mean() - 0.9
    assert cgdan.sample(50, do={"disease": "ill"}, random_state=0)[0].equals(
        cgdan.sample(50, y="ill", random_state=0)[0]
    )


def test_gdan_owns_up_to_not_knowing_a_columns_effects(gdan):
    with pytest.warns(UserWarning, match="does not know what 'fever' causes"):
        gdan.sample(5, do={"fever": 39})


@pytest.mark.parametrize(
    ("do", "message"),
    [
        ({"pulse": 1}, "no column 'pulse'"),
        ({"fever": "high"}, "must hold numbers"),
        ({"fever": [1, 2]}, "one value"),
        ({"fever": None}, "one value"),
        ({"disease": "dead"}, "never 'dead'"),
        ("fever", "must map columns"),
    ],
)
def test_a_bad_intervention_names_its_cause(cgdan, do, message):
    with pytest.raises(cda.InputError, match=message):
        cgdan.sample(5, do=do)


@pytest.mark.slow
def test_the_one_changed_module_of_eight_is_ranked_first():
    task, graph, changed = scenarios.one_of_eight(seed=100)
    model = cda.CGDAN(graph, steps=150, random_state=0).fit(*task.fitted_on)
    table = cda.what_changed(model, "source", rounds=8).table
    assert table.index[0] == changed and table.shift_low.iloc[0] > table["shift"].iloc[1] and len(table) == 9


def test_the_parts_add_up_to_the_whole_and_repeat(gdan, data):
    found = cda.what_changed(gdan, "north", rounds=4)
    assert found.table["shift"].sum() == pytest.approx(1) and found.table.loss.sum() == pytest.approx(
        found.before - found.after
    )
    assert set(found.table.index[:3]) == {"fever", "marker", "heart_rate"}
    west = data.domain == "west"
    assert found.after == pytest.approx((gdan.predict(data.X[west], "north") == data.held_out[west]).mean(), abs=0.1)
    pd.testing.assert_frame_equal(cda.what_changed(gdan, "north", "west", rounds=4).table, found.table)


def test_each_predictor_holds_at_home_and_breaks_at_the_other_end(cgdan):
    found = cda.stress_test(cgdan, "north")
    assert found.scores.source[0] > 0.85 > 0.7 > found.scores.source[1] and found.scores.adapted[1] > 0.85
    assert found.holds["source"][0] < 0 < found.holds["source"][1] < 1
    assert 0 < found.holds["adapted"][0] < 1 < found.holds["adapted"][1] and "breaks" in str(found)


def test_a_domains_spot_on_the_map_is_its_theta(gdan):
    found = cda.map_domains(gdan)
    assert found.places.x.is_monotonic_increasing or found.places.x.is_monotonic_decreasing
    for name, (x, y) in found.places.iterrows():
        np.testing.assert_allclose(found.theta_at(x, y), gdan.theta_of(name), atol=1e-3)
        assert found.place_of(gdan.theta_of(name)) == pytest.approx([x, y])


def test_a_target_that_keeps_the_assumptions_passes_every_check(data, cgdan):
    model, steps = copy.copy(cgdan).set_params(steps=100), []  # the refits are short
    (trust,) = cda.check_trust(model, data.X, data.y, data.domain, seeds=1, progress=steps.append).values()
    assert trust.verdict == "sound" and trust.agreement > 0.9 and trust.outside > 1 and trust.changed > 0.15
    assert [check.state for check in trust.checks] == ["passed", "passed", "noted", "passed", "passed"]
    assert set(trust.left_out) == {"north", "south"} and steps[-1].done == steps[-1].total
    with pytest.raises(cda.Stopped):
        cda.check_trust(model, data.X, data.y, data.domain, progress=lambda step: False)


def test_a_hidden_cause_or_a_column_that_does_not_fit_brings_a_warning(gdan, data):
    def verdict(X):
        return cda.check_trust(gdan, X, data.y, data.domain, seeds=0, leave_out=False)["west"]

    west, rng = data.domain == "west", np.random.default_rng(0)
    assert not verdict(data.X).warns
    assert verdict(data.X.assign(oxygen=data.X.oxygen - 3 * west)).misfits == ["oxygen"]
    tied = data.X.copy()  # every column keeps its distribution, but three now move together
    order = rng.permutation(data.X.index[west])
    for name in ("age", "oxygen", "heart_rate"):
        tied.loc[order, name] = np.sort(data.X[name][west])
    found = verdict(tied)
    assert found.warns and not found.misfits and "do not look like" in found.summary


def test_harm_in_a_left_out_source_is_a_warning_and_advises_no_other_prediction():
    harm = {
        "a": TargetScore(200, {"Adapted": {"Accuracy": 0.6}, "Source only": {"Accuracy": 0.8}}, "Source only", "worse")
    }
    checks = [rules.check_range(0.0), rules.check_sources(harm, 0.0, 2, asked=True)]
    adapts, leaves = Fork(20, 29, 20, 1.0, "sources for", False, 6), Fork(20, 29, 29, 0.0, "sources against", False, 6)
    verdict, summary = rules.sum_up(checks, adapts, harm, 200)
    assert verdict == "doubtful" and "did not pay when a source played the target" in summary
    verdict, summary = rules.sum_up(checks, leaves, harm, 200)
    assert verdict == "against" and "leave the columns as they are" in summary and "prefer" not in summary


def test_without_a_shift_the_prediction_is_the_source_only_one():
    task = scenarios.unshifted("moons", seed=100)
    model = cda.GDAN(steps=60, random_state=0).fit(*task.fitted_on)
    assert model.reliance_["target"] == 0 and "looks like the sources" in " ".join(model.notes_)
    np.testing.assert_array_equal(model.predict_proba(task.X), model.predict_proba(task.X, adapted=False))
    assert task.score(model.predict(task.X)) > 90


@pytest.mark.parametrize(
    ("question", "arguments"), [("what_changed", 2), ("stress_test", 2), ("check_trust", 3), ("map_domains", 0)]
)
@pytest.mark.slow
def test_a_model_that_cannot_answer_a_question_is_refused_with_the_reason(question, arguments, data):
    ask, rest = getattr(cda, question), [None] * arguments
    with pytest.raises(cda.InputError, match="This GDAN is not fitted yet"):
        ask(cda.GDAN(), *rest)
    with pytest.raises(cda.InputError, match=f"{question} needs a GDAN or CGDAN"):
        ask(cda.CAE(rounds=1, random_state=0).fit(data.X, data.y), *rest)
