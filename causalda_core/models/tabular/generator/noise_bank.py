"""The *noise bank*: the labels of the labelled rows, and the noise behind each.

*Abduction* runs the generator backwards, to find the noise that would give a real row. Running that noise forwards at
another θ gives a *counterfactual row*: the same case, as it would be in another domain.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.generative_model import GenerativeModel, chunk_rows
from causalda_core.models.tabular.generator.theta import align_theta, drop_chance_effects
from causalda_core.models.tabular.rows import TrainingRows

_MOST_ROWS = 30_000
_PROBING_ROWS = 200


@dataclass(frozen=True)
class NoiseBank:
    """Labels and noise to generate from. ``missing`` marks the values that the rows behind them lacked."""

    labels: Tensor
    noise: Tensor
    missing: Tensor

    @classmethod
    def fresh(cls, model: GenerativeModel, rows: int, rng: torch.Generator, domain: int | None = None) -> Self:
        """Newly drawn noise, with labels from a domain's prior, or else from that of all sources together."""
        labels = model.prior.draw(rows, domain, rng)
        missing = torch.zeros(rows, len(model.generator.structure.sizes), dtype=torch.bool)
        return cls(labels, model.noise.shaped(model.noise.draw(rows, rng), labels), missing)


def recover_noise(
    model: GenerativeModel, rows: TrainingRows, context: FitContext, trained: Collection[int]
) -> NoiseBank:
    """Build the noise bank, and fit the noise's distribution to it. First, `theta` corrects the ``trained`` columns.

    The paper's networks cannot be run backwards, so they get fresh noise.
    """
    rng = context.rng
    if context.recipe.perceptrons:
        return NoiseBank.fresh(model, context.recipe.synthetic_rows, rng)
    labelled = rows.dequantised.labelled
    chosen = torch.randperm(len(labelled.values), generator=rng)[:_MOST_ROWS]
    values, domains = labelled.values[chosen], labelled.domain[chosen]

    probe = values[:_PROBING_ROWS, -1], _abduct(model, values[:_PROBING_ROWS], domains[:_PROBING_ROWS], rng)
    drop_chance_effects(model.generator, *probe, rows.exact.domain.bincount(), rng.initial_seed(), trained)
    align_theta(model.generator, *probe, trained)

    noise = _abduct(model, values, domains, rng)
    model.noise.fit(noise, _abduct(model, values, domains, rng))
    model.noise.fit_shapes(noise.masked_fill(values.isnan(), torch.nan), values[:, -1])
    return NoiseBank(values[:, -1], noise, values.isnan())


def count_generated_labels(model: GenerativeModel, rows: TrainingRows, bank: NoiseBank, context: FitContext) -> None:
    """If the label has causes, set each target's label prior to the shares among its generated rows, unless stated."""
    if model.prior.is_root:
        return
    for target in set(rows.targets) - set(context.stated):
        labels = model.generate(bank.labels, bank.noise, model.theta[target])[:, -1]
        model.prior.assume(target, model.prior.count(labels))


def _abduct(model: GenerativeModel, values: Tensor, domains: Tensor, rng: torch.Generator) -> Tensor:
    """The noise behind these rows, each at its own domain's θ."""
    size = chunk_rows(values)
    pieces = zip(values.split(size), model.theta[domains].split(size), strict=True)
    return torch.cat([model.generator.abduct(*piece, rng)[1] for piece in pieces])
