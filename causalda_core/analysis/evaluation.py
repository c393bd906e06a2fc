"""Did adapting help? The only reader of held-out labels."""

from causalda_core.analysis.baselines import source_only
from causalda_core.analysis.image_baseline import same_network
from causalda_core.analysis.scores import Comparison, compare
from causalda_core.data.roles import Split
from causalda_core.models.estimator import DomainModel
from causalda_core.settings import MODEL_TITLES, SEED


def evaluate(model: DomainModel, data: Split) -> dict[str, Comparison]:
    """The model beside the source-only baselines, for each target that has held-out labels."""
    if data.held_out is None or data.domain is None or data.held_out.isna().all():
        return {}
    scored = data.held_out.notna().to_numpy()
    X, domain, truth = data.inputs[scored], data.domain[scored], data.held_out[scored]
    baselines = (
        source_only(data.X, data.y, X, data.task, SEED) if data.images is None else same_network(model, data, X, SEED)
    )
    predictions = {MODEL_TITLES[model.kind]: model.predict(X, domain)} | baselines
    comparisons = {}
    for target in domain.unique():
        rows = (domain == target).to_numpy()
        in_target = {method: predicted[rows] for method, predicted in predictions.items()}
        comparisons[target] = compare(truth[rows], in_target, data.task == "classification")
    return comparisons
