"""The paper's image generator (its section 4.2): a DCGAN, trained by an MMD whose kernel is learned.

    min over g, max over f of   MMD²(f(real images), f(g(Y, E, θ)))     under a linear kernel

The networks are a quarter as wide as DCGAN's, so that they train in minutes on a CPU.
"""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.rmsprop import rmsprop

from causalda_core.models.images.generator import GeneratorNetwork
from causalda_core.models.images.networks import Shape, halved, halvings, seeded
from causalda_core.models.images.real_images import UNLABELLED, RealImages, pick
from causalda_core.models.images.recipe import ImageRecipe
from causalda_core.models.optimisation import Report, require_finite

_WIDTH = 16
_FEATURES = 32


class DCGenerator(GeneratorNetwork):
    """Noise, class and θ enter together at the first layer. There is no warp."""

    noise_size = 100

    def __init__(self, shape: Shape, classes: int, domains: int, theta_dim: int, rng: torch.Generator) -> None:
        super().__init__(shape, domains, theta_dim)
        self.classes = classes
        self.layers = seeded(lambda: self._layers(self.noise_size + classes + theta_dim), rng)

    def _layers(self, inputs: int) -> nn.Sequential:
        times = halvings(self.shape, 4)
        widths, start = [_WIDTH * 2**level for level in reversed(range(times))], halved(self.shape, times)
        layers: list[nn.Module] = [
            nn.Linear(inputs, widths[0] * math.prod(start)),
            nn.Unflatten(1, (widths[0], *start)),
        ]
        for a, b in pairwise([*widths, self.shape[0]]):
            layers += [nn.BatchNorm2d(a), nn.ReLU(), nn.ConvTranspose2d(a, b, 4, 2, 1)]
        return nn.Sequential(*layers, nn.Sigmoid())

    def common(self, labels: Tensor, noise: Tensor, theta: Tensor) -> Tensor:
        inputs = torch.cat([noise, 5 * functional.one_hot(labels, self.classes), 5 * theta], dim=1)
        hidden = self.layers[:2](inputs).contiguous(memory_format=torch.channels_last)
        return self.layers[2:](hidden)[:, :, : self.shape[1], : self.shape[2]]


class _FeatureMap(nn.Module):
    """The paper's f. Each layer is scaled to a spectral norm of 1, or f could make the MMD as large as it liked."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        times = halvings(shape, 4)
        height, width = halved(shape, times)
        self.padding = (0, width * 2**times - shape[2], 0, height * 2**times - shape[1])
        widths = [shape[0], *(_WIDTH * 2**level for level in range(times))]
        self.layers = nn.ModuleList(nn.Conv2d(a, b, 4, 2, 1) for a, b in pairwise(widths))
        self.last = nn.Linear(widths[-1] * height * width, _FEATURES)

    def forward(self, images: Tensor) -> Tensor:
        hidden = functional.pad(2 * images - 1, self.padding).contiguous(memory_format=torch.channels_last)
        for layer in self.layers:
            hidden = functional.leaky_relu(
                functional.conv2d(hidden, *_spectrally_normalised(layer), stride=2, padding=1), 0.2
            )
        return functional.linear(hidden.flatten(1), *_spectrally_normalised(self.last)).tanh()


def _spectrally_normalised(layer: nn.Module) -> tuple[Tensor, Tensor]:
    """A layer's weight divided by its largest singular value, and its bias."""
    weight, bias = layer.parameters()
    rows = weight.flatten(1)
    leading = torch.linalg.eigh((rows @ rows.T).detach()).eigenvectors[:, -1]
    return weight / (leading @ rows).norm(), bias


def train_adversarially(
    generator: GeneratorNetwork, real: RealImages, recipe: ImageRecipe, rng: torch.Generator, report: Report
) -> None:
    """The feature map raises the MMD and the generator lowers it, both by RMSProp. θ is learned with the generator."""
    features = seeded(lambda: _FeatureMap(real.shape), rng)
    spread = torch.randn(generator.theta.shape, generator=rng)
    theta = (0.5 * functional.normalize(spread - spread.mean(0), dim=1)).requires_grad_()
    players: list[list[Tensor]] = [list(features.parameters()), [*generator.parameters(), theta]]
    squares = [[torch.zeros_like(weight) for weight in weights] for weights in players]  # RMSProp's state
    known = real.labels != UNLABELLED
    groups = [rows for rows in (*real.by_domain(known), *real.by_domain(~known)) if len(rows)]
    for batch in range(recipe.sketch):
        chosen = [groups[index] for index in torch.randperm(len(groups), generator=rng)[:2]]
        rows = torch.cat([pick(group, recipe.batch, rng) for group in chosen])
        labels = torch.where(known[rows], real.labels[rows], pick(real.labels[known], len(rows), rng))
        with torch.enable_grad():
            generated = generator.train().common(labels, generator.noise(len(rows), rng), theta[real.domain[rows]])
            differences = features(real[rows]) - features(generated)
            distance = torch.stack(
                [
                    _linear_mmd(difference, real.labels[part], recipe.target_weight)
                    for difference, part in zip(differences.split(recipe.batch), rows.split(recipe.batch), strict=True)
                ]
            ).mean()
        require_finite(distance, batch)
        gradients = torch.autograd.grad(distance, [*players[0], *players[1]])
        by_player = gradients[: len(players[0])], gradients[len(players[0]) :]
        with torch.no_grad():
            rate = recipe.generator_rate * min(1.0, 2 * (1 - batch / recipe.sketch))
            for weights, own_gradients, square, maximize in zip(
                players, by_player, squares, (True, False), strict=True
            ):
                steps = [torch.zeros(()) for _ in weights]
                rmsprop(weights, list(own_gradients), square, [], [], steps, maximize=maximize, lr=rate, **_RMSPROP)
        generator.eval().theta = theta.detach().clone()
        if not report({"feature_mmd": distance.item()}):
            break


_RMSPROP: dict = dict(alpha=0.9, eps=1e-8, weight_decay=0, momentum=0, centered=False)  # noqa: C408


def _linear_mmd(differences: Tensor, labels: Tensor, target_weight: float) -> Tensor:
    """The joint MMD² of a labelled batch, or λ times the marginal MMD² of an unlabelled one.

    ``differences`` holds each real image's features less those of a generated image with the same label.

    No image is paired with itself, since that would reward a generator for drawing all images alike.
    """
    same_label = (labels[:, None] == labels).float() - torch.eye(len(labels))
    weight = target_weight if labels[0] == UNLABELLED else 1.0
    return weight * (differences @ differences.T * same_label).sum() / same_label.sum().clamp_min(1)
