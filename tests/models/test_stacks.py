"""Abduction of all depths at once, against a walk through the layers."""

import copy

import pytest
import torch

from causalda_core.models.tabular.design_matrix import expand
from causalda_core.models.tabular.generator.mechanisms import Freedom
from causalda_core.models.tabular.generator.network import Generator
from causalda_core.models.tabular.generator.structure import Module, Structure

ROWS = 50
UNDER_THE_LABEL = (Module((1,), (0, 6), 2), Module((2, 3), (1,), 0), Module((4,), (1, 2, 3), 1), Module((5,), (4,), 1))
STRUCTURES = {
    "a root class": Structure((0, 3, 0, 2, 0, 4, 2), (Module((0,), (), 0), *UNDER_THE_LABEL)),
    "a root number": Structure((0, 3, 0, 0, 0, 4, 0), (Module((0,), (6,), 1), *UNDER_THE_LABEL)),
    "a caused number": Structure((0, 3, 0, 2, 0, 4, 0), (Module((0,), (), 1), Module((6,), (0,), 0), *UNDER_THE_LABEL)),
}


@pytest.fixture(params=STRUCTURES)
def generator(request):
    rng = torch.Generator().manual_seed(0)
    generator = Generator(STRUCTURES[request.param], 3, rng)
    for weights in generator.parameters():
        weights.data.copy_(0.15 * torch.randn(weights.shape, generator=rng))
    return generator


def layer_by_layer(generator, values, theta):
    """The likelihood loss and the noise, with each layer's own weights and inputs."""
    loss, noise, theta = 0, torch.zeros(values.shape[::-1]), torch.nn.functional.pad(theta.T, (0, 0, 1, 0))
    signals = generator.first_signals(values[:, -1], noise.T)
    for layer in generator.layers:
        real, outputs = values.T[layer.columns], layer.mechanisms(signals[layer.inputs], theta[layer.coordinates])
        losses, noise[layer.columns] = layer.mechanisms.abduct(outputs, real, torch.Generator())
        loss = loss + losses.masked_fill(real.isnan(), 0).mean(1).sum()
        sent = expand(real.T, [generator.structure.sizes[column] for column in layer.columns]).T
        sent = torch.where(sent.isnan(), layer.mechanisms.typical(outputs).detach(), sent)
        signals = generator.extended(signals, sent, layer)
    return loss, noise.T


@pytest.mark.parametrize("gaps", [0, 0.4])
def test_stacks_give_the_loss_gradients_and_noise_of_a_walk_through_the_layers(generator, gaps):
    rng, theta = torch.Generator().manual_seed(1), generator.theta()[torch.arange(ROWS) % 3]
    values = generator.generate((torch.arange(ROWS) % 2).float(), torch.randn(ROWS, 7, generator=rng), theta)[0]
    values[:, :-1][torch.rand(ROWS, 6, generator=rng) < gaps] = torch.nan
    results = generator.abduct(values, theta, rng), layer_by_layer(generator, values, theta)
    weights = list(generator.parameters())
    torch.testing.assert_close(*(loss for loss, _ in results))
    torch.testing.assert_close(*(torch.autograd.grad(loss, weights, retain_graph=True) for loss, _ in results))
    numbers = values.isfinite() & (torch.tensor(generator.structure.sizes) == 0)
    torch.testing.assert_close(*(noise[:, :-1][numbers[:, :-1]] for _, noise in results), atol=1e-4, rtol=0)


def test_the_penalty_is_the_sum_of_the_layers(generator):
    of_layers = sum(layer.mechanisms.penalty(layer.mechanisms.weights) for layer in generator.layers)
    torch.testing.assert_close(generator.penalty(), of_layers)


def test_stacks_add_nothing_to_a_model_file_and_follow_a_copy(generator):
    own = {"raw_theta", "source_share", "bump_centres", "bounds"}
    assert {name.split(".")[0] for name in generator.state_dict()} == {*own, "banks"}
    other = copy.deepcopy(generator)
    for bank in other.banks:
        bank.outer.data.zero_()
    assert other.penalty() == 0 < generator.penalty()


def test_each_freedom_trains_more_weights_and_only_the_last_trains_the_shared_ones(generator):
    noise, trained = torch.randn(ROWS, 7, generator=torch.Generator().manual_seed(1)), []
    for freedom in Freedom:
        signals = generator.generate((torch.arange(ROWS) % 2).float(), noise, generator.theta()[[0]], freedom)[1]
        gradients = torch.autograd.grad(signals.square().sum(), [bank.outer for bank in generator.banks])
        assert any(gradient[:, 0].any() for gradient in gradients) == (freedom == Freedom.ALL)
        trained.append(sum(int(gradient.count_nonzero()) for gradient in gradients))
    assert trained[0] == 0 and trained == sorted(set(trained))
