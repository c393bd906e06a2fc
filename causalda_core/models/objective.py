"""What the generator minimises: equation 8 of the GDAN paper, with a likelihood term beside it.

    loss = likelihood of labelled rows + joint MMD on labelled domains + λ · marginal MMD on targets

A target is compared with *carried* rows: the generator finds the noise behind labelled rows, and runs it
forward under the target's θ. Whatever the generator gets wrong about the sources then cancels, and θ is
left to explain the shift alone.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from causalda_core.models import features
from causalda_core.models.generator import Generator
from causalda_core.models.mechanisms import Freedom
from causalda_core.models.mmd import column_mmd, median_distance, mmd
from causalda_core.settings import TrainingSettings

_WARM_UP = 1 / 3
_THETA_ALONE = 0.45
_UNIFORM_EFFECTS = 0.6
_JOINT_EVERY = 4
_LABEL_WIDTH = 0.25
_QUANTILES = 256
_NO_SPREAD = 1e-3
W_MMD = 2.0
W_COL = 1.0
W_THETA = 1.0
LAST = Freedom.EFFECTS
MOM = Freedom.UNIFORM_EFFECTS
W_JOINT = 1.0


@dataclass(frozen=True)
class Rows:
    """The training data as tensors: values (rows, columns), and each row's domain."""

    values: Tensor
    domain: Tensor

    @property
    def labelled(self) -> "Rows":
        known = ~self.values[:, -1].isnan()
        return Rows(self.values[known], self.domain[known])

    def of(self, domain: int) -> Tensor:
        return self.values[self.domain == domain]


