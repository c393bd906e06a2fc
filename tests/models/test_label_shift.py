"""The target's prior, and the choice between changed measurements and other cases. None of this trains a network."""

import numpy as np
import pytest
import torch

from causalda_core.models.tabular.adapting.left_out import aligning_log_odds, leave_sources_out
from causalda_core.models.tabular.adapting.weighing import Evidence, weigh
from causalda_core.models.tabular.prediction.em import EMStep, Groups
from causalda_core.models.tabular.shift.label_shift import PooledSources
from causalda_core.stats.blas import one_blas_thread
from causalda_core.stats.threads import one_thread

NONE, ONE, MOST = [0, 0, 0, 0], [0, -2, 0, 0], [1.5, 1.5, 0, 1.5]


def shift_of(X, y, target, classes):
    levels, level = np.unique(y, return_inverse=True)
    return PooledSources(X, np.ones(X.shape[1], bool), level, np.zeros(len(y), int), levels, classes).shift(
        target
    ), levels


def rows(rng, shares, moves=0.0):
    y = np.repeat(np.arange(len(shares)), np.round(800 * np.array(shares)).astype(int))
    return 2.0 * np.eye(4)[y] + 1.5 * (y == 1)[:, None] + moves + rng.normal(size=(len(y), 4)), y


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("source", "target", "moves"),
    [
        *(([0.5, 0.5], target, moves) for target in ([0.15, 0.85], [0.5, 0.5]) for moves in (NONE, ONE, MOST)),
        *(([0.3, 0.3, 0.4], [0.5, 0, 0.5], moves) for moves in (NONE, ONE)),
    ],
)
def test_a_prior_is_found_from_one_source_with_and_without_changed_modules(seed, moves, source, target):
    rng = np.random.default_rng(seed)
    shift, _ = shift_of(*rows(rng, source), rows(rng, target, moves)[0], len(source))
    np.testing.assert_allclose(shift.shares, target, atol=0.05)
    assert shift.prior_changed == (source != target) and shift.shares.sum() == pytest.approx(1)
    assert shift.modules_changed or not np.any(moves)


def test_a_numeric_labels_distribution_moves_apart_from_a_module():
    rng = np.random.default_rng(0)
    y, new = rng.normal(size=(2, 800)) + np.array([[0], [0.8]])
    X, target = (labels[:, None] + rng.normal(size=(800, 4)) for labels in (y, new))
    shift, levels = shift_of(X, y, target - [2, 0, 0, 0], 0)
    assert shift.shares @ levels == pytest.approx(new.mean(), abs=0.1)


def test_other_cases_are_told_from_a_shifted_measurement():
    rng = np.random.default_rng(0)
    common = rng.exponential(size=(6000, 1))
    X = common + 0.5 * rng.normal(size=(6000, 4))
    y = (X.sum(1) + rng.normal(size=6000) > 4) * 1
    chosen = X[1000:][rng.random(5000) < 1 / (1 + np.exp(X[1000:, 0] - 0.5))]
    cases, measurement = (
        shift_of(X[:1000], y[:1000], target, 2)[0] for target in (chosen, X[1000:2000] - np.eye(4)[0])
    )
    weights = [weigh(Evidence(shift, True, True, False))[0] for shift in (cases, measurement)]
    assert weights[0] < 0.3 and weights[1] == 1


@pytest.mark.parametrize("label_follows", [False, True])
def test_leaving_a_domain_out_favours_adapting_only_where_the_label_does_not_follow_the_shift(label_follows):
    rng = torch.Generator().manual_seed(0)
    domain = torch.arange(450) // 150
    truth = torch.randn(450, 2, generator=rng)
    X = truth + domain[:, None] * torch.tensor([3.0, 0])
    y = (X if label_follows else truth).sum(1) + 0.3 * torch.randn(450, generator=rng)
    with one_thread(), one_blas_thread():
        odds = aligning_log_odds(leave_sources_out(X, y, domain, 0, torch.tensor([True, True]), rng))
    assert odds < -4 if label_follows else odds > 4


@pytest.mark.parametrize("moved", [0.0, 1.0])
def test_em_moves_the_one_class_that_changed_and_leaves_a_right_generator_alone(moved):
    rng = torch.Generator().manual_seed(0)
    labels, groups = (torch.arange(2000) % 2).float(), Groups(2, torch.zeros(0))
    generated, real = torch.randn(2, 2000, 2, generator=rng) + labels[:, None] * torch.tensor([4.0, 0])
    real[:, 1] += moved * labels
    of_real, of_generated = (
        groups.responsibilities(
            torch.stack([2 - part[:, 0], part[:, 0] - 2], 1).mul(2).softmax(1).double(), 0, torch.ones(2) / 2
        )
        for part in (real, generated)
    )
    corrected = EMStep.of(groups, real, of_real, generated, of_generated, torch.ones(2, dtype=bool), 2000)(
        generated, labels
    )
    moves = torch.stack([(corrected - generated)[labels == code].mean(0) for code in (0, 1)])
    torch.testing.assert_close(moves, torch.tensor([[0, 0], [0, 0.6 * moved]]), atol=0.02 + 0.1 * moved, rtol=0)
