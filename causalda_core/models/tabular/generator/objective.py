"""What the generator minimises: equation 8 of the GDAN paper, with a likelihood term beside it.

    loss = −log likelihood of labelled rows + joint MMD on labelled domains + λ · marginal MMD on targets

The *joint* MMD compares rows together with their labels, and the *marginal* one compares the features alone.

A target is compared with *counterfactual* rows: the generator finds the noise behind labelled rows, and runs it forward
under the target's θ. Whatever the generator gets wrong about the sources then cancels, and θ is left to explain the
shift alone.
"""

import torch
from torch import Tensor

from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.design_matrix import expand
from causalda_core.models.tabular.generator.distances import DomainDistances
from causalda_core.models.tabular.generator.mechanisms import Freedom
from causalda_core.models.tabular.generator.network import Generator
from causalda_core.models.tabular.generator.schedule import Schedule
from causalda_core.models.tabular.rows import Rows
from causalda_core.models.tabular.shift.prior import LabelPrior

# Without labels, many changes fit a target equally well, so the simplest get the first chance. These are
# the shares of the steps at which the targets join, and at which they gain each freedom.
_TARGETS_JOIN = 1 / 3
_AFFINE_FROM = 0.45
_ALL_EFFECTS_FROM = 0.6
_LEAST_SKILL = 0.55
"""Unlabelled rows show how a change depends on the label only if they give the label away (the paper's A5)."""
_DOMAINS_PER_STEP = 3
"""Targets take turns beyond this number, so that a step's cost does not grow with them."""
_MARGINAL_WEIGHT = 4.0
_STRETCHES = (1.0, 1.5, 2.0, 3.0, 4.5)
"""The multiples of a known domain's θ at which a target may start."""


def target_loss(real: DomainDistances, design: Tensor, coarse: bool) -> Tensor:
    """A target's term of the loss and its marginal MMD, stacked, for a generated design matrix.

    While two samples are far apart, spreading one out lowers an MMD, which would blow up the gains. The ``coarse``
    term, which compares only means and spreads, closes that distance first.
    """
    marginal = real.mmd(design)
    if coarse:
        return torch.stack([real.by_moments(design), marginal.detach()])
    return torch.stack([_MARGINAL_WEIGHT * (len(real.sizes) - 1) * marginal + real.by_column(design), marginal])


