"""The estimator behind GDAN and C-GDAN: everything that a user calls, in the user's own names and units."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from causalda_core.data.arguments import domain_codes, paired_with
from causalda_core.data.dataset import Dataset
from causalda_core.data.new_rows.reader import RowReader
from causalda_core.data.new_rows.screening import Screened, Strictness
from causalda_core.errors import InputError
from causalda_core.files import PathLike
from causalda_core.io.images.pixels import is_images
from causalda_core.models import sampling
from causalda_core.models.backend import AdaptRequest, Backend, FitRequest
from causalda_core.models.base import Model
from causalda_core.models.catalogue import MODEL_KINDS
from causalda_core.models.images.backend import ImageBackend
from causalda_core.models.images.model import ImageModel
from causalda_core.models.new_domain import checked_name
from causalda_core.models.persistence import json_values
from causalda_core.models.recipe import RECIPES, Recipe
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.backend import TabularBackend
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.checkpoints import Checkpoint
from causalda_core.models.tabular.generator.training import device_for
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.plan import Plan
from causalda_core.names import plain, positions_in
from causalda_core.progress import Progress
from causalda_core.settings import TrainingSettings, on_theta_dim, require_whole
from causalda_core.stats.seeds import seed_from
from causalda_core.stats.threads import one_thread


class DomainModel(Model):
    """One generator for all domains, each of which has its own θ and its own predictor.

    Attributes:
        theta_: A DataFrame with a row for each domain and a column for each coordinate of θ.
        theta_modules_: For each of those columns, the nodes whose module it drives.
        domains_, targets_: The names of all domains, and of those that lacked labels.
        domain_column_: The name of ``domain``, if it had one.
        label_prior_: The share of each class in each domain: counted, or for a target stated, assumed or estimated.
        label_shares_: The same as an array, which for a numeric label has a column for each of its quantiles.
        reliance_: For each domain, the weight of the adapted prediction beside the source-only one.
        forks_: For each target of a table, a `Fork`: its label under each reading of its shift, and which was followed.
        target_prior_: What was stated of each target's label.
        steps_: The steps that a table's generator took.
        schema_: The columns and domains, as the networks index them.
        tabular_, image_networks_: The networks, of which a model has one. They are not part of the public interface.

    `Model` lists the other attributes.
    """

    preset: str | Recipe
    tabular_: TabularModel
    image_networks_: ImageModel

    def fit(
        self,
        X: Any,
        y: Any,
        domain: Any = None,
        *,
        target_prior: Mapping[Any, Any] | None = None,
        progress: Progress | None = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Learn from all domains at once.

        Args:
            X: A DataFrame or array with a row for each case or, for GDAN, an array of images.
            y: Each row's label, with a missing value where it is unknown. A domain that lacks labels is a target.
            domain: The name of each row's domain.
            target_prior: For tables, what you know of the label in a target, by the target's name: "same" as in the
                sources, the shares of some or all classes, such as ``{"ill": 0.8}``, or a numeric label's mean.
                Unlabelled rows often cannot show this, so even a rough figure helps.
            progress: A function that is called at each step. If it returns False, training ends there, and the model
                is as good as it had become.
            checkpoint: For tables, a file that training keeps up to date. If it exists, training goes on from it,
                to the result that it would have had without the break.

        Returns:
            The model itself, fitted.
        """
        settings = self._settings()
        seed = Checkpoint.seed_in(checkpoint) if checkpoint is not None and self.random_state is None else None
        seed = seed_from(self.random_state if seed is None else seed)
        request = FitRequest(X, y, domain, self.task, settings, seed, progress, checkpoint, target_prior)
        backend: Backend
        if is_images(X) and MODEL_KINDS[self.kind].reads_images:
            if isinstance(self.preset, Recipe):
                raise InputError("A Recipe is for tables. For images, give the preset 'default' or 'paper'.")
            backend = ImageBackend.fit(request)
        else:
            recipe = self.preset if isinstance(self.preset, Recipe) else RECIPES[self.preset]
            backend = TabularBackend.fit(request, recipe, self._plan)
        if excess := on_theta_dim(settings.theta_dim, len(backend.schema.domains)):
            backend.schema.notes.append(excess)
            warnings.warn(excess, stacklevel=2)
        return self._adopt(backend)

    def adapt(
        self,
        X: Any,
        y: Any = None,
        *,
        domain: Any,
        target_prior: Mapping[Any, Any] | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Add a domain to a fitted model, without the rows that it was trained on.

        The generator stays as it is. The new domain gets its θ, its label prior and its predictor.

        Args:
            X: The new domain's rows or images.
            y: Any labels of those that are known, with a missing value for the rest.
            domain: The new domain's name.
            target_prior, progress: As for `fit`.

        Returns:
            A new model, in which every prediction for an earlier domain is the same. This one is left unchanged.
        """
        self.require_fitted()
        name, seed = checked_name(self.schema_, domain), seed_from(self.random_state)
        request = AdaptRequest(X, paired_with(X, y)[0], name, seed, progress, target_prior)
        backend = self._backend.with_domain(request, self.preparation_)
        return type(self)(**self.get_params(deep=False))._adopt(backend).with_preparation(self.preparation_)

    def predict(self, X: Any, domain: Any = None, *, adapted: bool = True, unreadable: str = "empty") -> np.ndarray:
        """Predict the label of each row.

        Args:
            X: Rows or images like those that `fit` was given. Columns are matched by name if they have names.
            domain: One name, or one for each row. By default the domain column of X, or else the lone target.
            adapted: With False, a model of tables gives its source-only prediction, the same in every domain.
            unreadable: With "empty", a row that the model cannot read gets a missing value, and `unreadable_rows`
                says why. A column that is wrong as a whole, as in other units, raises `InputError`. With "guess",
                every row is answered as it is.

        Returns:
            An array with a class or a number for each row.
        """
        return self.answer(X, domain, adapted=adapted, unreadable=unreadable).after_warning().predictions

    def predict_proba(
        self, X: Any, domain: Any = None, *, adapted: bool = True, unreadable: str = "empty"
    ) -> np.ndarray:
        """Predict the probability of each class. The arguments are those of `predict`.

        Returns:
            An array with a row for each row of X, and a column for each of `classes_`.
        """
        self.require_fitted()
        if self.task_ == "regression":
            raise InputError(
                f"The label '{self.label_}' is a number, so it has no class probabilities. "
                "Use predict, or fit with task='classification'."
            )
        return self.answer(X, domain, adapted=adapted, unreadable=unreadable).after_warning().values

    def score(self, X: Any, y: Any, sample_weight: Any = None, domain: Any = None) -> float:
        """Score the predictions as `Model.score` does, also in domains that the model has not met.

        Where ``domain`` has a name for each row, each new domain is first added with `adapt`, without its labels. So
        cross-validation can leave whole domains out.
        """
        self.require_fitted()
        model = self
        if not self.schema_.is_one_name(domain):
            rows = X if isinstance(X, pd.DataFrame) else np.asarray(X)
            index = X if isinstance(X, pd.DataFrame) else pd.DataFrame(index=range(len(rows)))
            codes, names = domain_codes(paired_with(X, y, domain)[1], index)
            for code in np.flatnonzero(positions_in(self.domains_, names) < 0):
                model = model.adapt(rows[codes == code], domain=names[code])
        return Model.score(model, X, y, sample_weight, domain)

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
        """Generate rows or images, for a domain or at any θ.

        Args:
            n: How many to generate.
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

        Returns:
            The rows or images, in the form that `fit` was given, and a Series of their labels.
        """
        self.require_fitted()
        require_whole("n", n, least=1)
        if domain is not None and theta is not None:
            raise InputError("Give either domain or theta, not both.")
        if label_prior is not None and y is not None:
            raise InputError(
                "Give either y, which sets the labels, or label_prior, from which they are drawn; not both."
            )
        index = self.schema_.index_of(domain) if theta is None else None
        request = sampling.SampleRequest(
            rows=n,
            theta=sampling.theta_vector(theta, self.theta_) if index is None else self._backend.theta[index],
            domain=index,
            labels=None if y is None else sampling.encoded_labels(y, n, self.label_column_),
            prior_weights=None if label_prior is None else sampling.domain_weights(label_prior, self.schema_),
            do=do,
            rng=torch.Generator().manual_seed(seed_from(random_state)),
        )
        with one_thread():
            X, labels = self._backend.sample(request)
        if y is not None and self.task_ == "regression":  # as given, without the rounding of the label's column
            labels = pd.Series(np.broadcast_to(np.asarray(y, dtype=float), n).copy(), name=labels.name)
        return X, labels

    def theta_of(self, domain: Any = None) -> pd.Series:
        """Give a domain's row of `theta_`. The name is matched as in `predict`, and None is the lone target."""
        self.require_fitted()
        return self.theta_.iloc[self.schema_.given_order.index(self.schema_.index_of(domain))]

    def mix(self, base: Any, modules: Mapping[str, Any]) -> pd.Series:
        """Make the θ of a domain that nobody observed, by taking some modules from other domains.

        Args:
            base: The domain whose θ all other modules keep.
            modules: For a node, the domain whose θ its module takes, such as ``{"fever": "Brook"}``.

        Returns:
            A θ to pass to `sample`.
        """
        wanted = {str(node): self.theta_of(domain) for node, domain in modules.items()}
        return sampling.mixed_theta(self.theta_of(base), wanted, self.theta_modules_)

    def row_reader(self) -> RowReader:
        """The reader of new rows, for a model of a table."""
        return self._backend.row_reader(self.preparation_)

    def restore(self, header: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        """Take on the fit that a model file holds."""
        schema = Schema(**json_values.unpacked(header["description"]))
        return self._adopt((ImageBackend if schema.image_shape else TabularBackend).unpack(schema, header, tensors))

    def _plan(self, data: Dataset, schema: Schema, context: FitContext) -> Plan:
        """Choose how a table's generator is wired. This is all that GDAN and C-GDAN differ in."""
        raise NotImplementedError

    def _settings(self) -> TrainingSettings:
        """The constructor's arguments, checked, and with numpy's numbers as Python's."""
        given = {field.name: getattr(self, field.name) for field in fields(TrainingSettings)}
        given |= {name: plain(value) for name, value in given.items() if isinstance(value, np.generic)}
        if isinstance(self.preset, Recipe):
            given["preset"] = "default"
        settings = TrainingSettings(**given)
        device_for(settings.device)
        return settings

    def _adopt(self, backend: Backend) -> Self:
        """Derive the public attributes from the result of a fit, of `adapt` or of loading."""
        schema = backend.schema
        self._start_fitted(schema.label)
        self._backend, self.schema_, shown = backend, schema, schema.given_order
        self.domains_ = [schema.domains[index] for index in shown]
        self.targets_ = [schema.domains[index] for index in shown if schema.is_target[index]]
        self.notes_, self.stopped_ = list(schema.notes), schema.stopped
        self.domain_column_, self.steps_ = schema.domain_column, schema.steps
        self.feature_names_in_, self.image_shape_ = np.array(schema.features, dtype=object), schema.image_shape
        self.n_features_in_ = math.prod(schema.image_shape or [len(schema.features)])
        self.theta_modules_ = backend.coordinates()
        rows = pd.Index(self.domains_, name="domain", tupleize_cols=False)
        self.theta_ = pd.DataFrame(backend.theta[shown].double().numpy(), rows, list(self.theta_modules_))
        self.reliance_ = pd.Series(backend.reliance[shown], rows, name="reliance")
        self.target_prior_ = {schema.domains[index]: schema.stated[index] for index in shown if index in schema.stated}
        self.forks_ = {schema.domains[index]: schema.forks[index] for index in shown if index in schema.forks}
        self.label_shares_ = shares = backend.label_shares[shown].double().numpy()
        if schema.label.size:
            self.label_prior_ = pd.DataFrame(shares / shares.sum(1, keepdims=True), rows, self.classes_)
        for name, value in backend.attributes().items():
            setattr(self, name, value)
        return self

    def _read(self, X: Any, domain: Any, adapted: bool, strictness: Strictness) -> tuple[Screened, np.ndarray]:
        return self._backend.read(X, domain, adapted, strictness, self.preparation_)

    def _outputs(self, X: Any, frame: pd.DataFrame, domains: np.ndarray, adapted: bool) -> np.ndarray:
        with one_thread():
            outputs = self._backend.outputs(X, frame, domains, adapted)
        return (
            outputs / outputs.sum(axis=1, keepdims=True)
            if self.label_column_.size
            else self.label_column_.predictions(outputs)
        )

    def _pack(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        header, tensors = self._backend.pack()
        return {"description": json_values.packed(vars(self.schema_))} | header, tensors
