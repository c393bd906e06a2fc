"""All that a fit on a table has learned. Values are encoded, and domains and columns are given by index."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from causalda_core.models.correcting.learned import Learned
from causalda_core.models.correcting.space import TargetRows
from causalda_core.models.tabular.calibration.calibration import Calibration
from causalda_core.models.tabular.generator.generative_model import GenerativeModel
from causalda_core.models.tabular.prediction.ensemble import Ensemble
from causalda_core.models.tabular.prediction.parts import Mixed, Part
from causalda_core.models.tabular.rows import Rows, TrainingRows

_USUAL_SKILL = 0.5
"""For a model of an earlier release, which did not store its own."""
_SKILL_TO_BELIEVE, _MOST_DISAGREEMENT, _MOST_BELIEVED = 0.8, 0.1, 10_000


class TabularModel(GenerativeModel):
    """The generative model, with the predictors.

    Attributes:
        predictors: One for each domain, or none without a label. A target's knows none of its labels.
        learned: For each target with labels, the correction that they make to its predictor.
        aligned: For each target, the readings with its columns centred and standardised.
        reliance: For each domain, the weight of the adapted prediction in its predictor.
        source_only: The predictor that ignores the domains. The first releases stored none.
        in_line: The ensemble that learned from the sources once they were aligned. Files before version 6 have none.
        aligning_log_odds: The evidence from leaving each source out that aligning pays.
        marked: Whether the user's own graph says which modules change.
        calibration: The correction of generated rows. The paper's preset and files before version 7 have none.
    """

    predictors: tuple[Part, ...] = ()
    learned: Mapping[int, Learned] = {}
    aligned: Mapping[int, Mixed] = {}
    reliance: tuple[float, ...] = ()
    source_only: Part | None = None
    in_line: Ensemble | None = None
    aligning_log_odds: float = 0.0
    marked: bool = False
    calibration: Calibration | None = None

    @property
    def skill(self) -> float:
        """The share of the label's variance that the features explain in the sources."""
        return _USUAL_SKILL if self.in_line is None else self.in_line.skill

    def rows_for(
        self,
        labels: Tensor,
        theta: Tensor,
        rng: torch.Generator,
        held: Mapping[int, float] | None = None,
        noise: Tensor | None = None,
    ) -> Tensor:
        """Generate a row for each label. With Gaussian ``noise`` given, they come from the mechanisms alone."""
        if self.calibration and noise is None:
            return self.calibration.generate(self, labels, theta, rng, held)
        noise = self.noise.draw(len(labels), rng) if noise is None else noise
        return self.generate(labels, self.noise.shaped(noise, labels), theta, held)

    def with_believed_labels(self, rows: TrainingRows, seed: int) -> Rows:
        """The dequantised rows. A target's get the labels that its predictor believes in, if that is sure enough.

        They must agree with the target's label prior, so a number is only ranked by its prediction.
        """
        values, rng = rows.dequantised.values.clone(), torch.Generator().manual_seed(seed)
        for target in rows.targets if self.predictors and self.skill >= _SKILL_TO_BELIEVE else ():
            own = (rows.exact.domain == target).nonzero()[:_MOST_BELIEVED, 0]
            answers = self.answers(self.design_matrix(rows.exact.values[own][:, self.inputs]), target)
            shares = self.prior.shares[target] / self.prior.shares[target].sum()
            if not self.classes:
                values[own[answers[:, 0].argsort(stable=True)], -1] = self.prior.evenly(shares, len(own))
            elif (answers.mean(0) - self.prior.level(shares, self.classes)).abs().sum() / 2 < _MOST_DISAGREEMENT:
                values[own, -1] = torch.multinomial(answers.clamp_min(1e-9), 1, generator=rng)[:, 0].float()
        return Rows(values, rows.exact.domain)

    def answers(self, design: Tensor, domain: int) -> Tensor:
        """A domain's prediction for a design matrix, in the generator's terms: without new classes or an offset."""
        if domain not in self.learned:
            return self.predictors[domain](design)
        answers = torch.from_numpy(self.learned[domain].correction(self.label_free(design, domain)))
        if self.classes:
            return torch.nn.functional.normalize(answers[:, : self.classes], p=1)
        return answers - self.learned[domain].label_offset

    def label_free(self, design: Tensor, domain: int) -> TargetRows:
        """These rows with the domain's own predictor, the source-only one and the aligned ones, where it has them."""
        aligned, width = self.aligned.get(domain), design.shape[1]
        parts = [self.predictors[domain], self.source_only, *((aligned.first, aligned.second) if aligned else ())]
        answers = torch.stack([part(design).double() for part in parts if part is not None], dim=1).numpy()
        if self.in_line is None:
            return TargetRows(design.double().numpy(), answers, np.ones(width), _USUAL_SKILL)
        return TargetRows(design.double().numpy(), answers, self.in_line.importance[:width].numpy(), self.in_line.skill)
