"""All that a fit on a table has learned. Values are encoded, and domains and columns are given by index."""

from torch import Tensor

from causalda_core.models.tabular.generator.generative_model import GenerativeModel
from causalda_core.models.tabular.prediction.domain_predictor import DomainPredictor
from causalda_core.models.tabular.prediction.ensemble import Ensemble


class TabularModel(GenerativeModel):
    """The generative model, with the predictors that were trained from it.

    Attributes:
        predictors: One for each domain.
        source_only: The predictor that ignores the domains. The first releases stored none.
        adapting_log_odds: The evidence from leaving each source out that adapting pays.
    """

    predictors: tuple[DomainPredictor, ...] = ()
    source_only: Ensemble | None = None
    adapting_log_odds: float = 0.0

    def answers(self, design: Tensor, domain: int) -> Tensor:
        """A domain's prediction for a design matrix: its own predictor's, blended with the source-only one."""
        predictor = self.predictors[domain]
        adapted = predictor(design)
        if self.source_only is None or predictor.reliance == 1:
            return adapted
        return self.source_only(design).lerp(adapted, predictor.reliance)
