"""The paper's mechanisms: a plain network with one hidden layer, fed the parents, the noise and θ (section 6.2).

They cannot be run backwards, so they have no likelihood. Their noise reaches them among their inputs.
"""

import torch
from torch import Tensor, nn

from causalda_core.models.tabular.generator.mechanisms import CategoryMechanisms, Dimensions, Freedom, Mechanisms


class Perceptrons(Mechanisms):
    """A batch of those networks, one for each module."""

    def __init__(self, shape: Dimensions, outputs: int, rng: torch.Generator) -> None:
        nn.Module.__init__(self)
        self.outputs, inputs = outputs, shape.inputs + shape.theta_dim

        def weights(rows: int, columns: int, fan_in: int) -> nn.Parameter:
            """Uniform initial weights, as in torch's linear layers."""
            return nn.Parameter((2 * torch.rand(shape.modules, rows, columns, generator=rng) - 1) / fan_in**0.5)

        self.inner, self.inner_bias = weights(shape.hidden, inputs, inputs), weights(shape.hidden, 1, inputs)
        self.outer = weights(shape.width * outputs, shape.hidden, shape.hidden)
        self.outer_bias = weights(shape.width * outputs, 1, shape.hidden)

    def forward(self, parents: Tensor, theta: Tensor, freedom: Freedom = Freedom.ALL) -> Tensor:
        inputs = torch.cat([parents, theta.expand(-1, -1, parents.shape[2])], dim=1)
        hidden = torch.baddbmm(self.inner_bias, self.inner, inputs).relu()
        return torch.baddbmm(self.outer_bias, self.outer, hidden).view(-1, self.outputs, parents.shape[2])


class NumberPerceptrons(Perceptrons):
    """The network's output is the number itself."""

    def __init__(self, shape: Dimensions, rng: torch.Generator) -> None:
        super().__init__(shape, 1, rng)

    def generate(self, outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        return outputs[:, 0], outputs[:, 0]


class CategoryPerceptrons(CategoryMechanisms, Perceptrons):
    """The paper has no categories. They are drawn from the network's probabilities, as in the default recipe."""
