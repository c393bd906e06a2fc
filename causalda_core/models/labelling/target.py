"""Some rows or images of one domain, as a fitted model reads them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from causalda_core.data.arguments import as_series, paired_with
from causalda_core.data.new_rows.screening import Strictness
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.errors import InputError
from causalda_core.models.backend import Backend
from causalda_core.models.correcting.space import TargetRows
from causalda_core.models.labelling.given_labels import GivenLabels
from causalda_core.stats.threads import one_thread

_MOST_UNLABELLED = 2000
_MOST_LABELLED = 10_000


@dataclass(frozen=True, eq=False)
class Target:
    """``inputs`` are what the predictors read, and ``reasons`` says for each row why they cannot, or None."""

    backend: Backend
    domain: int
    X: Any
    preparation: Preparation
    frame: pd.DataFrame
    inputs: np.ndarray
    reasons: np.ndarray

    @classmethod
    def read(cls, backend: Backend, X: Any, domain: int, preparation: Preparation) -> Self:
        name = backend.schema.domains[domain]
        screened = backend.read(X, name, True, Strictness.LEAVE_EMPTY, preparation)[0]
        if pd.notna(screened.reasons).all():
            why = f" See the first. {screened.reasons[0]}" if len(screened.reasons) else ""
            raise InputError(f"The model can read none of these rows as rows of '{name}'.{why}")
        return cls(backend, domain, X, preparation, screened.frame, backend.inputs(X, screened.frame), screened.reasons)

    def labels(self, y: Any) -> GivenLabels:
        (y,) = paired_with(self.X, y)
        labels = pd.Series(np.nan, self.frame.index) if y is None else as_series("y", y, self.frame)
        return GivenLabels.read(labels, self.backend.schema.label, self.backend.label_levels)

    @cached_property
    def keys(self) -> np.ndarray:
        """A hash of each row, which is the same on every machine."""
        cells = self.inputs
        if cells.dtype.kind == "f":
            cells = np.nan_to_num(cells.round(5), nan=np.inf).astype("<f8") + 0.0
        digests = b"".join(hashlib.blake2b(row.tobytes(), digest_size=8).digest() for row in cells)
        return np.frombuffer(digests, dtype="<i8")

    def sample(self, known: np.ndarray, least: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The positions of enough readable rows with a label, and of enough without, but at ``least`` so many.

        They are chosen and sorted by their keys, so the order of the caller's rows has no say.
        """
        order = np.argsort(self.keys, kind="stable")
        order = order[pd.isna(self.reasons)[order]]
        return _thinned(order[known[order]], _MOST_LABELLED), _thinned(order[~known[order]], _MOST_UNLABELLED + least)

    def rows(self, positions: np.ndarray) -> TargetRows:
        with one_thread():
            return self.backend.label_free(self.inputs[positions], self.domain)

    def answers(self, positions: np.ndarray) -> np.ndarray:
        with one_thread():
            return encoded_answers(self.backend, self.inputs[positions], self.domain)


def encoded_answers(backend: Backend, inputs: np.ndarray, domain: int) -> np.ndarray:
    """A domain's probabilities or encoded numbers, as its labels have corrected them if it has any."""
    if learned := backend.learned.get(domain):
        return learned.correction(backend.label_free(inputs, domain))
    return backend.outputs(inputs, domain)


def _thinned(positions: np.ndarray, most: int) -> np.ndarray:
    return positions if len(positions) <= most else positions[np.arange(most) * len(positions) // most]
