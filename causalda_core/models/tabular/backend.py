"""The back end of GDAN and C-GDAN on tables: from a caller's rows to the encoded model, and back."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from causalda_core.data import cleaning
from causalda_core.data.arguments import as_frame
from causalda_core.data.dataset import Dataset, prepare_domains
from causalda_core.data.encoding import Encoder
from causalda_core.data.new_rows.reader import RowReader
from causalda_core.data.new_rows.screening import Screened, Strictness
from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.data.value_ranges import Range
from causalda_core.errors import InputError
from causalda_core.io.numeric import as_table_of_floats
from causalda_core.models import new_domain
from causalda_core.models.backend import AdaptRequest, FitRequest, Settling, TranslateRequest
from causalda_core.models.correcting.learned import Learned
from causalda_core.models.correcting.space import TargetRows
from causalda_core.models.persistence import json_values
from causalda_core.models.recipe import Recipe
from causalda_core.models.sampling import SampleRequest
from causalda_core.models.schema import Schema
from causalda_core.models.tabular import notes, storage
from causalda_core.models.tabular.adapt import adapt
from causalda_core.models.tabular.adapting.settling import settle_classes, settle_number
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.fit import EarlierFit, fit
from causalda_core.models.tabular.generator.checkpoints import Checkpoint
from causalda_core.models.tabular.generator.structure import most_coordinates
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.plan import Plan
from causalda_core.models.tabular.reporter import Reporter
from causalda_core.models.tabular.rows import Rows, TrainingRows, as_tensor
from causalda_core.models.tabular.sampling import sample_rows
from causalda_core.models.tabular.translation.table_rows import translated
from causalda_core.models.targets.stated_prior import checked_priors
from causalda_core.settings import TrainingSettings
from causalda_core.stats.blas import one_blas_thread
from causalda_core.stats.threads import one_thread

Planner = Callable[[Dataset, Schema, FitContext], Plan]
_SETTLING_ROWS = 400


@dataclass(frozen=True)
class TabularBackend:
    """`Backend` describes the members."""

    schema: Schema
    model: TabularModel
    recipe: Recipe

    def __post_init__(self) -> None:
        self.model.requires_grad_(False)

    @classmethod
    def fit(cls, request: FitRequest, recipe: Recipe, planner: Planner, earlier: Self | None = None) -> Self:
        """An ``earlier`` fit to the same rows lends the parts that the two have in common."""
        data = prepare_domains(request.X, request.y, request.domain, request.task)
        schema = Schema.of(data, isinstance(request.X, pd.DataFrame), request.domain, request.ordered)
        frame = as_frame(request.X).iloc[data.rows]
        schema.ranges = [
            Range() if column.size else Range.of(frame[column.name].mask(np.isnan(values)), data.domain)
            for column, values in zip(data.encoder.columns[:-1], data.values.T, strict=False)
        ]
        schema.label_range = Range.of_label(schema.label, data.values[:, -1])
        targets = [schema.domains[index] for index in schema.given_order if schema.is_target[index]]
        priors = checked_priors(request.target_prior, targets, schema.label)
        schema.stated = {schema.index_of(name): prior for name, prior in priors.items()}
        reporter, rng = Reporter(request.progress, request.settings.steps), torch.Generator().manual_seed(request.seed)
        targets_apart = 0 if Checkpoint.counts_all_domains(request.checkpoint) else len(data.unlabelled_domains)
        most = most_coordinates(len(data.domains), targets_apart)
        context = FitContext(
            recipe, request.settings, rng, reporter, schema.stated, most, schema.given_order * schema.ordered
        )
        with one_thread(), one_blas_thread():
            lent = earlier._to_build_on(schema) if earlier else None
            plan, result = fit(planner(data, schema, context), context, request.checkpoint, lent)
        schema.encoder, schema.graph = plan.data.encoder, plan.graph
        schema.stopped, schema.steps, schema.errors = reporter.stopped, result.training.steps, result.errors
        schema.unmarked_changes = [schema.encoder.names[column] for column in result.unmarked]
        schema.forks = {target: notes.fork_of(target, result, schema.label) for target in result.targets}
        on_update = [notes.on_update(result, schema)] if earlier else []
        schema.notes = list(dict.fromkeys([*on_update, *schema.notes, *plan.notes, *notes.on_fit(result, schema)]))
        return cls(schema, result.model, recipe)

    def with_domain(self, request: AdaptRequest, preparation: Preparation) -> Self:
        rows, name, index = self.row_reader(preparation).prepared(request.X), request.name, len(self.schema.domains)
        priors = checked_priors(request.target_prior, [name], self.schema.label)
        frame, values, seen, cleaning_notes = self._encoded_new_domain(rows)
        new_domain.require_rows(name, int(np.isfinite(values[:, :-1]).any(axis=1).sum()))
        recipe, stated = self.recipe, {index: priors[name]} if priors else {}
        settings = TrainingSettings(steps=recipe.adapt_steps, learning_rate=recipe.adapt_learning_rate, device="cpu")
        reporter, rng = Reporter(request.progress, settings.steps), torch.Generator().manual_seed(request.seed)
        context = FitContext(recipe, settings, rng, reporter, stated)
        ordered = as_tensor(values[np.lexsort(values.T)])  # so that the order of the rows has no say
        with one_thread(), one_blas_thread():
            result = adapt(self.model, ordered, self.schema.encoder, context)

        schema = new_domain.schema_with(self.schema, name, len(values), cleaning_notes)
        schema.stated = schema.stated | stated
        schema.forks = schema.forks | {target: notes.fork_of(target, result, schema.label) for target in result.targets}
        schema.notes += notes.on_targets(result, schema)
        ranges = zip(schema.features, schema.ranges, strict=False)
        schema.ranges = [known.taking_in(frame[column]) if column in frame else known for column, known in ranges]
        schema.seen, schema.stopped = schema.seen.followed_by(seen), schema.stopped or reporter.stopped
        return type(self)(schema, result.model, recipe)

    def with_labels(self, domain: int, learned: Learned, rows: Settling) -> Self:
        model, some, offset = copy.deepcopy(self.model), slice(None, None, 1 + len(rows.labels) // _SETTLING_ROWS), 0.0
        frame = self.row_reader(rows.preparation).prepared(rows.X).iloc[rows.positions[some]]
        values = as_tensor(np.column_stack([self.schema.encoded_features(frame, domain), rows.labels[some]]))
        if model.classes:
            settle_classes(model, domain, values, torch.tensor(learned.findings.level), rows.seed)
        else:
            offset = settle_number(model, domain, values, learned.findings.level[0], rows.seed)
        start = {"theta": self.model.generator.raw_theta[domain], "shares": self.model.prior.shares[domain]}
        if model.calibration:  # the new θ and prior call for other corrections
            start |= model.calibration.of_domain(domain).tables
            values[:, -1] = (values[:, -1] - offset).where(values[:, -1] < (model.classes or torch.inf), torch.nan)
            exact, rng = Rows(values, torch.zeros(len(values))), torch.Generator().manual_seed(rows.seed)
            real = TrainingRows.of(exact, [], model.level_spacing, rng)
            model.calibration = model.calibration.with_domain(model, domain, real.dequantised.values, rows.seed)
        model.learned = {**model.learned, domain: replace(learned, start=start, label_offset=offset)}
        return replace(self, model=model)

    def without_labels(self, domain: int) -> Self:
        if (earlier := self.learned.get(domain)) is None:
            return self
        model = copy.deepcopy(self.model)
        model.learned = {index: own for index, own in model.learned.items() if index != domain}
        model.generator.raw_theta[domain], model.prior.shares[domain] = earlier.start["theta"], earlier.start["shares"]
        if model.calibration:
            model.calibration = model.calibration.with_entry(domain, earlier.start)
        return replace(self, model=model)

    @classmethod
    def unpack(
        cls, schema: Schema, header: dict[str, Any], tensors: dict[str, Tensor], learned: Mapping[int, Learned]
    ) -> Self:
        recipe = json_values.unpacked({"recipe": header["recipe"]})["recipe"]
        model = storage.unpack(schema, recipe, header, tensors)
        model.learned = learned
        return cls(schema, model, recipe)

    def pack(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        header, tensors = storage.pack(self.model)
        return header | json_values.packed({"recipe": self.recipe}), tensors

    @property
    def theta(self) -> Tensor:
        return self.model.theta

    @property
    def label_shares(self) -> Tensor:
        return self.model.prior.shares

    @property
    def label_levels(self) -> np.ndarray:
        return self.model.prior.levels.double().numpy()

    @property
    def learned(self) -> Mapping[int, Learned]:
        return self.model.learned

    @property
    def reliance(self) -> np.ndarray:
        return np.array(self.model.reliance, dtype=float)

    def coordinates(self) -> dict[str, tuple[str, ...]]:
        names: dict[str, tuple[str, ...]] = {}
        for module in self.model.generator.structure.modules:
            nodes = tuple(self.schema.encoder.names[column] for column in module.columns)
            stem = "theta" if self.schema.graph is None else f"theta[{', '.join(nodes)}]"
            numbered = self.schema.graph is None or module.theta_dim > 1
            names |= {f"{stem}_{number + 1}" if numbered else stem: nodes for number in range(module.theta_dim)}
        return names

    def attributes(self) -> dict[str, Any]:
        attributes = {"tabular_": self.model, "has_source_only_": self.model.source_only is not None}
        if self.schema.graph is None:
            return attributes
        return attributes | {"graph_": self.schema.graph, "unmarked_changes_": tuple(self.schema.unmarked_changes)}

    def row_reader(self, preparation: Preparation) -> RowReader:
        schema, inputs = self.schema, self._inputs.columns
        numeric, categorical = [c.name for c in inputs if not c.size], [c for c in inputs if c.size]
        seen = schema.seen.of_columns(numeric)
        return RowReader(schema.features, schema.named, numeric, categorical, seen, schema.known_domains, preparation)

    def read(
        self, X: Any, domain: Any, adapted: bool, strictness: Strictness, preparation: Preparation
    ) -> tuple[Screened, np.ndarray]:
        if not adapted and self.model.source_only is None:
            raise InputError("This model is from an earlier release, and has no source-only prediction. Train again.")
        return self.row_reader(preparation).read(X, domain, adapted, strictness)

    def inputs(self, X: Any, frame: pd.DataFrame) -> np.ndarray:
        return self.model.design_matrix(torch.from_numpy(self._inputs.encode(frame, quiet=True))).numpy()

    def outputs(self, inputs: np.ndarray, domain: int | None) -> np.ndarray:
        predictor = self.model.source_only if domain is None else self.model.predictors[domain]
        assert predictor is not None
        return predictor(torch.from_numpy(inputs)).double().numpy()

    def label_free(self, inputs: np.ndarray, domain: int) -> TargetRows:
        return self.model.label_free(torch.from_numpy(inputs), domain)

    def sample(self, request: SampleRequest) -> tuple[Any, pd.Series | None]:
        frame = sample_rows(self.schema, self.model, request)
        rows = frame.iloc[:, :-1]
        return (rows if self.schema.named else rows.to_numpy()), frame.iloc[:, -1] if self.schema.has_label else None

    def translate(self, request: TranslateRequest, preparation: Preparation) -> Any:
        return translated(self.schema, self.model, self.row_reader(preparation), request)

    def _to_build_on(self, new: Schema) -> EarlierFit | None:
        """This fit without its targets' labels, if it was whole, and made from the rows that ``new`` describes."""
        own = self.schema
        same_rows = (own.domains, own.sizes, own.trained_on, own.stated) == (
            new.domains,
            new.sizes,
            new.trained_on,
            new.stated,
        )
        if (
            own.stopped
            or self.recipe.perceptrons
            or not (same_rows and set(own.encoder.columns) <= set(new.encoder.columns))
        ):
            return None
        return EarlierFit(reduce(type(self).without_labels, self.learned, self).model, own.encoder.names, own.errors)

    @property
    def _inputs(self) -> Encoder:
        """The columns that the predictors read."""
        return Encoder(tuple(self.schema.encoder.columns[column] for column in self.model.inputs))

    def _encoded_new_domain(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, SeenRanges, list[str]]:
        """The rows without their wild cells, the same encoded with an empty label last, their ranges, and notes."""
        features, names = Encoder(self.schema.encoder.columns[:-1]), self.schema.seen.names
        features.encode(frame, quiet=True)  # refuses a missing column, and text among numbers
        numbers = pd.DataFrame(as_table_of_floats(frame.reindex(columns=names)), frame.index, names)
        labels = np.full(len(frame), np.nan)
        numbers, seen, cell_notes = cleaning.without_wild_cells(numbers, np.zeros(len(frame), dtype=int), labels)
        frame = frame.assign(**numbers)
        return frame, np.column_stack([features.encode(frame), labels]), seen, cell_notes
