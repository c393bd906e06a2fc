"""What GDAN and C-GDAN have in common: everything that a user calls, in the user's own names and units."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from causalda_core.data.dataset import Dataset, as_frame, beside, domain_codes, prepare_domains
from causalda_core.data.encoding import Column, Encoder
from causalda_core.data.new_rows.reader import RowReader
from causalda_core.data.new_rows.screening import ANYWHERE, Screened
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.data.value_ranges import Range
from causalda_core.errors import InputError
from causalda_core.files import PathLike
from causalda_core.models import model_file, sampling
from causalda_core.models.base import ReadsNewRows
from causalda_core.models.images.backend import pixels_for
from causalda_core.models.images.model import ImageModel
from causalda_core.models.schema import Schema
from causalda_core.models.tabular import backend, notes
from causalda_core.models.tabular.fit import Fit
from causalda_core.models.tabular.generator.checkpoints import Checkpoint
from causalda_core.models.tabular.generator.devices import device_for
from causalda_core.models.tabular.generator.structure import Structure
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.reporter import Reporter
from causalda_core.progress import Progress
from causalda_core.settings import TrainingSettings, on_theta_dim
from causalda_core.stats.blas import one_blas_thread
from causalda_core.stats.seeds import seed_from
from causalda_core.stats.threads import one_thread


class NotFitted(InputError, NotFittedError):
    pass


class DomainModel(ReadsNewRows, BaseEstimator):
    """A generator with one θ for each domain, and a predictor for each domain.

    Attributes:
        theta_: A DataFrame with a row for each domain and a column for each coordinate.
        theta_modules_: For each of those columns, the nodes whose module it drives.
        domains_, targets_: The names of all domains, and of those that lacked labels.
        label_, domain_column_: The names of ``y`` and of ``domain``, which may have none.
        task_: "classification" or "regression".
        classes_: The classes, in the order of `predict_proba`'s columns.
        label_prior_: The share of each class in each domain: counted, or for a target assumed or estimated.
        reliance_: For each domain, the weight of the adapted prediction beside the source-only one.
        steps_: The steps that a table's generator took.
        image_shape_: The shape of one image, or None for a model of tables.
        notes_: Sentences on anything odd that the fit met.
        stopped_: Whether the progress callback ended training early.
    """

    kind: ClassVar[str]
    task: str
    random_state: Any

    def fit(
        self,
        X: Any,
        y: Any,
        domain: Any = None,
        *,
        progress: Progress | None = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Learn from all domains at once. A missing value in ``y`` means that the row is unlabelled.

        Args:
            progress: If it returns False, training ends there, and the model is as good as it had become.
            checkpoint: For tables, a file that training keeps up to date. If it exists, training goes on from it,
                to the result that it would have had without the break.
        """
        settings = TrainingSettings(**{field.name: getattr(self, field.name) for field in fields(TrainingSettings)})
        device_for(settings.device)
        seed = Checkpoint.seed_in(checkpoint) if checkpoint is not None and self.random_state is None else None
        seed = seed_from(self.random_state if seed is None else seed)
        schema, fitted = self._learn(X, y, domain, settings, seed, progress, checkpoint)
        if excess := on_theta_dim(settings.theta_dim, len(schema.domains)):
            schema.notes.append(excess)
            warnings.warn(excess, stacklevel=2)
        self._adopt(schema, fitted)
        self.preparation_ = Preparation()
        return self

    def adapt(self, X: Any, y: Any = None, *, domain: Any, progress: Progress | None = None) -> Self:
        """A new model that also knows the domain of these rows or images. Only its θ and label prior are fitted.

        ``domain`` is the new domain's name. ``y`` may give some labels, with missing values for the rest.
        Every prediction for an earlier domain stays as it was, and this model is left unchanged.
        """
        seed, (y,) = seed_from(self.random_state), beside(X, y)
        X = X if self._description.image_shape else self.row_reader.prepared(X)
        with one_thread(), one_blas_thread():
            schema, fitted = backend.add(self._description, self._fitted, X, y, domain, seed, progress)
        model = type(self)(**self.get_params(deep=False))
        model._adopt(schema, fitted)
        return model.with_preparation(self.preparation_)

    def predict(self, X: Any, domain: Any = None, *, adapted: bool = True, unreadable: str = "empty") -> np.ndarray:
        """The label of each row.

        Args:
            domain: One name, or one for each row. By default the domain column of X, or else the lone target.
            adapted: With False, a model of tables gives its source-only prediction, the same in every domain.
            unreadable: With "empty", a row that the model cannot read gets a missing value, and `unreadable_rows`
                says why. A column that is wrong as a whole, as in other units, raises `InputError`. With "guess",
                every row is answered as it is.
        """
        return self.answer(X, domain, adapted=adapted, unreadable=unreadable).after_warning().predictions

    def predict_proba(
        self, X: Any, domain: Any = None, *, adapted: bool = True, unreadable: str = "empty"
    ) -> np.ndarray:
        """The probability of each of `classes_`, of shape (rows, classes). The arguments are those of `predict`."""
        if not self._label.size:
            raise InputError(
                f"The label '{self._label.name}' is a number, so it has no class probabilities. "
                "Use predict, or fit with task='classification'."
            )
        return self.answer(X, domain, adapted=adapted, unreadable=unreadable).after_warning().values

    def sample(
        self,
        n: int,
        *,
        domain: Any = None,
        theta: Any = None,
        y: Any = None,
        do: Mapping[str, Any] | None = None,
        label_prior: Any = None,
        random_state: Any = None,
    ) -> tuple[Any, pd.Series]:
        """Generate ``n`` rows or images and their labels, for a domain or at any ``theta``.

        Args:
            domain: A domain's name. With neither this nor ``theta``, the lone target.
            theta: A value for each column of `theta_`: by name, as a Series or dict, or else in order.
            y: One label for all rows, or one for each. By default they follow the domain's prior, or at a
                free ``theta`` the sources'.
            do: An intervention on a table: columns, or the label, and the values to hold them at. Their effects
                follow, and their causes stay as they were.
            label_prior: Whose distribution the labels follow: a domain's name, or a weight for each of several
                domains, such as ``{"Ashford": 0.3, "Brook": 0.7}``. Weights may pass 0 and 1. A label with causes
                follows θ instead, and a label_prior that θ does not give is refused.
            random_state: The same seed gives the same noise at every θ, so rows move smoothly with it.
        """
        where = {"domain": domain, "theta": theta, "y": y, "do": do, "label_prior": label_prior}
        return sampling.sample(self._description, self._fitted, self.theta_, n, random_state=random_state, **where)

    def theta_of(self, domain: Any = None) -> pd.Series:
        """A domain's row of `theta_`, found as `predict` finds it."""
        schema = self._description
        return self.theta_.iloc[schema.given_order.index(schema.index_of(domain))]

    def mix(self, base: Any, modules: Mapping[str, Any]) -> pd.Series:
        """The θ of a domain that nobody observed, for `sample`: that of ``base``, but for some modules.

        ``modules`` maps a node to the domain whose θ its module takes, such as ``{"fever": "Brook"}``.
        """
        wanted = {str(node): self.theta_of(domain) for node, domain in modules.items()}
        return sampling.mixed(self.theta_of(base), wanted, self.theta_modules_)

    def save(self, path: PathLike) -> None:
        """Write the model as one safetensors file, which `causalda_core.load` reads."""
        model_file.write(
            path, self.kind, self.get_params(deep=False), self._description, self._fitted, self.preparation_
        )

    @property
    def row_reader(self) -> RowReader:
        schema = self._description
        used = [schema.encoder.columns[column] for column in self._table("reading rows").inputs]
        numeric, categorical = [c.name for c in used if not c.size], [c for c in used if c.size]
        seen = schema.seen.of_columns(numeric)
        return RowReader(
            schema.features, schema.named, numeric, categorical, seen, schema.known_domains, self.preparation_
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    # For subclasses

    def _learn(
        self,
        X: Any,
        y: Any,
        domain: Any,
        settings: TrainingSettings,
        seed: int,
        progress: Progress | None,
        checkpoint: PathLike | None,
    ) -> tuple[Schema, TabularModel | ImageModel]:
        data = prepare_domains(X, y, domain, self.task)
        schema, frame = Schema.of(data, isinstance(X, pd.DataFrame), domain), as_frame(X).iloc[data.rows]
        schema.ranges = [
            Range() if column.size else Range.of(frame[column.name].mask(np.isnan(values)), data.domain)
            for column, values in zip(data.encoder.columns[:-1], data.values.T, strict=False)
        ]
        schema.label_range = Range.of_label(data.encoder.columns[-1], data.values[:, -1])
        reporter = Reporter(progress, settings.steps, len(data.domains))
        with one_thread(), one_blas_thread():
            data, structure, inputs = self._plan(data, schema, settings, seed, reporter)
            fit = Fit(data, structure, inputs, seed).run(settings, reporter, checkpoint)
            schema.stopped, schema.steps = reporter.stopped, fit.steps
            schema.notes += notes.on_fit(fit, schema)
            self._review(fit, schema)
        return schema, fit.fitted

    def _plan(
        self, data: Dataset, schema: Schema, settings: TrainingSettings, seed: int, reporter: Reporter
    ) -> tuple[Dataset, Structure, list[str]]:
        """The columns to generate, their wiring, and those that the predictors read."""
        raise NotImplementedError

    def _review(self, fit: Fit, schema: Schema) -> None:
        """Add to ``about`` what else there is to say of a fit."""

    def _adopt(self, schema: Schema, fitted: TabularModel | ImageModel) -> None:
        """Take on the result of a fit or of loading, and derive the public attributes from it."""
        self._about, self._fitted = schema, fitted.requires_grad_(False)
        for stale in ("classes_", "label_prior_"):
            self.__dict__.pop(stale, None)
        shown = schema.given_order
        self.domains_ = [schema.domains[index] for index in shown]
        self.targets_ = [schema.domains[index] for index in shown if schema.is_target[index]]
        self.label_, self.notes_, self.stopped_ = self._label.name, list(schema.notes), schema.stopped
        self.domain_column_, self.steps_ = schema.domain_column, schema.steps
        self.feature_names_in_ = np.array(schema.features, dtype=object)
        self.image_shape_ = schema.image_shape
        self.n_features_in_ = math.prod(schema.image_shape) if schema.image_shape else len(schema.features)
        self.theta_modules_ = self._name_coordinates(fitted, schema.encoder)
        rows = pd.Index(self.domains_, name="domain", tupleize_cols=False)
        theta = fitted.theta[shown].double().numpy()
        self.theta_ = pd.DataFrame(theta, index=rows, columns=list(self.theta_modules_))
        reliances = [fitted.panels[index].reliance for index in shown] if isinstance(fitted, TabularModel) else 1.0
        self.reliance_ = pd.Series(reliances, index=rows, name="reliance")
        self.task_ = "classification" if self._label.size else "regression"
        if self._label.size:
            self.classes_ = self._label.predictions(np.arange(self._label.size))
            shares = fitted.shares[shown].double().numpy()
            self.label_prior_ = pd.DataFrame(shares / shares.sum(1, keepdims=True), rows, self.classes_)

    def _name_coordinates(self, fitted: TabularModel | ImageModel, encoder: Encoder) -> dict[str, tuple[str, ...]]:
        if isinstance(fitted, ImageModel):
            return {f"theta_{number + 1}": ("image",) for number in range(fitted.theta.shape[1])}
        names = {}
        for module in fitted.generator.structure.modules:
            nodes = tuple(encoder.names[column] for column in module.columns)
            for number in range(1, module.theta_dim + 1):
                names[self._coordinate_name(nodes, number, module.theta_dim)] = nodes
        return names

    def _coordinate_name(self, nodes: tuple[str, ...], number: int, of: int) -> str:
        raise NotImplementedError

    @property
    def _description(self) -> Schema:
        if not self.__sklearn_is_fitted__():
            raise NotFitted(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._about

    @property
    def _label(self) -> Column:
        return self._description.encoder.columns[-1]

    @property
    def _images(self) -> ImageModel:
        """The networks of an image model, for the analyses that look inside."""
        assert isinstance(self._fitted, ImageModel)
        return self._fitted

    def _table(self, wanted: str) -> TabularModel:
        """The networks of a model of tables, for what only those can do."""
        if self._description.image_shape is not None:
            raise InputError(f"This model reads images, and {wanted} is for tables only.")
        assert isinstance(self._fitted, TabularModel)
        return self._fitted

    def _read(self, X: Any, domain: Any, adapted: bool, unreadable: str) -> tuple[Screened, np.ndarray]:
        if not adapted and self._table("adapted=False").source_only is None:
            raise InputError("This model is from an earlier release, and has no source-only prediction. Train again.")
        if self._description.image_shape is None:
            return super()._read(X, domain, adapted, unreadable)
        frame = pd.DataFrame(index=range(len(pixels_for(self._description, X))))
        return Screened(frame, np.full(len(frame), None), []), self._domain_indices(beside(X, domain)[0], frame)

    def _outputs(self, X: Any, frame: pd.DataFrame, indices: np.ndarray, adapted: bool) -> np.ndarray:
        schema, fitted = self._description, self._fitted
        with one_thread():
            if isinstance(fitted, ImageModel):
                outputs = (
                    fitted.predictor.probabilities(pixels_for(schema, X), torch.from_numpy(indices)).double().numpy()
                )
            else:
                encoder = Encoder(tuple(schema.encoder.columns[column] for column in fitted.inputs))
                slots = fitted.slots(torch.from_numpy(encoder.encode(frame, quiet=True)))
                outputs = np.full((len(slots), self._label.size or 1), np.nan)
                if not adapted and fitted.source_only is not None:
                    outputs = fitted.source_only(slots).numpy()
                for index in np.unique(indices[indices != ANYWHERE]) if adapted else ():
                    outputs[indices == index] = fitted.answers(slots[indices == index], index).numpy()
        return outputs / outputs.sum(axis=1, keepdims=True) if self._label.size else self._label.predictions(outputs)

    def _domain_indices(self, domain: Any, frame: pd.DataFrame) -> np.ndarray:
        """Each row's domain, where every row must have one."""
        schema = self._description
        if schema.is_one_name(domain):
            return np.full(len(frame), schema.index_of(domain))
        codes, names = domain_codes(domain, frame)
        return np.array([schema.index_of(name) for name in names], dtype=int)[codes]