class _Comparison:
    """One domain's real rows, ready to be compared with generated ones."""

    def __init__(self, values: Tensor, sizes: tuple[int, ...], rng: torch.Generator) -> None:
        self.values, self.sizes, self.rng = values, sizes, rng
        slots = features.expand(values[:: 1 + len(values) // 20_000, :-1], sizes[:-1])
        seen = (~slots.isnan()).float().mean(0)
        self.means = slots.nanmean(0).nan_to_num()
        is_number = features.is_number(sizes[:-1])
        self.numbers, self.categories = is_number & (seen > 0), ~is_number & (seen > 0)
        self.seen = seen
        levels = (torch.arange(_QUANTILES) + 0.5) / _QUANTILES
        columns = slots[:, self.numbers].T
        ranks = (levels * (~columns.isnan()).sum(1, keepdim=True)).long()
        self.quantiles = columns.sort(dim=1).values.gather(1, ranks)
        # A column that is far wider here than in the sources must not drown the others.
        self.spread = features.filled(slots, self.means).std(0, correction=0).clamp_min(1)
        self.width = median_distance(self._vectors(slots[:: 1 + len(slots) // 500]))

    def mmd(self, slots: Tensor, labels: Tensor | None = None) -> Tensor:
        """The marginal MMD to a batch of real rows or, given the generated labels, the joint MMD."""
        batch = self.values[torch.randperm(len(self.values), generator=self.rng)[: len(slots)]]
        real = features.expand(batch[:, :-1], self.sizes[:-1])
        # Generated rows get the real rows' gaps, so that the gaps themselves are no difference.
        gaps = real.isnan()[torch.randint(len(real), (len(slots),), generator=self.rng)]
        generated = self._vectors(slots.masked_fill(gaps, torch.nan))
        kernel = None if labels is None else self._label_kernel(torch.cat([batch[:, -1], labels]))
        return mmd(self._vectors(real), generated, self.width, kernel)

    def by_column(self, slots: Tensor) -> Tensor:
        """The sum of each column's own MMD. Among many columns, it finds a change in one far sooner."""
        return self._over_columns(column_mmd(self.quantiles, slots[:, self.numbers].T), slots)

    def by_moments(self, slots: Tensor) -> Tensor:
        """The same sum, from each column's mean and spread alone."""
        real, generated = self.quantiles, slots[:, self.numbers].T
        means = generated.mean(1) - real.mean(1)
        spreads = ((generated.var(1) + _NO_SPREAD) / (real.var(1) + _NO_SPREAD)).log() / 2
        return self._over_columns(_soft_size(means) + _soft_size(spreads), slots)

    def _over_columns(self, numbers: Tensor, slots: Tensor) -> Tensor:
        categories = (slots[:, self.categories].mean(0) - self.means[self.categories]).square()
        return numbers @ self.seen[self.numbers] + categories @ self.seen[self.categories]

    def _vectors(self, slots: Tensor) -> Tensor:
        return (features.filled(slots, self.means) - self.means) / self.spread

    def _label_kernel(self, labels: Tensor) -> Tensor:
        differences = labels[:, None] - labels
        if self.sizes[-1]:
            return (differences == 0).float()
        return (-0.5 * (differences / _LABEL_WIDTH).square().clamp_max(40)).exp()


def _soft_size(differences: Tensor) -> Tensor:
    """Like a square near 0, and like an absolute value far from it."""
    return (differences.square() + 0.25).sqrt() - 0.5


class Objective:
    """Called with a step's number, it gives the loss of one batch, and the figures to show."""

    def __init__(
        self,
        generator: Generator,
        rows: Rows,
        targets: list[int],
        settings: TrainingSettings,
        rng: torch.Generator,
    ) -> None:
        self.generator, self.settings, self.rng = generator, settings, rng
        self.labelled, self._targets_placed = rows.labelled, False
        sizes = generator.structure.sizes
        self.features = len(sizes) - 1
        self.slots = generator.slots_of(list(range(self.features)))
        self.targets = [(domain, _Comparison(rows.of(domain), sizes, rng)) for domain in targets]
        self.sources = [
            (domain, _Comparison(self.labelled.of(domain), sizes, rng))
            for domain in self.labelled.domain.unique().tolist()
        ]

    def __call__(self, step: int) -> tuple[Tensor, dict[str, float]]:
        theta = self.generator.theta()
        batch = torch.randint(len(self.labelled.values), (self.settings.batch_size,), generator=self.rng)
        values = self.labelled.values[batch]
        row_theta = (
            theta[self.labelled.domain[batch]] if len(self.sources) > 1 else theta[[self.sources[0][0]]]
        )
        likelihood, noise = self.generator.explain(values, row_theta, self.rng)
        progress = step / self.settings.steps
        # A target's θ keeps its start until the target joins.
        in_use = theta if progress >= _WARM_UP else theta[[domain for domain, _ in self.sources]]
        loss = likelihood + (self.generator.penalty() + W_THETA * in_use.square().sum()) / len(
            self.labelled.values
        )
        figures = {"likelihood": likelihood.item() / self.features}

        if step % _JOINT_EVERY == 0:
            joint = self._joint(*self.sources[step // _JOINT_EVERY % len(self.sources)], noise, theta)
            loss = loss + W_JOINT * self.features * joint
            figures["source_mmd"] = joint.item()
        if self.targets and progress >= _WARM_UP:
            if not self._targets_placed:
                self._place_targets(values[:, -1], noise)
            domain, comparison = self.targets[step % len(self.targets)]
            # A target moves its own θ, and the sources keep their place.
            own = self.generator.raw_theta[domain]
            target_theta = self.generator.theta()[domain].detach() + own - own.detach()
            mismatch, marginal = self._mismatch(
                comparison,
                values[:, -1],
                noise,
                target_theta,
                self._freedom(progress),
                progress < _UNIFORM_EFFECTS and self._freedom(progress) > 0,
            )
            loss = loss + self.settings.target_weight * mismatch
            figures["target_mmd"] = marginal.item()
        return loss, figures

    def _freedom(self, progress: float) -> Freedom:
        """Without labels, many changes fit a target equally well. So the simplest get the first chance."""
        if progress < _THETA_ALONE and len(self.sources) > 1:
            return Freedom.THETA
        return Freedom.UNIFORM_EFFECTS if progress < _UNIFORM_EFFECTS else LAST

    @torch.no_grad()
    def _place_targets(self, labels: Tensor, noise: Tensor) -> None:
        """Start each target without labels at the source that it resembles most."""
        self._targets_placed = True
        sources, theta = [domain for domain, _ in self.sources], self.generator.theta()
        for target, comparison in self.targets:
            if len(sources) > 1 and target not in sources:
                mismatches = [
                    self._mismatch(comparison, labels, noise, theta[source])[0] for source in sources
                ]
                nearest = sources[int(torch.stack(mismatches).argmin())]
                # Through .data, since this step's graph has already read θ.
                self.generator.raw_theta.data[target] = self.generator.raw_theta[nearest]

    def _mismatch(
        self,
        target: _Comparison,
        labels: Tensor,
        noise: Tensor,
        theta: Tensor,
        freedom: Freedom = Freedom.THETA,
        moments: bool = False,
    ) -> tuple[Tensor, Tensor]:
        """The target's term of the loss, and the marginal MMD within it."""
        slots = self.generator.generate(labels, noise, theta[None], freedom)[1][:, self.slots]
        marginal = target.mmd(slots)
        if moments:
            # While two samples are far apart, an MMD is lowered by spreading out, and would blow up the gains.
            return target.by_moments(slots), marginal
        return W_MMD * self.features * marginal + W_COL * target.by_column(slots), marginal

    def _joint(self, domain: int, comparison: _Comparison, noise: Tensor, theta: Tensor) -> Tensor:
        """The labels come from other rows than the noise, since the model takes the two to be independent."""
        labels = comparison.values[
            torch.randint(len(comparison.values), (len(noise),), generator=self.rng), -1
        ]
        values, slots = self.generator.generate(labels, noise, theta[[domain]])
        return comparison.mmd(slots[:, self.slots], values[:, -1])
