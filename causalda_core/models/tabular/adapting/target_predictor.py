"""The stage that fits a target's predictor: one for each reading of its shift, and a hedge between the two.

- *If the cases differ*, the columns mean what they did, and the source-only ensemble answers.
- *If the instruments differ*, the columns are moved back into line (`alignment`). Where the features tell the label
  well, a learner on rows generated at the target's θ (`synthetic_training`) joins in.

`weighing` gives their weights. A level that the user has stated is then imposed on the whole, give or take the
little by which a rough figure may be off.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from causalda_core.models.tabular.adapting import alignment
from causalda_core.models.tabular.adapting.signature import Signature
from causalda_core.models.tabular.adapting.source_learners import SourceRows
from causalda_core.models.tabular.adapting.weighing import Evidence, weigh
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.noise_bank import NoiseBank
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.prediction.parts import Levelled, Mixed, Part, mixed
from causalda_core.models.tabular.prediction.synthetic_training import SyntheticTraining
from causalda_core.models.tabular.rows import TrainingRows
from causalda_core.models.tabular.shift.estimation import Shifts

_SKILLS, _MOST_GENERATED = (0.3, 0.95), 0.9
"""As the sources' skill grows between these, so does the weight of the learner on generated rows, from 0 to this."""
_ONE_FACTOR = 0.6
"""Where one factor has this share of the columns' variance, the label lies in fine contrasts between them. A generator
that moves each column on its own spoils those."""
_BETTER_GENERATED = (0.05, 0.2)
"""As generated rows gain this much in likeness over aligned ones, they take over: the change is not a mere move."""
_SKILL_TO_RESHAPE = 0.55
"""Below this skill, the generator learns no change that depends on the label."""
_LEAST_IF_TOLD = 0.3
"""Once the level is known, the readings differ only in detail, and their mean beats either."""
_ROUGH_SHARE, _ROUGH_MEAN = 0.15, 0.4
"""A gap this wide between a stated level and the model's own may be the figure's fault: in share, or in spreads."""
_LIKENESS_ROWS = 1000
_MOST_ROWS = 20_000


@dataclass(frozen=True)
class TargetPredictor:
    """``levels`` has the mean answer if the instruments differ, if the cases do, and as it is predicted."""

    predictor: Part
    aligned: Mixed
    reliance: float
    reason: str
    levels: tuple[Tensor, Tensor, Tensor]


def _tempered(stated: Tensor, own: Tensor) -> Tensor:
    """The level to predict at. Where the model's own is near the stated one, either may be off, and they meet half way.

    Where it is far, the model has misread the shift, and the statement alone counts. A class stated absent stays so.
    """
    gap = (own - stated).abs().sum() / (2 * _ROUGH_SHARE if len(own) > 1 else _ROUGH_MEAN)
    level = stated.lerp(own, 0.5 * float((-gap.square() / 2).exp()))
    return torch.nn.functional.normalize(level * (stated > 0), p=1, dim=0) if len(own) > 1 else level


