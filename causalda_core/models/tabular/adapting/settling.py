"""Bringing the generator into line with a target's labels: its label prior, its θ, and for a number an offset.

The rows given here are encoded, and each has a label: its own, or one drawn from what the model believes.
"""

import torch
from torch import Tensor

from causalda_core.models.tabular.generator.generative_model import GenerativeModel

_STEPS = 12
_PULL = 0.005
"""Towards the θ that was found without labels. It only decides directions in which the likelihood is flat."""
_PROBING_ROWS = 1000
_LEEWAY = 0.15
"""In standard deviations: how much further the generated columns' means may lie from the real ones than before."""


def settle_classes(model: GenerativeModel, domain: int, values: Tensor, shares: Tensor, seed: int) -> None:
    """Rows of a class that the generator lacks are passed over."""
    known = shares[model.prior.levels.long()] + 1e-6
    model.prior.shares[domain] = known / known.sum()
    _settle_theta(model, domain, values[values[:, -1] < model.classes], seed)


def settle_number(model: GenerativeModel, domain: int, values: Tensor, mean: float, seed: int) -> float:
    """Returns the *offset*: what must be added to the generated labels for them to have this ``mean``.

    A new level moves the generated columns with it, and θ has to move them back. Where it cannot, as when the label
    rose while no column changed, the offset takes over half of the new level, or all.
    """
    start, (misfit, level) = model.generator.raw_theta[domain].clone(), _probe(model, domain, values, seed)
    for offset in (0, (mean - level) / 2, mean - level):
        labels = model.prior.levels[model.prior.level_of(values[:, -1] - offset)]
        model.generator.raw_theta[domain], model.prior.shares[domain] = start, model.prior.count(labels)
        _settle_theta(model, domain, torch.column_stack([values[:, :-1], labels]), seed)
        new_misfit, new_level = _probe(model, domain, values, seed)
        if new_misfit <= misfit + _LEEWAY:
            break
    return mean - new_level


def _probe(model: GenerativeModel, domain: int, values: Tensor, seed: int) -> tuple[float, float]:
    """How far the means of generated numeric columns lie from the real ones, and the generated labels' mean."""
    labels = model.prior.evenly(model.prior.shares[domain], _PROBING_ROWS)
    noise = model.noise.draw(_PROBING_ROWS, torch.Generator().manual_seed(seed))
    generated = model.generate(labels, model.noise.shaped(noise, labels), model.theta[domain])
    is_number = torch.tensor(model.generator.structure.sizes[:-1]) == 0
    gaps = (generated.mean(0) - values.nanmean(0))[:-1][is_number]
    return float(gaps.square().nanmean().nan_to_num().sqrt()), float(generated[:, -1].mean())


def _settle_theta(model: GenerativeModel, domain: int, values: Tensor, seed: int) -> None:
    """Move θ to where the generator makes these rows likeliest."""
    generator, start = model.generator, model.theta[domain]
    if not len(start) or not len(values) or not generator.uses_theta or generator.structure.perceptron:
        return  # the paper's mechanisms have no likelihood
    rng = torch.Generator().manual_seed(seed)
    values = values + (torch.rand(values.shape, generator=rng) - 0.5) * model.level_spacing
    move = torch.zeros_like(start, requires_grad=True)
    optimiser = torch.optim.LBFGS([move], max_iter=_STEPS, tolerance_change=1e-4, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = generator.abduct(values, (start + move)[None], rng.manual_seed(seed))[0] + _PULL * move.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    generator.raw_theta[domain] += move.detach().nan_to_num(0, 0, 0)
