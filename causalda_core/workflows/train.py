"""Training from start to end, for the command and the worker alike.

1. Fit the model, or adapt an earlier one to one more domain or an edited graph. Learn any labels that were typed.
2. Hand the model over, with its table's preparation. A later stop or crash can then no longer lose it.
3. Score it beside the source-only baselines, in each target that has held-out labels.
4. For a generator of tables, run the quick checks of whether to trust it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import causalda_core as cda
from causalda_core.data.roles import Split
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.evaluation.image_baseline import as_baseline, same_network
from causalda_core.evaluation.score_targets import baselines_ahead, evaluate
from causalda_core.evaluation.scores import TargetScore
from causalda_core.evaluation.trust.verdicts import Trust
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.models.catalogue import MODEL_KINDS
from causalda_core.models.loading import new_model
from causalda_core.models.protocols import CausalGenerator, DomainGenerator, ImageGenerator, Predictor, TableGenerator
from causalda_core.progress import Progress
from causalda_core.settings import SEED
from causalda_core.workflows import CHECKING_TRUST
from causalda_core.workflows.live.readers import readers
from causalda_core.workflows.target_prior import Priors


@dataclass(frozen=True)
class NewModel:
    """A model to fit from scratch. ``kind`` is its name in the catalogue, and ``settings`` go to its constructor."""

    kind: str
    settings: Mapping[str, Any]
    graph: CausalGraph | None = None
    checkpoint: Path | None = None
    target_prior: Priors = field(default_factory=dict)

    def fit(self, data: Split, progress: Progress) -> Predictor:
        estimator = new_model(self.kind, self.graph, task=data.task, **self.settings)
        given: dict[str, Any] = {"checkpoint": self.checkpoint, "target_prior": self.target_prior}
        given |= {"ordered": data.periods} if MODEL_KINDS[self.kind].adapts else {}
        options = {name: value for name, value in given.items() if value}  # CAE takes none
        model: Predictor = estimator.fit(data.inputs, data.y, data.domain, progress=progress, **options)
        return model


@dataclass(frozen=True)
class AddedDomain:
    """A fitted model to adapt to the rows of one more domain."""

    model: DomainGenerator
    domain: str
    target_prior: Priors = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return self.model.kind

    def fit(self, data: Split, progress: Progress) -> Predictor:
        assert data.y is not None
        rows = data.domain == self.domain
        return self.model.adapt(
            data.X[rows], data.y[rows], domain=self.domain, target_prior=self.target_prior, progress=progress
        )


@dataclass(frozen=True)
class EditedGraph:
    """A fitted model to update to another graph."""

    model: CausalGenerator
    graph: CausalGraph

    @property
    def kind(self) -> str:
        return self.model.kind

    def fit(self, data: Split, progress: Progress) -> Predictor:
        return self.model.update(self.graph, data.X, data.y, data.domain, progress=progress)


Plan = NewModel | AddedDomain | EditedGraph


@dataclass(frozen=True)
class WithLabels:
    """A round of labels, on the model that another plan makes or on one that is fitted already."""

    start: Plan | DomainGenerator
    learn: Callable[[DomainGenerator], DomainGenerator]

    @property
    def kind(self) -> str:
        return self.start.kind

    def fit(self, data: Split, progress: Progress) -> Predictor:
        model = self.start.fit(data, progress) if isinstance(self.start, Plan) else self.start
        assert isinstance(model, DomainGenerator)
        return self.learn(model)


class TrainingOutput(Protocol):
    """Takes each result of `train` as soon as it exists."""

    def store_model(self, model: Predictor) -> None: ...

    def store_scores(self, scores: dict[str, TargetScore]) -> None: ...

    def store_trust(self, trust: Mapping[str, Trust]) -> None: ...


def train(
    plan: Plan | WithLabels,
    data: Split,
    preparation: Preparation,
    output: TrainingOutput,
    progress: Progress,
    announce: Callable[[str], None] = lambda stage: None,
    stop_asked: Callable[[], bool] | None = None,
    store_readers: Callable[[dict[str, Any]], None] | None = None,
) -> None:
    """Take the four steps above.

    Args:
        preparation: What was done to the table, which the model will repeat on new rows.
        announce: Hears the name of each stage that reports no progress of its own.
        stop_asked: Given if a user can stop the training. The baselines are then fitted first, so that little is left
            to do after a stop, and a stop skips the checks.
        store_readers: Takes an image model's predictor and its source-only twin, for a user's drawings.
    """
    baselines = None
    if stop_asked:
        announce("Fitting the baselines")
        baselines = baselines_ahead(plan.kind, data)
    model = plan.fit(data, progress).with_preparation(preparation)
    output.store_model(model)

    announce("Scoring beside the baselines")
    if isinstance(model, ImageGenerator) and store_readers:
        source_only = same_network(model, data, SEED)
        store_readers(readers(model, source_only.network))
        baselines = None if data.held_out is None else as_baseline(source_only, data)
    output.store_scores(evaluate(model, data, baselines))

    stopped = model.stopped_ or (stop_asked and stop_asked())
    if isinstance(model, TableGenerator) and model.targets_ and not stopped:
        announce(CHECKING_TRUST)
        output.store_trust(cda.check_trust(model, data.X, data.y, data.domain, seeds=0, leave_out=False))


def check_deeply(model: TableGenerator, data: Split, output: TrainingOutput, progress: Progress) -> None:
    """Run all the checks of trust, with those that fit the model again."""
    output.store_trust(cda.check_trust(model, data.X, data.y, data.domain, progress=progress))
