"""A new domain for a fitted model: only its θ and its label prior are fitted, and then its predictor.

A model keeps none of the rows that it learned from, so generated rows stand in for them.
"""

import copy

import torch
from torch import Tensor, nn

from causalda_core.models.optimisation import minimise
from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.fit import spread_out
from causalda_core.models.tabular.generator.objective import STRETCHES, mismatch
from causalda_core.models.tabular.generator.real_rows import RealRows
from causalda_core.models.tabular.model import DomainPredictor, TabularModel
from causalda_core.models.tabular.prediction.blending import reliance, sources_of
from causalda_core.models.tabular.prediction.synthetic_training import ROWS, NoiseBank, Teacher
from causalda_core.models.tabular.reporter import Reporter
from causalda_core.models.tabular.shift.label_shift import Shift

STEPS = 120
_RATE = 0.1
_BATCH = 256
_STAND_INS = 600


@torch.no_grad()
def with_domain(
    old: TabularModel, values: Tensor, rng: torch.Generator, reporter: Reporter
) -> tuple[TabularModel, Shift | None]:
    """A copy with one more domain, of these values (rows, columns). Also gives what is known of its prior."""
    fitted, index, labels = copy.deepcopy(old), len(old.theta), values[:, -1]
    generator, prior, unknown = fitted.generator, fitted.prior, labels.isnan()
    unlabelled = float(unknown.float().mean())
    prior.shares = torch.cat([prior.shares, prior.count(labels[~unknown]).lerp(prior.pooled, unlabelled)[None]])
    estimable = generator.structure.label_is_root and not generator.structure.perceptron
    shift = _shift(old, values[unknown], rng) if estimable and unknown.any() else None
    if shift and shift.prior_changed:
        prior.assume(index, unlabelled, torch.from_numpy(shift.shares).float())

    bank = NoiseBank.fresh(fitted, ROWS, rng)
    theta = _Placement(fitted, bank, spread_out(values, fitted.level_gaps, rng), rng).find(reporter)
    raw = theta + generator.source_share @ generator.raw_theta
    generator.raw_theta = nn.Parameter(torch.cat([generator.raw_theta, raw[None]]), requires_grad=False)
    generator.source_share = nn.functional.pad(generator.source_share, (0, 1))
    if not generator.structure.label_is_root:
        prior.assume(index, unlabelled, prior.count(fitted.generate(bank.labels, bank.noise, theta)[:, -1]))
    teacher = Teacher(fitted, bank, index, values, rng)
    hedged = unknown.all() and fitted.source_only is not None
    panel = DomainPredictor(
        teacher.predictor(True, reporter), reliance=reliance(shift, fitted.rehearsed) if hedged else 1.0
    )
    fitted.panels.append(teacher.with_own_labels(panel))
    return fitted, shift


def _shift(fitted: TabularModel, values: Tensor, rng: torch.Generator) -> Shift:
    sizes, domains = list(fitted.generator.structure.sizes), len(fitted.theta)
    rows, parts = max(_STAND_INS, 6 * _STAND_INS // domains), []
    for domain in range(domains):
        labels = fitted.prior.draw(rows, domain, rng)
        noise = fitted.noise.shaped(fitted.noise.draw(rows, rng), labels)
        parts.append(fitted.on_levels(fitted.generate(labels, noise, fitted.theta[domain])))
    made, domain_of = torch.cat(parts), torch.arange(domains).repeat_interleave(rows)
    sources = sources_of(design_matrix.expand(made[:, :-1], sizes[:-1]), sizes, made[:, -1], domain_of, fitted.prior)
    return sources.shift(design_matrix.expand(values[:, :-1].double(), sizes[:-1]).numpy())


class _Placement:
    """The search for one θ, with everything else held fixed."""

    def __init__(self, fitted: TabularModel, bank: NoiseBank, values: Tensor, rng: torch.Generator) -> None:
        self.fitted, self.bank, self.rng = fitted, bank, rng
        structure = fitted.generator.structure
        self.real = RealRows(values, structure.sizes, rng)
        self.slots = fitted.generator.slots_of(list(range(structure.label)))
        # The paper's networks have no likelihood, so there a few labels only help the predictor.
        self.labelled = values[values[:, -1].isfinite() & (not structure.perceptron)]

    def find(self, reporter: Reporter) -> Tensor:
        known = self.fitted.theta
        if not known.shape[1]:
            return known[0]
        nearest = min(known, key=lambda theta: float(self._loss(theta, True)[0]))
        stretched = torch.tensor(STRETCHES)[:, None] * nearest
        theta = min(stretched, key=lambda theta: float(self._loss(theta, True)[0])).clone().requires_grad_()
        minimise(lambda step: self._loss(theta, step < STEPS // 2), [theta], STEPS, _RATE, reporter.placing)
        return theta.detach()

    def _loss(self, theta: Tensor, coarse: bool) -> tuple[Tensor, dict[str, float]]:
        generator, bank = self.fitted.generator, self.bank
        rows = self.fitted.prior.resample(bank.labels, len(self.fitted.theta), _BATCH, self.rng)
        slots = generator.generate(bank.labels[rows], bank.noise[rows], theta[None])[1][:, self.slots]
        loss, marginal = mismatch(self.real, slots, coarse)
        if len(self.labelled):
            batch = self.labelled[torch.randperm(len(self.labelled), generator=self.rng)[:_BATCH]]
            # One label is worth several unlabelled rows.
            weight = min(1.0, 5 * len(self.labelled) / len(self.real.values))
            loss = loss + weight * generator.abduct(batch, theta[None], self.rng)[0]
        return loss, {"target_mmd": marginal.item()}