class Objective:
    """The loss as a callable: given the schedule, it draws a batch and returns the loss and the figures to show.

    The likelihood is a sum over the columns, so each MMD of whole rows is multiplied by their number.
    """

    def __init__(
        self,
        generator: Generator,
        prior: LabelPrior,
        rows: Rows,
        targets: list[int],
        context: FitContext,
        skill: float,
    ) -> None:
        """``skill`` is the share of the label's variance that the features explain."""
        self.last_freedom = Freedom.EFFECTS if skill >= _LEAST_SKILL else Freedom.VISIBLE
        self.generator, self.prior, self.settings, self.recipe = generator, prior, context.settings, context.recipe
        self.rng = rng = context.rng
        self.labelled = rows.labelled
        sizes = generator.structure.sizes
        self.columns = len(sizes) - 1
        self.feature_signals = generator.signals_of(list(range(self.columns)))
        self.targets = {domain: DomainDistances(rows.of(domain), sizes, rng) for domain in targets}
        with_labels = self.labelled.domain.unique().tolist()
        self.sources = {domain: DomainDistances(self.labelled.of(domain), sizes, rng) for domain in with_labels}

    def __call__(self, schedule: Schedule) -> tuple[Tensor, dict[str, float]]:
        step = schedule.step
        theta, sources, size = self.generator.theta(), list(self.sources), len(self.labelled.values)
        batch = torch.randint(size, (self.settings.batch_size,), generator=self.rng)
        values, domains = self.labelled.values[batch], self.labelled.domain[batch]
        likelihood, noise = self.generator.abduct(values, theta[domains if len(sources) > 1 else sources], self.rng)
        freedom = self._freedom(schedule.progress)
        likelihood = self.recipe.likelihood_weight * likelihood
        loss = likelihood + self.generator.penalty() / size + self._theta_penalty(theta, freedom)
        figures = {"likelihood": likelihood.item() / self.columns}

        if self._has_joint_mmd(step):
            joint = self._joint_mmd(sources[step // self.recipe.joint_mmd_every % len(sources)], noise)
            loss = loss + self.columns * joint
            figures["source_mmd"] = joint.item()
        if self.targets and freedom is not None:
            if self._freedom((step - 1) / schedule.planned) is None:  # the targets join at this step
                self._place_targets(values[:, -1], noise)
            chosen = self._targets_at(step)
            terms = [
                self._target_loss(target, values[:, -1], noise, self._target_theta(target), freedom)
                for target in chosen
            ]
            term, marginal = torch.stack(terms).mean(0)
            loss = loss + self.settings.target_weight * term
            figures["target_mmd"] = marginal.item()
        return loss, figures

    def _has_joint_mmd(self, step: int) -> bool:
        return step % self.recipe.joint_mmd_every == 0

    def _theta_penalty(self, theta: Tensor, freedom: Freedom | None) -> Tensor:
        """With several sources, a Gaussian prior on θ. With one, a penalty that keeps θ from vanishing."""
        if len(self.sources) > 1:  # a target's θ keeps its start until the target joins
            return (theta[list(self.sources)] if freedom is None else theta).square().sum() / len(self.labelled.values)
        # Nothing else sets θ's scale, and noise would shrink it until its effects learn too slowly.
        return (1 - theta.abs().amax(0)).relu().square().sum() * self.columns

    def _targets_at(self, step: int) -> list[int]:
        """The few targets whose turn it is at this step."""
        targets, count = list(self.targets), min(len(self.targets), _DOMAINS_PER_STEP)
        return [targets[(step * count + turn) % len(targets)] for turn in range(count)]

    def _freedom(self, progress: float) -> Freedom | None:
        """What the targets may train at this point of the schedule. None before they join."""
        if progress < _TARGETS_JOIN:
            return None
        if progress < _AFFINE_FROM and len(self.sources) > 1:  # one source gives θ no effect to use
            return Freedom.THETA
        return Freedom.AFFINE if progress < _ALL_EFFECTS_FROM else self.last_freedom

    def _target_theta(self, target: int) -> Tensor:
        """A target's θ, with a gradient that leaves the sources' θ alone."""
        raw = self.generator.raw_theta[target]
        return self.generator.theta()[target].detach() + raw - raw.detach()

    def _joint_mmd(self, domain: int, noise: Tensor) -> Tensor:
        """A source's joint MMD. Labels and noise come from different rows, since the two are taken as independent."""
        real = self.sources[domain]
        labels = real.values[torch.randint(len(real.values), (len(noise),), generator=self.rng), -1]
        values, signals = self.generator.generate(labels, noise, self.generator.theta()[[domain]])
        return real.mmd(signals[:, self.feature_signals], values[:, -1])

    def _target_loss(self, target: int, labels: Tensor, noise: Tensor, theta: Tensor, freedom: Freedom) -> Tensor:
        """`target_loss` for the counterfactual rows of a labelled batch, resampled to the target's label prior.

        A label that is adrift is also held to each row's own, as one without causes is.
        """
        structure = self.generator.structure
        rows = self.prior.resample(labels, target, len(labels), self.rng, always=structure.label_is_adrift)
        signals = self.generator.generate(labels[rows], noise[rows], theta[None], freedom)[1]
        terms = target_loss(self.targets[target], signals[:, self.feature_signals], coarse=freedom == Freedom.AFFINE)
        if not structure.label_is_adrift:
            return terms
        own = expand(labels[rows, None], structure.sizes[-1:])
        made = signals[:, self.generator.signals_of([structure.label])[: own.shape[1]]]
        return torch.stack([terms[0] + self.columns * (made - own).square().mean(), terms[1]])

    @torch.no_grad()
    def _place_targets(self, labels: Tensor, noise: Tensor) -> None:
        """Start each target without labels at the source that it resembles most, or past that source."""
        for target in self.targets:
            if len(self.sources) > 1 and target not in self.sources:
                self._start_near(target, labels, noise, self.generator.theta()[list(self.sources)])

    def _start_near(self, target: int, labels: Tensor, noise: Tensor, candidates: Tensor) -> None:
        """Set a target's θ to the best multiple of the best of these candidates."""
        nearest = self._best_theta(target, labels, noise, candidates)
        start = self._best_theta(target, labels, noise, nearest.new_tensor(_STRETCHES)[:, None] * nearest)
        # Through .data, since this step's graph has already read θ.
        self.generator.raw_theta.data[target] += start - self.generator.theta()[target]

    def _best_theta(self, target: int, labels: Tensor, noise: Tensor, candidates: Tensor) -> Tensor:
        """The candidate at which the target's loss is lowest."""
        return min(
            candidates, key=lambda theta: float(self._target_loss(target, labels, noise, theta, Freedom.THETA)[0])
        )


class NewDomainObjective(Objective):
    """The same loss for a trained generator and one new target, the last domain, which joins at the first step."""

    def _freedom(self, progress: float) -> Freedom | None:
        """Only θ is trained, so the freedom just chooses the coarse term for the first half of the steps."""
        return None if progress < 0 else Freedom.AFFINE if progress < 0.5 else Freedom.THETA

    def _theta_penalty(self, theta: Tensor, freedom: Freedom | None) -> Tensor:
        return theta.square().sum() / len(self.labelled.values)

    @torch.no_grad()
    def _place_targets(self, labels: Tensor, noise: Tensor) -> None:
        """Start at the known domain that the target resembles most, or past that domain."""
        known = self.generator.theta()[:-1]
        self._start_near(len(known), labels, noise, known)


class PaperObjective(Objective):
    """Equation 8 alone, on rows generated from fresh noise. Every term trains every weight from the first step."""

    def __call__(self, schedule: Schedule) -> tuple[Tensor, dict[str, float]]:
        joint = torch.stack([self._mmd_to(domain, real, True) for domain, real in self.sources.items()]).mean()
        if not self.targets:
            return joint, {"source_mmd": joint.item()}
        terms = [self._mmd_to(target, self.targets[target], False) for target in self._targets_at(schedule.step)]
        marginal = torch.stack(terms).mean()
        figures = {"source_mmd": joint.item(), "target_mmd": marginal.item()}
        return joint + self.settings.target_weight * marginal, figures

    def _mmd_to(self, domain: int, real: DomainDistances, joint: bool) -> Tensor:
        """The joint or the marginal MMD between a domain's real rows and newly generated ones."""
        generator, size, device = self.generator, self.settings.batch_size, real.values.device
        noise = torch.randn(size, generator.structure.noise_width, generator=self.rng).to(device)
        labels = self.prior.draw(size, domain, self.rng).to(device)
        signals = generator.generate(labels, noise, generator.theta()[[domain]])[1]
        design = signals[:, self.feature_signals]
        if not joint:
            return real.mmd(design)
        if generator.structure.label_is_root:
            return real.mmd(design, labels)
        # A label with causes must learn from this term, so its signals are passed on, which carry a gradient.
        return real.mmd(design, signals[:, generator.signals_of([generator.structure.label])])
