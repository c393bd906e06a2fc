"""Each fast path against a plain one."""

import pytest
import torch

from benchmarks.speed import Looped
from causalda_core.models.tabular.generator.network import Generator
from causalda_core.models.tabular.generator.structure import Module, Structure
from causalda_core.models.tabular.generator.theta import align_theta
from causalda_core.stats.mmd import column_mmd, mmd


def randn(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def off_diagonal_mean(matrix):
    return matrix[~torch.eye(len(matrix), dtype=torch.bool)].mean()


@pytest.mark.parametrize(("joint", "apart"), [(False, 1), (True, 1), (False, 60)])
def test_mmd_and_its_gradient_match_five_separate_kernels(joint, apart):
    real, generated = randn(30, 3).double(), (randn(20, 3, seed=1) + apart).double().requires_grad_()
    labels = torch.arange(50) % 3
    same = (labels[:, None] == labels).double() if joint else torch.ones(50, 50)
    rows = torch.cat([real, generated])
    distances = (rows[:, None] - rows).square().sum(2)
    kernel = same * sum(torch.exp(-distances / (2 * (1.7 * factor) ** 2)) for factor in (0.25, 0.5, 1, 2, 4)) / 5
    plain = off_diagonal_mean(kernel[:30, :30]) - 2 * kernel[:30, 30:].mean() + off_diagonal_mean(kernel[30:, 30:])
    fast = mmd(real, generated, 1.7, same if joint else None)
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(*(torch.autograd.grad(value, generated)[0] for value in (fast, plain)))


def test_column_mmd_is_the_energy_distance():
    real, generated = randn(2, 40).sort().values, 2 * randn(2, 25, seed=1) + 1
    plain = [
        2 * (a[:, None] - b).abs().mean() - sum(off_diagonal_mean((x[:, None] - x).abs()) for x in (a, b))
        for a, b in zip(real, generated, strict=True)
    ]
    torch.testing.assert_close(column_mmd(real, generated), torch.stack(plain))


@pytest.fixture
def generator():
    """Label → (number, category) → number, and a constant root, all with random weights."""
    modules = (Module((0, 1), (4,), 2), Module((2,), (0, 1), 1), Module((3,), (), 0))
    generator = Generator(Structure((0, 3, 0, 0, 2), modules), 4, torch.Generator().manual_seed(0)).requires_grad_(
        False
    )
    for seed, weights in enumerate(generator.parameters()):
        weights.copy_(0.15 * randn(*weights.shape, seed=seed))
    return generator


LABELS, NOISE = (torch.arange(200) % 2).float(), randn(200, 5)


def test_the_noise_behind_a_row_generates_that_row_again(generator):
    theta = generator.theta()[torch.arange(200) % 4]
    rows = generator.generate(LABELS, NOISE, theta)[0]
    noise = generator.abduct(rows, theta, torch.Generator().manual_seed(0))[1]
    torch.testing.assert_close(generator.generate(LABELS, noise, theta)[0], rows, atol=1e-4, rtol=0)


def test_modules_run_as_one_batch_give_what_a_loop_over_them_gives():
    modules = (Module((0,), (4,), 1), Module((1,), (4,), 1), Module((2,), (0,), 1), Module((3,), (1,), 1))
    batched, looped = (kind(Structure((0, 0, 0, 0, 2), modules), 2, torch.Generator()) for kind in (Generator, Looped))
    assert (len(batched.banks), len(looped.banks)) == (2, 4)
    with torch.no_grad():
        for seed, weights in enumerate(batched.parameters()):
            weights.copy_(0.15 * randn(*weights.shape, seed=seed))
        for index, mechanisms in enumerate(looped.banks):
            mechanisms.load_state_dict(
                {name: t[[index % 2]] for name, t in batched.banks[index // 2].state_dict().items()}
            )
    theta = randn(1, 4).requires_grad_()
    generated = [generator.generate(LABELS, NOISE, theta)[1] for generator in (batched, looped)]
    torch.testing.assert_close(*generated)
    torch.testing.assert_close(*(torch.autograd.grad(signals.square().mean(), theta)[0] for signals in generated))


def test_one_theta_for_all_rows_equals_that_theta_in_each(generator):
    theta = generator.theta()[[1]]
    torch.testing.assert_close(*(generator.generate(LABELS, NOISE, t)[0] for t in (theta, theta.expand(200, -1))))


def test_aligning_theta_orders_its_coordinates_and_changes_no_row(generator):
    def rows():
        return generator.generate(LABELS, NOISE, generator.theta()[torch.arange(200) % 4])[0]

    before = rows()
    align_theta(generator, LABELS, NOISE, range(NOISE.shape[1]))
    covariance = generator.theta()[:, :2].T.cov()
    assert covariance[0, 0] > covariance[1, 1] and abs(covariance[0, 1]) < 1e-6
    torch.testing.assert_close(rows(), before)
