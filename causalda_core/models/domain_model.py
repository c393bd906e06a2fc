"""The estimator behind GDAN and C-GDAN: everything that a user calls, in the user's own names and units."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

import causalda_core as cda
from causalda_core.data.arguments import domain_codes, paired_with
from causalda_core.data.dataset import Dataset
from causalda_core.data.new_rows.reader import RowReader
from causalda_core.data.source_data import rows_of
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.errors import InputError
from causalda_core.files import PathLike
from causalda_core.io.images.pixels import is_images
from causalda_core.models import sampling
from causalda_core.models.backend import AdaptRequest, Backend, FitRequest
from causalda_core.models.base import Model
from causalda_core.models.catalogue import MODEL_KINDS
from causalda_core.models.correcting import learned as learned_labels
from causalda_core.models.images.backend import ImageBackend
from causalda_core.models.images.model import ImageModel
from causalda_core.models.labelling.set_aside import set_aside
from causalda_core.models.labelling.target import Target
from causalda_core.models.moving.estimator import RowMover
from causalda_core.models.new_domain import checked_name, require_open_to_labels
from causalda_core.models.persistence import json_values
from causalda_core.models.recipe import RECIPES, Recipe
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.backend import TabularBackend
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.checkpoints import Checkpoint
from causalda_core.models.tabular.generator.training import device_for
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.plan import Plan
from causalda_core.models.targets.fork import SETTLING_LABELS, level_in_words
from causalda_core.names import plain, positions_in
from causalda_core.progress import Progress
from causalda_core.settings import TrainingSettings, on_theta_dim, require_choice, require_whole
from causalda_core.stats.seeds import seed_from
from causalda_core.stats.threads import one_thread


class DomainModel(RowMover):
    """One generator for all domains, each of which has its own θ and its own predictor.

    Attributes:
        theta_: A DataFrame with a row for each domain and a column for each coordinate of θ.
        theta_modules_: For each of those columns, the nodes whose module it drives.
        domains_, targets_: The names of all domains, and of those that lacked labels.
        ordered_: Whether the domains are periods. ``domains_`` then runs from the first to the last.
        domain_column_: The name of ``domain``, if it had one.
        label_prior_: The share of each class in each domain: counted, or for a target stated, assumed or estimated.
        label_shares_: The same as an array, which for a numeric label has a column for each of its quantiles.
        reliance_: For each domain, the weight of the adapted prediction beside the source-only one.
        forks_: For each target of a table, a `Fork`: its label under each reading of its shift, and which was followed.
        target_prior_: What was stated of each target's label.
        labels_learned_: For each domain, how many of its labels `adapt` has learned, or `fit` as those of a target.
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
        ordered: Any = None,
        target_prior: Mapping[Any, Any] | None = None,
        progress: Progress | None = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Learn from all domains at once.

        Args:
            X: A DataFrame or array with a row for each case or, for GDAN, an array of images.
            y: Each row's label, with a missing value where it is unknown. A domain that lacks labels is a target.
                Any labels that it does have are learned as `adapt` learns them. For a table, None fits without a label:
                the model then does everything but predict.
            domain: The name of each row's domain.
            ordered: Whether the domains are periods, for `forecast`. With True, numbers, dates and names such as
                "week 9" are sorted, and others keep the order of the rows. A list gives the order itself. By default
                only an ordered categorical has one.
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
        return self._fit(X, y, domain, ordered, target_prior, progress, checkpoint)

    def _fit(
        self,
        X: Any,
        y: Any,
        domain: Any,
        ordered: Any,
        target_prior: Mapping[Any, Any] | None,
        progress: Progress | None,
        checkpoint: PathLike | None = None,
        earlier: TabularBackend | None = None,
    ) -> Self:
        settings = self._settings()
        seed = Checkpoint.seed_in(checkpoint) if checkpoint is not None and self.random_state is None else None
        seed = seed_from(self.random_state if seed is None else seed)
        request = FitRequest(X, y, domain, self.task, settings, seed, progress, checkpoint, target_prior, ordered)
        backend: Backend
        few_labels: dict[Any, tuple[np.ndarray, pd.Series]] = {}
        if is_images(X) and MODEL_KINDS[self.kind].reads_images:
            if isinstance(self.preset, Recipe):
                raise InputError("A Recipe is for tables. For images, give the preset 'default' or 'paper'.")
            backend = ImageBackend.fit(request)
        else:
            recipe = self.preset if isinstance(self.preset, Recipe) else RECIPES[self.preset]
            y, few_labels = (y, {}) if y is None else set_aside(X, y, domain)
            backend = TabularBackend.fit(replace(request, y=y), recipe, self._plan, earlier)
        if excess := on_theta_dim(settings.theta_dim, len(backend.schema.trained_on or backend.schema.domains)):
            backend.schema.notes.append(excess)
            warnings.warn(excess, stacklevel=2)
        for name, (rows, labels) in few_labels.items():
            own = rows_of(X if isinstance(X, pd.DataFrame | np.ndarray) else np.asarray(X, dtype=object), rows)
            target = Target.read(backend, own, backend.schema.index_of(name), Preparation())
            backend = self._learn(target, labels.to_numpy(), "never refuse")
        return self._adopt(backend)

    def adapt(
        self,
        X: Any,
        y: Any = None,
        *,
        domain: Any,
        target_prior: Mapping[Any, Any] | None = None,
        odd_labels: str = "check",
        progress: Progress | None = None,
    ) -> Self:
        """Add a domain to a fitted model, or learn a target's labels, without the rows that it was trained on.

        The generator stays as it is. The domain gets its θ, its label prior and its predictor.

        Args:
            X: The domain's rows or images, with those that have no label.
            y: All its labels that are known, with a missing value for the rest. They replace any that the model has
                learned there, so a label can be corrected or withdrawn. `suggest_labels` chooses the rows to label.
            domain: The name of a new domain, or of a target that the model knows.
            target_prior: As for `fit`, and only for a new domain.
            odd_labels: With "check", labels that look mistyped or in other units are refused, or left out with a
                warning if they are a few numbers among good ones. With "learn", every label is taken as it is.
            progress: As for `fit`.

        Returns:
            A new model, in which every prediction for another domain is the same. This one is left unchanged.
        """
        self.require_fitted()
        if y is not None or target_prior:
            self.require_label()
        require_choice("odd_labels", odd_labels, ("check", "learn"))
        backend, name = self._backend, checked_name(domain)
        if is_new := (index := int(positions_in(backend.schema.domains, [name])[0])) < 0:
            request = AdaptRequest(X, name, seed_from(self.random_state), progress, target_prior)
            backend, index = backend.with_domain(request, self.preparation_), len(backend.schema.domains)
        else:
            require_open_to_labels(backend.schema, index, y is not None, bool(target_prior))
        if y is not None:
            target = Target.read(backend, X, index, self.preparation_)
            backend = self._learn(target, y, odd_labels)
            if is_new and target.labels(y).values.notna().all():
                backend.schema.is_target[index] = False
        return type(self)(**self.get_params(deep=False))._adopt(backend).with_preparation(self.preparation_)

    def predict(
        self, X: Any, domain: Any = None, *, theta: Any = None, adapted: bool = True, unreadable: str = "empty"
    ) -> np.ndarray:
        """Predict the label of each row.

        Args:
            X: Rows or images like those that `fit` was given. Columns are matched by name if they have names.
            domain: One name, or one for each row. By default the domain column of X, or else the lone target.
            theta: In place of ``domain``, the θ that the rows are from, such as a `forecast`. They are translated to
                the nearest known domain, and predicted there.
            adapted: With False, a model of tables gives its source-only prediction, the same in every domain.
            unreadable: With "empty", a row that the model cannot read gets a missing value, and `unreadable_rows`
                says why. A column that is wrong as a whole, as in other units, raises `InputError`. With "guess",
                every row is answered as it is.

        Returns:
            An array with a class or a number for each row.
        """
        X, domain = self._at_known_domain(X, domain, theta)
        return self.answer(X, domain, adapted=adapted, unreadable=unreadable).after_warning().predictions

    def predict_proba(
        self, X: Any, domain: Any = None, *, theta: Any = None, adapted: bool = True, unreadable: str = "empty"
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
        X, domain = self._at_known_domain(X, domain, theta)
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
    ) -> tuple[Any, Any]:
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
            The rows or images, in the form that `fit` was given, and a Series of their labels, or None if the
            model has no label.
        """
        self.require_fitted()
        require_whole("n", n, least=1)
        if y is not None:
            self.require_label()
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
            labels=None if y is None else sampling.encoded_labels(y, n, self.schema_.label),
            prior_weights=None if label_prior is None else sampling.domain_weights(label_prior, self.schema_),
            do=do,
            rng=torch.Generator().manual_seed(seed_from(random_state)),
        )
        with one_thread():
            X, labels = self._backend.sample(request)
        if (
            y is not None and labels is not None and self.task_ == "regression"
        ):  # as given, without the rounding of the label's column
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

    def _repr_html_(self) -> str:
        """In a notebook, a fitted model shows its live page, and another its settings."""
        return cda.live_page(self)._repr_html_() if hasattr(self, "schema_") else str(super()._repr_html_())

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def row_reader(self) -> RowReader:
        """The reader of new rows, for a model of a table."""
        return self._backend.row_reader(self.preparation_)

    def restore(self, header: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        """Take on the fit that a model file holds."""
        schema = Schema(**json_values.unpacked(header["description"]))
        learned, tensors = learned_labels.unpack(header["learned"], tensors)
        kind = ImageBackend if schema.image_shape else TabularBackend
        return self._adopt(kind.unpack(schema, header, tensors, learned))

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
        self._start_fitted(self._with_new_classes(backend))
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
        self.ordered_ = schema.ordered
        if not schema.has_label:
            self.has_label_, self.label_, self.task_ = False, None, None  # type: ignore[assignment]
            del self.classes_
        elif schema.label.size:
            self.label_prior_ = pd.DataFrame(self._decoded(shares, None), rows, self.classes_)
        self.labels_learned_ = pd.Series(0, rows, name="labels")
        for index, learned in sorted(backend.learned.items()):
            self._adopt_findings(index, learned.findings)
        for name, value in backend.attributes().items():
            setattr(self, name, value)
        return self

    def _adopt_findings(self, index: int, findings: learned_labels.Findings) -> None:
        """Bring the attributes of a target up to date with what its labels showed."""
        schema, label = self.schema_, self.label_column_
        name, row = schema.domains[index], schema.given_order.index(index)
        level = self._decoded(np.array([findings.level]), index)[0]
        self.labels_learned_.iloc[row], self.notes_ = findings.labels, self.notes_ + findings.notes
        if label.size:
            self.label_prior_.iloc[row] = level
        if (fork := self.forks_.get(name)) is not None:
            self.notes_ = [note for note in self.notes_ if note != fork.note(name)]
            self.reliance_.iloc[row] = findings.reliance
            self.forks_[name] = replace(
                fork,
                followed=level_in_words(level, label) if label.size else float(level[0]),
                reliance=findings.reliance,
                reason="own labels" if findings.labels >= SETTLING_LABELS else fork.reason,
                labels=findings.labels,
            )

    def _pack(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        header, tensors = self._backend.pack()
        learned, of_labels = learned_labels.pack(self._backend.learned)
        return {"description": json_values.packed(vars(self.schema_)), "learned": learned} | header, tensors | of_labels
