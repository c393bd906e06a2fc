"""Scoring a model's own predictors on generated rows, whose labels are known."""

from torch import Tensor

from causalda_core.models.domain_model import DomainModel


def row_scores(model: DomainModel, values: Tensor, domain: int) -> Tensor:
    """Under a domain's predictor: 1 for each right class, or each absolute error in the label's units."""
    fitted = model.tabular_
    answers = fitted.answers(fitted.design_matrix(values[:, fitted.inputs]), domain)
    if model.task_ == "classification":
        return (answers.argmax(1) == values[:, -1]).double()
    return (answers[:, 0] - values[:, -1]).abs() * model.schema_.label.scale