class TargetStage:
    """Fits the predictor of one target."""

    def __init__(
        self,
        model: TabularModel,
        domain: int,
        rows: TrainingRows,
        sources: SourceRows,
        bank: NoiseBank,
        shifts: Shifts,
        context: FitContext,
    ) -> None:
        assert model.in_line is not None
        self.model, self.domain, self.sources, self.shifts, self.context = model, domain, sources, shifts, context
        self.in_line, self.real, self.sharing = model.in_line, rows.exact.of(domain), len(rows.targets)
        self.training = SyntheticTraining(model, bank, domain, self.real, context)
        self.design = self.training.real_design[:: 1 + len(self.real) // _MOST_ROWS]

    def fit(self) -> TargetPredictor:
        model, stated = self.model, self.shifts.stated.get(self.domain)
        cases = self._if_cases()
        if self.context.recipe.weighs_readings and not self._graph_decides and model.source_only is not None:
            instruments, reliance, reason = self._weighed()
            instruments = self._at_steady_shares(instruments)
        else:
            instruments, reliance, reason = self._from_generator_alone()
        if stated is None:
            predictor = mixed(cases, instruments, reliance)
        else:
            wanted = _tempered(stated, mixed(cases, instruments, reliance)(self.design).mean(0))
            reliance = self._if_told(reliance, reason)
            first, second = (Levelled.to(wanted, part, self.design) for part in (cases, instruments))
            predictor = mixed(first, second, reliance)
        first_level, second_level, level = (part(self.design).mean(0) for part in (instruments, cases, predictor))
        return TargetPredictor(predictor, self._aligned, reliance, reason, (first_level, second_level, level))

    @property
    def _graph_decides(self) -> bool:
        """Where the user has said what causes the label and what changes, that settles which shifts are the cases'."""
        return self.model.marked and not self.model.prior.is_root

    @property
    def _shares(self) -> Tensor:
        """The target's label prior. If the label has causes, the model's own only describes the generated rows."""
        prior, shift = self.model.prior, self.shifts.by_target.get(self.domain)
        if prior.is_root or self.domain in self.shifts.stated:
            return prior.shares[self.domain]
        return torch.from_numpy(shift.shares).float() if shift and shift.prior_changed else prior.pooled

    def _if_told(self, reliance: float, reason: str) -> float:
        told = self.domain in self.shifts.stated and not self._graph_decides and reason != "unchanged"
        return max(reliance, _LEAST_IF_TOLD) if told else reliance

    def _if_cases(self) -> Part:
        """The source-only ensemble, with its level moved towards a label prior that seems to have changed."""
        model, shift = self.model, self.shifts.by_target.get(self.domain)
        plain = model.source_only or self.in_line
        if shift is None or not shift.prior_changed or self._graph_decides:
            return plain
        own, pooled = plain(self.design).mean(0), model.prior.level(model.prior.pooled, model.classes)
        believed = model.prior.level(torch.from_numpy(shift.shares), model.classes)
        estimate = pooled + (believed - pooled) / shift.prior_belief
        if model.classes:
            estimate = estimate.clamp_min(0)
        else:  # under a new prior, a regression goes only the share of the way that its skill is
            farthest = pooled + (own - pooled) / max(self.in_line.skill, _SKILLS[0])
            estimate = estimate.clamp(own.minimum(farthest), own.maximum(farthest))
        return Levelled.to(own.lerp(estimate, shift.prior_belief), plain, self.design)

    def _weighed(self) -> tuple[Part, float, str]:
        """The predictor for changed instruments, its weight, and the reason."""
        model, shifts, aligned = self.model, self.shifts, self._aligned
        as_is, moved, generated = self._likenesses() if model.classes else (0.0, 0.0, -np.inf)
        evidence = Evidence(
            shifts.by_target[self.domain],
            model.classes > 0,
            shifts.sources_alike,
            shifts.labels_differ,
            model.aligning_log_odds,
            likeness_gain=moved - as_is + 2 * max(generated - moved - _BETTER_GENERATED[0], 0),
            skill=self.in_line.skill,
            second_strength=0.0 if model.classes else self._signature.second_strength,
            marked=model.marked,
        )
        reliance, reason = weigh(evidence)
        if self._if_told(reliance, reason) == 0 or self.context.reporter.stopped:
            return aligned, reliance, reason
        if not model.movable.any():  # only categories can have changed
            return self.training.fit_ensemble(self.sharing), reliance, reason
        share = float(np.interp(self.in_line.skill, _SKILLS, (0, _MOST_GENERATED))) * self._generator_serves
        share = float(np.interp(generated - moved, _BETTER_GENERATED, (share, 1)))
        if not share or not self.context.recipe.joins_generated_rows:
            return aligned, reliance, reason
        learn = self.training.fit_ensemble if model.classes else self.training.fit_forest
        return mixed(aligned, learn(self.sharing), share), reliance, reason

    def _at_steady_shares(self, adapted: Part) -> Part:
        """Where several sources have the same shares of the classes, the target's answers are held to its prior."""
        model = self.model
        if not model.classes or self.shifts.labels_differ or len(self.sources.domain.unique()) < 2:
            return adapted
        return Levelled.to(model.prior.level(self._shares, model.classes), adapted, self.design)

    def _from_generator_alone(self) -> tuple[Part, float, str]:
        """For the paper's method, and where the user's graph says which shifts are the cases' own."""
        model, structure = self.model, self.model.generator.structure
        generated = self.training.fit_ensemble(self.sharing)
        if not self.context.recipe.weighs_readings or model.source_only is None:
            return generated, 1.0, "not weighed"
        around_label = (m for m in structure.modules if structure.label in (*m.columns, *m.parents))
        return generated, float(any(module.theta_dim for module in around_label)), "graph"

    @cached_property
    def _aligned(self) -> Mixed:
        return alignment.aligned(self.in_line, self.design, *self._moments_wanted, self.model.movable)

    @cached_property
    def _moments_wanted(self) -> tuple[Tensor, Tensor]:
        """The columns' means and spreads in the sources, had these the target's label prior.

        The rows at hand may be generated stand-ins, so they give only the difference that the prior makes.
        """
        rows = self.sources.in_line
        mean, spread = alignment.moments(rows)
        new_mean, new_spread = alignment.moments(rows, self._prior_weights)
        true_mean, true_spread = self.in_line.tensors["centre"], self.in_line.tensors["spread"]
        return true_mean + new_mean - mean, (true_spread * new_spread / spread).nan_to_num(posinf=0)

    @property
    def _prior_weights(self) -> Tensor:
        prior = self.model.prior
        return (self._shares / prior.pooled)[prior.level_of(self.sources.labels)].double() + 1e-9

    @cached_property
    def _signature(self) -> Signature:
        measured = alignment.moments(self.design)[0].isfinite()
        return Signature.of(self.sources.in_line, self.sources.labels, self.model.classes, measured)

    @property
    def _generator_serves(self) -> bool:
        return self._signature.shared_share < _ONE_FACTOR or not self.model.classes

    def _likenesses(self) -> tuple[float, float, float]:
        """How much the target's scores look like the sources': as they are, once aligned, and as they are generated."""
        model, sources, likeness = self.model, self.sources, self._signature.likeness
        known, (mean, spread) = (sources.in_line, sources.labels, model.classes), self._moments_wanted
        new_prior = self.shifts.by_target[self.domain].prior_changed or self.domain in self.shifts.stated
        ways = (alignment.moves(self.design, mean, to, model.movable) for to in (None, spread))
        moved = max(likeness(*known, self.design * gain + offset, new_prior) for gain, offset in ways)
        generated = -np.inf
        if self.in_line.skill >= _SKILL_TO_RESHAPE and self._generator_serves:
            generated = likeness(*self.training.counterfactual_rows(_LIKENESS_ROWS), model.classes, self.design, False)
            # The generator was fitted to these very rows, so its fit is charged for a move of each class and column.
            generated -= model.classes * len(model.inputs) / (2 * len(self.design))
        return likeness(*known, self.design, True), moved, generated
