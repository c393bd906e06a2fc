"""What all models share in predicting: how they read new rows, and what they do with those that they cannot."""

import copy
import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from causalda_core.data.new_rows.reader import RowReader
from causalda_core.data.new_rows.screening import Screened, Strictness
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.errors import counted
from causalda_core.settings import require_choice

_STRICTNESS = {"empty": Strictness.REFUSE_COLUMNS, "never refuse": Strictness.LEAVE_EMPTY, "guess": Strictness.GUESS}


class RowWarning(UserWarning):
    """Some new rows are odd, or get no prediction."""


@dataclass(frozen=True, eq=False)
class Answers:
    """A model's answers to some rows.

    Attributes:
        values: Shape (rows, classes) with each class's probability, or (rows, 1) with the predicted number. NaN in a
            row that the model cannot read.
        classes: None for a numeric label.
        reasons: For each row, why it has no answer, or None.
        doubts: Sentences on what was odd about the rows that were answered.
    """

    values: np.ndarray
    classes: np.ndarray | None
    reasons: np.ndarray
    doubts: list[str]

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


class ReadsNewRows:
    """A mixin for fitted models."""

    image_shape_: tuple[int, ...] | None
    preparation_: Preparation = Preparation()
    """The gap codes and made columns of the table that the model was trained on, in the app or the command."""

    @property
    def row_reader(self) -> RowReader:
        raise NotImplementedError

    def with_preparation(self, preparation: Preparation) -> Self:
        """The same fitted model, for rows that have yet to go through ``preparation``."""
        model = copy.copy(self)
        model.preparation_ = preparation
        return model

    def answer(self, X: Any, domain: Any = None, *, adapted: bool = True, unreadable: str = "empty") -> Answers:
        """What `predict` and `predict_proba` give, together with the reasons and doubts that they warn of."""
        rows, indices = self._read(X, domain, adapted, unreadable)
        values = self._outputs(X, rows.frame, indices, adapted)
        values[pd.notna(rows.reasons)] = np.nan
        return Answers(values, getattr(self, "classes_", None), rows.reasons, rows.doubts)

    def unreadable_rows(self, X: Any, domain: Any = None, *, adapted: bool = True) -> pd.Series:
        """For each row that the model cannot read, the reason. The other rows have a missing value."""
        rows = self._read(X, domain, adapted, "never refuse")[0]
        return pd.Series(rows.reasons, rows.frame.index, dtype="str", name="reason")

    def _read(self, X: Any, domain: Any, adapted: bool, unreadable: str) -> tuple[Screened, np.ndarray]:
        require_choice("unreadable", unreadable, tuple(_STRICTNESS))
        return self.row_reader.read(X, domain, adapted, _STRICTNESS[unreadable])

    def _outputs(self, X: Any, frame: pd.DataFrame, indices: np.ndarray, adapted: bool) -> np.ndarray:
        """`Answers.values` for the rows that `_read` gave."""
        raise NotImplementedError
