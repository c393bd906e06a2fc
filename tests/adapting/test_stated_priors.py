"""``target_prior``: how it is checked, and that the predictions, the samples and the model file follow it."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import causalda_core as cda
from causalda_core.data.encoding import Column
from causalda_core.models.tabular.adapting.target_predictor import _tempered
from causalda_core.models.tabular.prediction.parts import Levelled
from causalda_core.models.targets.fork import Fork
from causalda_core.models.targets.stated_prior import all_shares, checked_priors

CLASSES, NUMBER = Column("state", ("calm", "ill", "well")), Column("mpg", centre=20, scale=6)


def study():
    rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 200)
    ill = rng.random(400) < np.where(site == "new", 0.85, 0.5)
    X = pd.DataFrame({"fever": ill + rng.normal(size=400), "pulse": rng.normal(size=400)})
    return X, pd.Series(np.where(ill, "ill", "well")).mask(site == "new"), site


def quick():
    return cda.GDAN(steps=30, preset="quick", random_state=0)


def test_names_are_matched_as_people_write_them_and_the_rest_keeps_the_sources_proportions():
    checked = checked_priors({" West": {"ILL": 0.4}, "2": "Same", "east": None}, ["west", 2, "east"], CLASSES)
    assert checked == {"west": {"ill": 0.4}, 2: "same"}
    np.testing.assert_allclose(
        all_shares(checked["west"], CLASSES.categories, np.array([0.1, 0.7, 0.2])), [0.2, 0.4, 0.4]
    )


@pytest.mark.parametrize(
    ("prior", "label", "message"),
    [
        ("same", CLASSES, "must map each target"),
        ({"north": "same"}, CLASSES, "'north', which is not a target. The targets are 'west'"),
        ({"west": "same", "West": "same"}, CLASSES, "Two priors"),
        ({"west": 0.3}, CLASSES, "the classes' shares"),
        ({"west": {"dead": 0.3}}, CLASSES, "names 'dead'"),
        ({"west": {"ill": 30}}, CLASSES, "0.3 for 30%"),
        ({"west": {"ill": np.nan}}, CLASSES, "from 0 to 1"),
        ({"west": {"ill": 0.7, "well": 0.7}}, CLASSES, "add up to 140%"),
        ({"west": [0.2, 0.2, 0.2]}, CLASSES, "add up to 60%"),
        ({"west": {"ill": 0.3}}, NUMBER, "'same' or its mean"),
        ({"west": np.inf}, NUMBER, "'same' or its mean"),
        ({"west": 29_000}, NUMBER, "same units"),
    ],
)
def test_a_bad_prior_names_its_cause(prior, label, message):
    with pytest.raises(cda.InputError, match=message):
        checked_priors(prior, ["west"], label)


@pytest.mark.parametrize(("prior", "share"), [({"ill": 0.85}, 0.85), ({"well": 1}, 0), ("same", None)])
def test_predictions_samples_and_the_file_follow_stated_shares(prior, share, tmp_path):
    X, y, site = study()
    share = (y.dropna() == "ill").mean() if share is None else share
    quick().fit(X, y, site, target_prior={"new": prior}).save(tmp_path / "model.cda")
    model = cda.load(tmp_path / "model.cda")
    assert model.target_prior_ == {"new": prior} and model.forks_["new"].told
    assert model.label_prior_.loc["new", "ill"] == pytest.approx(share, abs=1e-6)
    assert model.predict_proba(X[site == "new"])[:, 0].mean() == pytest.approx(share, abs=0.046)
    assert (model.sample(2000, random_state=0)[1] == "ill").mean() == pytest.approx(share, abs=0.04)


def test_adapt_takes_a_prior_for_its_own_domain_only():
    X, y, site = study()
    model, rows = quick().fit(X, y, site), X[site == "new"]
    newer = model.adapt(rows, domain="third", target_prior={"third": {"ill": 0.2}})
    assert newer.predict_proba(rows, "third")[:, 0].mean() == pytest.approx(0.2, abs=0.046)
    assert list(newer.forks_) == ["new", "third"] and list(newer.target_prior_) == ["third"] and not model.target_prior_
    with pytest.raises(cda.InputError, match="'new', which is not a target"):
        model.adapt(rows, domain="third", target_prior={"new": "same"})


def test_a_mean_beyond_every_source_label_is_reached():
    X, y, site = study()
    model = quick().fit(X, X.fever.mask(y.isna()).rename("dose"), site, target_prior={"new": 9})
    assert model.predict(X[site == "new"]).mean() == pytest.approx(9, abs=0.01)


def test_a_checkpoint_under_another_prior_is_refused(tmp_path):
    quick().fit(*study(), checkpoint=tmp_path / "checkpoint")
    with pytest.raises(cda.InputError, match="other settings"):
        quick().fit(*study(), target_prior={"new": "same"}, checkpoint=tmp_path / "checkpoint")


@given(st.integers(0, 1000), st.lists(st.floats(0.05, 1), min_size=2, max_size=5))
def test_levelling_reaches_any_shares_and_keeps_the_order_of_two_classes_odds(seed, weights):
    answers = torch.randn(50, len(weights), generator=torch.Generator().manual_seed(seed)).double().softmax(1)
    wanted = torch.tensor(weights).double() / sum(weights)
    levelled = Levelled.to(wanted, lambda rows: rows, answers)(answers)
    torch.testing.assert_close(levelled.mean(0), wanted, atol=1e-4, rtol=0)
    assert torch.equal((levelled[:, 0] / levelled[:, 1]).argsort(), (answers[:, 0] / answers[:, 1]).argsort())


def test_the_fork_reads_as_two_figures_a_choice_and_a_way_to_settle_it():
    fork = Fork(20.04, 28.96, 28.96, 0.0, "cannot tell", False, 12.0)
    assert fork.readings == "If the instruments differ, the mean is 20. If the cases differ, it is 29."
    assert fork.disagrees and "leave the columns as they are" in fork.choice and "label a few rows" in fork.settlement
    shares = Fork(
        {"no": 0.5, "yes": 0.5}, {"no": 0.48, "yes": 0.52}, {"no": 0.49, "yes": 0.51}, 0.4, "cannot tell", False, 0
    )
    assert not shares.disagrees and "the share of 'yes' is 50%" in shares.readings and "40%" in shares.choice


def test_a_rough_figure_meets_a_level_that_is_near_half_way_and_overrules_one_that_is_far():
    def followed(stated, own):
        return _tempered(torch.tensor(stated), torch.tensor(own)).tolist()

    assert followed([0.25], [0.0]) == pytest.approx([0.15], abs=0.01)
    assert followed([2.0], [0.0]) == pytest.approx([2.0], abs=0.001)
    assert followed([0.9, 0.1], [0.3, 0.7]) == pytest.approx([0.9, 0.1], abs=0.001)
    assert followed([0.0, 0.5, 0.5], [0.1, 0.45, 0.45]) == pytest.approx([0.0, 0.5, 0.5])
