"""What all three estimators share: scikit-learn's conventions, predicting for new rows, and saving."""

import copy
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from torch import Tensor

from causalda_core import files
from causalda_core.data.arguments import as_series, paired_with
from causalda_core.data.encoding import Column
from causalda_core.data.labels import with_gaps
from causalda_core.data.new_rows.screening import Screened, Strictness
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.errors import InputError, counted
from causalda_core.models.persistence import json_values, tensor_files
from causalda_core.names import plain
from causalda_core.settings import require_choice

_STRICTNESS = {"empty": Strictness.REFUSE_COLUMNS, "never refuse": Strictness.LEAVE_EMPTY, "guess": Strictness.GUESS}


class NotFitted(InputError, NotFittedError):
    """A model was used before `fit`."""


class RowWarning(UserWarning):
    """Some new rows are odd, or get no prediction."""


def strictness_of(unreadable: str) -> Strictness:
    require_choice("unreadable", unreadable, tuple(_STRICTNESS))
    return _STRICTNESS[unreadable]


@dataclass(frozen=True, eq=False)
class Answers:
    """A model's answers to some rows.

    Attributes:
        values: Shape (rows, classes) with each class's probability, or (rows, 1) with the predicted number. NaN in a
            row that the model cannot read.
        classes: None for a numeric label.
        reasons: For each row, why it has no answer, or None.
        doubts: Sentences on what was odd about the rows that were answered.
        region: If a ``coverage`` was asked for, each row's lower and upper bound, or its mask of classes.
    """

    values: np.ndarray
    classes: np.ndarray | None
    reasons: np.ndarray
    doubts: list[str]
    region: np.ndarray | None = None
    coverage: float | None = None

    @property
    def predictions(self) -> np.ndarray:
        """A row without an answer has NaN among numbers, and else None."""
        if self.classes is None:
            return self.values[:, 0]
        predicted, lost = self.classes[self.values.argmax(axis=1)], pd.notna(self.reasons)
        gap: Any = np.nan if self.classes.dtype.kind in "iuf" else None
        return np.where(lost, gap, predicted) if lost.any() else predicted

    @property
    def remarks(self) -> list[str]:
        if not len(lost := np.flatnonzero(pd.notna(self.reasons))):
            return self.doubts
        first = f"The first is row {lost[0] + 1:,}" if len(lost) > 1 else f"It is row {lost[0] + 1:,}"
        return [*self.doubts, f"No prediction for {counted(len(lost), 'row')}. {first}. {self.reasons[lost[0]]}"]

    def after_warning(self) -> Self:
        for remark in self.remarks:
            warnings.warn(remark, RowWarning, stacklevel=3)
        return self


