"""The methods of GDAN and C-GDAN that ask for labels, learn from them, and say how sure each prediction is."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.encoding import Column
from causalda_core.data.new_rows.screening import ANYWHERE, Screened, Strictness
from causalda_core.errors import InputError, counted
from causalda_core.models.backend import Backend
from causalda_core.models.base import Answers, Model, strictness_of
from causalda_core.models.labelling import conformal, learning
from causalda_core.models.labelling.given_labels import GivenLabels, OddLabels
from causalda_core.models.labelling.suggestion import suggested
from causalda_core.models.labelling.target import Target, encoded_answers
from causalda_core.models.new_domain import one_name
from causalda_core.names import plain, positions_in
from causalda_core.settings import require_whole
from causalda_core.stats.blas import one_blas_thread
from causalda_core.stats.seeds import seed_from
from causalda_core.stats.threads import one_thread


class LabelWarning(UserWarning):
    """Some of a target's labels are odd, were left out, or are no longer there."""


class LabelLearner(Model):
    """The half of `DomainModel` that predicts: each target's label-free prediction, as its own labels correct it."""

    _backend: Backend

    def suggest_labels(
        self, X: Any, n: int = 20, *, domain: Any = None, y: Any = None, random_state: Any = None
    ) -> np.ndarray:
        """Choose the rows whose labels would tell most about all the others. They are spread over the target.

        Args:
            X: The target's rows or images.
            n: How many to choose. If fewer are left, all those are given.
            domain: The target's name. By default the domain column of X, or else the lone target.
            y: The labels that are known already, with a missing value for the rest.
            random_state: A seed, by default the model's.

        Returns:
            Positions in X, the most useful first. Give their labels to `adapt`.
        """
        require_whole("n", n, least=1)
        target = self.target_of(X, domain)
        labelled, others = target.sample(target.labels(y).values.notna().to_numpy(), least=n)
        positions = np.concatenate([labelled, others])
        rng = np.random.default_rng(seed_from(self.random_state if random_state is None else random_state))
        rows, known = target.rows(positions), np.arange(len(positions)) < len(labelled)
        with one_blas_thread():
            return np.asarray(positions[suggested(rows, n, known, rng)])

    def odd_labels(self, y: Any) -> list[OddLabels]:
        """Name the labels that look mistyped or in other units, and the classes that no source has.

        Args:
            y: A target's labels, with a missing value where one is unknown.

        Returns:
            An `OddLabels` for each kind. Its text says what is odd, and its ``rows`` are positions in ``y``.
        """
        self.require_fitted()
        self.require_label()
        return GivenLabels.read(pd.Series(y), self._backend.schema.label, self._backend.label_levels).odd

    def predict_interval(
        self, X: Any, domain: Any = None, *, coverage: float = 0.9, unreadable: str = "empty"
    ) -> np.ndarray:
        """Give each row an interval that should hold its numeric label.

        The intervals rest on the labels that `adapt` has learned in the row's domain, each judged while it was left
        out. In a target without labels they promise little, and a warning says so.

        Args:
            X, domain, unreadable: As for `predict`.
            coverage: The share of the rows whose label should lie inside.

        Returns:
            An array with each row's lower and upper bound.
        """
        self.require_fitted()
        if self.label_column_.size:
            raise InputError(f"The label '{self.label_}' has classes, so it has no intervals. Use predict_set.")
        return np.asarray(self.answer_with_coverage(X, domain, coverage, unreadable).after_warning().region)

    def predict_set(
        self, X: Any, domain: Any = None, *, coverage: float = 0.9, unreadable: str = "empty"
    ) -> np.ndarray:
        """Give each row a set of classes that should hold its label. The arguments are those of `predict_interval`.

        Returns:
            Booleans, with a row for each row of X and a column for each of `classes_`. A set always holds the
            predicted class, and is empty only if the row has no prediction.
        """
        self.require_fitted()
        if not self.label_column_.size:
            raise InputError(f"The label '{self.label_}' is a number, so it has no sets. Use predict_interval.")
        return np.asarray(self.answer_with_coverage(X, domain, coverage, unreadable).after_warning().region)

    def answer_with_coverage(self, X: Any, domain: Any, coverage: float, unreadable: str = "empty") -> Answers:
        """`answer`, with each row's interval or set, and among its doubts what those cannot promise."""
        self.require_fitted()
        coverage, classes = conformal.checked_coverage(coverage), self.label_column_.size
        rows, domains = self._read(X, domain, True, strictness_of(unreadable))
        inputs, readable = self._backend.inputs(X, rows.frame), pd.isna(rows.reasons)
        values, doubts = np.full((len(domains), classes or 1), np.nan), list(rows.doubts)
        region = np.zeros(values.shape, dtype=bool) if classes else np.full((len(domains), 2), np.nan)
        for index in np.unique(domains[readable & (domains != ANYWHERE)]).tolist():
            own = readable & (domains == index)
            with one_thread():
                answers = encoded_answers(self._backend, inputs[own], index)
                found, caveats = self._region(inputs[own], answers, index, coverage)
            values[own], region[own] = self._decoded(answers, index), self._decoded(found, index)
            doubts += caveats
        return Answers(values, self.classes_ if classes else None, rows.reasons, doubts, region, coverage)

    def target_of(self, X: Any, domain: Any) -> Target:
        """These rows, read as rows of one known domain. This is not part of the public interface."""
        self.require_fitted()
        self.require_label()
        backend = self._backend
        if domain is None and self.image_shape_ is None:
            reader = backend.row_reader(self.preparation_)
            domain = reader.named_domain(reader.prepared(X))
        return Target.read(backend, X, backend.schema.index_of(one_name(domain)), self.preparation_)

    def _learn(self, target: Target, y: Any, policy: str) -> Backend:
        """The target's back end after a round with these labels. `learning.screened` describes the ``policy``."""
        given, notes = learning.screened(target.labels(y), policy)
        name, earlier = target.backend.schema.domains[target.domain], target.backend.learned.get(target.domain)
        notes = [f"In '{name}': {note}" for note in notes]
        backend = learning.learn(target, given, notes, seed_from(self.random_state))
        learned = backend.learned.get(target.domain)
        remarks = list(learned.findings.notes if learned else notes)
        if earlier and (gone := ~np.isin(earlier.left_out.keys, target.keys[given.values.notna()])).any():
            remarks.append(
                f"The model had learned {counted(int(gone.sum()), 'label')} in '{name}' that y lacks, and no longer "
                "uses them. To keep earlier labels, give them again with the new ones."
            )
        for remark in remarks:
            warnings.warn(remark, LabelWarning, stacklevel=3)
        return backend

    @staticmethod
    def _with_new_classes(backend: Backend) -> Column:
        """The label's encoding, with the classes that only targets have after the others."""
        label = backend.schema.label
        for _, learned in sorted(backend.learned.items()):
            new, known = learned.findings.new_classes, label.categories or ()
            if unknown := [name for name, at in zip(new, positions_in(known, new), strict=True) if at < 0]:
                label = replace(label, categories=(*known, *map(plain, unknown)))
        return label

    def _read(self, X: Any, domain: Any, adapted: bool, strictness: Strictness) -> tuple[Screened, np.ndarray]:
        self.require_label()
        return self._backend.read(X, domain, adapted, strictness, self.preparation_)

    def _outputs(self, X: Any, frame: pd.DataFrame, domains: np.ndarray, adapted: bool) -> np.ndarray:
        inputs = self._backend.inputs(X, frame)
        with one_thread():
            if not adapted:
                return self._decoded(self._backend.outputs(inputs, None), None)
            values = np.full((len(domains), self.label_column_.size or 1), np.nan)
            for index in np.unique(domains[domains != ANYWHERE]).tolist():
                own = domains == index
                values[own] = self._decoded(encoded_answers(self._backend, inputs[own], index), index)
        return values

    def _decoded(self, answers: np.ndarray, domain: int | None) -> np.ndarray:
        """A domain's answers, bounds or sets, in the label's units or with a column for each of `classes_`."""
        label, learned = self.label_column_, None if domain is None else self._backend.learned.get(domain)
        if not label.categories:
            unbounded = learned and learned.findings.passes_bounds
            return (replace(label, low=None, high=None) if unbounded else label).predictions(answers)
        new = positions_in(label.categories, learned.findings.new_classes if learned else [])
        values = np.zeros((len(answers), label.size), dtype=answers.dtype)
        values[:, [*range(self._backend.schema.label.size), *new]] = answers
        return values if values.dtype == bool else values / values.sum(axis=1, keepdims=True)

    def _region(
        self, inputs: np.ndarray, answers: np.ndarray, domain: int, coverage: float
    ) -> tuple[np.ndarray, list[str]]:
        """The encoded intervals or sets in one domain, and a sentence if they cannot promise the coverage."""
        backend, needed = self._backend, conformal.labels_needed(coverage)
        schema, learned = backend.schema, backend.learned.get(domain)
        name, kind = schema.domains[domain], "sets" if schema.label.size else "intervals"
        if learned and learned.findings.labels >= needed:
            return conformal.region(answers, conformal.threshold(learned.left_out.scores, coverage)), []
        advice = f"Label at least {needed} of its rows for {kind} of {100 * coverage:g}%."
        if schema.errors is None:
            why = "reads images" if self.image_shape_ else "is from an earlier release"
            raise InputError(f"This model {why}, so its {kind} in '{name}' need labels from there. {advice}")
        if not schema.takes_labels(domain):
            return conformal.region(answers, conformal.threshold(schema.errors.within, coverage)), []
        most = conformal.threshold(schema.errors.across, coverage)
        readings = backend.label_free(inputs, domain).answers
        region = conformal.region_without_labels(readings, backend.reliance[domain], most, coverage)
        has = f"only {counted(learned.findings.labels, 'label')}" if learned else "no labels"
        if learned:  # as wide as without labels, but around the corrected answers, and wide enough for every label
            most = max(most, learned.left_out.scores.max())
            width = most if schema.label.size else np.maximum(np.diff(region) / 2, most)
            region = conformal.region(answers, width)
        return region, [
            f"'{name}' has {has}, so its {kind} rest on the errors in the sources, and on how far the readings of its "
            f"shift disagree. They may hold far fewer labels than asked for. {advice}"
        ]
