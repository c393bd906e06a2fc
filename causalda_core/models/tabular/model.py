"""All that a fit on a table has learned. Values are encoded, and domains and columns are given by index."""

from torch import Tensor

from causalda_core.models.tabular.generator.generative_model import GenerativeModel
from causalda_core.models.tabular.prediction.ensemble import Ensemble
from causalda_core.models.tabular.prediction.parts import Part


class TabularModel(GenerativeModel):
    """The generative model, with the predictors.

    Attributes:
        predictors: One for each domain.
        reliance: For each domain, the weight of the adapted prediction in its predictor.
        source_only: The predictor that ignores the domains. The first releases stored none.
        in_line: The ensemble that learned from the sources once they were aligned. Files before version 6 have none.
        aligning_log_odds: The evidence from leaving each source out that aligning pays.
        marked: Whether the user's own graph says which modules change.
    """

    predictors: tuple[Part, ...] = ()
    reliance: tuple[float, ...] = ()
    source_only: Part | None = None
    in_line: Ensemble | None = None
    aligning_log_odds: float = 0.0
    marked: bool = False

    def answers(self, design: Tensor, domain: int) -> Tensor:
        """A domain's prediction for a design matrix."""
        return self.predictors[domain](design)