class Model(BaseEstimator):
    """The base of `GDAN`, `CGDAN` and `CAE`.

    Attributes:
        has_label_: False for a GDAN or C-GDAN that was fitted without one. It cannot predict.
        label_: The name of ``y``, or None without a label.
        label_column_: How the label is encoded.
        task_: "classification" or "regression".
        classes_: The classes, in the order of `predict_proba`'s columns. A regression has none.
        image_shape_: The shape of one image, or None for a model of a table.
        has_source_only_: Whether it can also predict without adapting.
        preparation_: The gap codes and made columns of its table, if the app or the command trained it.
        notes_: Sentences on anything odd that the fit met.
        stopped_: Whether the progress callback ended training early.
    """

    # With scikit-learn's metadata routing on, cross-validation then passes each fold its rows' domains.
    __metadata_request__fit: ClassVar = {"domain": True}
    __metadata_request__predict: ClassVar = {"domain": True}
    __metadata_request__predict_proba: ClassVar = {"domain": True}
    __metadata_request__score: ClassVar = {"domain": True}

    kind: ClassVar[str]
    task: str
    random_state: Any
    classes_: np.ndarray
    image_shape_: tuple[int, ...] | None
    n_features_in_: int
    has_source_only_: bool
    notes_: list[str]
    stopped_: bool

    def answer(self, X: Any, domain: Any = None, *, adapted: bool = True, unreadable: str = "empty") -> Answers:
        """What `predict` and `predict_proba` give, with the reasons and doubts that those raise as warnings."""
        self.require_fitted()
        rows, domains = self._read(X, domain, adapted, strictness_of(unreadable))
        values = self._outputs(X, rows.frame, domains, adapted)
        values[pd.notna(rows.reasons)] = np.nan
        return Answers(values, self.classes_ if self.label_column_.size else None, rows.reasons, rows.doubts)

    def unreadable_rows(self, X: Any, domain: Any = None, *, adapted: bool = True) -> pd.Series:
        """Say which rows the model cannot read, and why. The arguments are those of `predict`.

        Returns:
            A Series with the index of X: a sentence for each row without a prediction, and else a missing value.
        """
        self.require_fitted()
        rows = self._read(X, domain, adapted, Strictness.LEAVE_EMPTY)[0]
        return pd.Series(rows.reasons, rows.frame.index, dtype="str", name="reason")

    def score(self, X: Any, y: Any, sample_weight: Any = None, domain: Any = None) -> float:
        """Score the predictions on the rows that have a label. Every such row is answered, even an unreadable one.

        Args:
            X, domain: As for `predict`.
            y: The true labels, with a missing value where one is unknown.
            sample_weight: A weight for each row.

        Returns:
            The accuracy, or R² for a numeric label.
        """
        y, sample_weight, domain = paired_with(X, y, sample_weight, domain)
        predicted = self.answer(X, domain, unreadable="guess").predictions
        rows = X if isinstance(X, pd.DataFrame) else pd.DataFrame(predicted)
        truth = with_gaps(as_series("y", y, rows))
        if not (known := truth.notna().to_numpy()).any():
            raise InputError("No row has a label to score. In cross-validation, give every fold some labelled rows.")
        weights = None if sample_weight is None else as_series("sample_weight", sample_weight, rows)[known]
        if self.label_column_.size:
            right = self.label_column_.encode(truth[known], quiet=True) == self.label_column_.encode(
                pd.Series(predicted[known])
            )
            return float(np.average(right, weights=weights))
        return float(r2_score(truth[known].astype(float), predicted[known], sample_weight=weights))

    def save(self, path: files.PathLike) -> None:
        """Write the model to one file, such as "model.cda", which `causalda_core.load` reads."""
        files.write_bytes(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        """The content of the model file: safetensors, with all that is no tensor as JSON in its header."""
        self.require_fitted()
        header, tensors = self._pack()
        seed = plain(self.random_state)  # a generator object cannot be stored, and has no bearing on a fitted model
        parameters = self.get_params(deep=False) | {"random_state": seed if isinstance(seed, int) else None}
        shared = {"kind": self.kind, "parameters": json_values.packed(parameters)}
        return tensor_files.to_bytes("model", shared | {"preparation": self.preparation_.to_dict()} | header, tensors)

    def with_preparation(self, preparation: Preparation) -> Self:
        """The same fitted model, for rows that have yet to go through ``preparation``."""
        model = copy.copy(self)
        model.preparation_ = preparation
        return model

    def require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFitted(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def require_label(self) -> None:
        if not self.has_label_:
            raise InputError("This model was fitted without a label, so it cannot predict. Fit it again with y.")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "task_")

    def __sklearn_tags__(self) -> Tags:
        """Until it has seen the label, a model passes for a classifier, so that folds are stratified if they can be."""
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = True
        if getattr(self, "task_", self.task) == "regression":
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        else:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    # For subclasses

    def _start_fitted(self, label: Column) -> None:
        """Forget the attributes of any earlier fit, and set those that follow from the label."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.label_column_, self.label_, self.preparation_ = label, label.name, Preparation()
        self.has_label_ = True
        self.task_ = "classification" if label.size else "regression"
        if label.size:
            self.classes_ = label.predictions(np.arange(label.size))

    def _read(self, X: Any, domain: Any, adapted: bool, strictness: Strictness) -> tuple[Screened, np.ndarray]:
        """Check new rows, and find each one's domain, as `RowReader.read` does."""
        raise NotImplementedError

    def _outputs(self, X: Any, frame: pd.DataFrame, domains: np.ndarray, adapted: bool) -> np.ndarray:
        """`Answers.values` for what `_read` gave."""
        raise NotImplementedError

    def _pack(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """What the fit learned: its part of the model file's header, and its tensors."""
        raise NotImplementedError
