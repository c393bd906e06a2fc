"""The interface between `DomainModel` and its two back ends, `tabular` and `images`.

`DomainModel.fit` chooses the back end, once. From then on the estimator checks the caller's arguments, and hands the
work to the back end without asking which it is.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from torch import Tensor

from causalda_core.data.new_rows.reader import RowReader
from causalda_core.data.new_rows.screening import Screened, Strictness
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.files import PathLike
from causalda_core.models.correcting.learned import Learned
from causalda_core.models.correcting.space import TargetRows
from causalda_core.models.sampling import SampleRequest
from causalda_core.models.schema import Schema
from causalda_core.progress import Progress
from causalda_core.settings import TrainingSettings


@dataclass(frozen=True)
class FitRequest:
    """The arguments of `fit`, with the estimator's checked settings."""

    X: Any
    y: Any
    domain: Any
    task: str
    settings: TrainingSettings
    seed: int
    progress: Progress | None
    checkpoint: PathLike | None
    target_prior: Any
    ordered: Any


@dataclass(frozen=True)
class TranslateRequest:
    """The arguments of `translate`. The rows go to the θ ``end``, from their domains' own or else from ``start``."""

    X: Any
    y: Any
    domain: Any
    start: Tensor | None
    end: Tensor
    do: Mapping[str, Any] | None


@dataclass(frozen=True)
class AdaptRequest:
    """The arguments of `adapt`, with the new domain's checked name. Its labels are learned afterwards."""

    X: Any
    name: Any
    seed: int
    progress: Progress | None
    target_prior: Any


@dataclass(frozen=True, eq=False)
class Settling:
    """The rows of ``X`` at these ``positions``, each with an encoded label: its own, or one drawn for it."""

    X: Any
    preparation: Preparation
    positions: np.ndarray
    labels: Tensor
    seed: int


class Backend(Protocol):
    """All that a fit has learned. Domains are indexed as in the ``schema``."""

    @property
    def schema(self) -> Schema: ...

    @property
    def theta(self) -> Tensor:
        """Shape (domains, coordinates)."""

    @property
    def label_shares(self) -> Tensor:
        """Each domain's label prior, of shape (domains, levels of the label)."""

    @property
    def label_levels(self) -> np.ndarray:
        """The encoded label at each of those levels."""

    @property
    def reliance(self) -> np.ndarray:
        """For each domain, the weight of the adapted prediction beside the source-only one, before any labels."""

    @property
    def learned(self) -> Mapping[int, Learned]:
        """For each domain whose labels were learned after training, what they showed."""

    def coordinates(self) -> dict[str, tuple[str, ...]]:
        """The name of each coordinate of θ, with the nodes that it drives."""

    def attributes(self) -> dict[str, Any]:
        """The fitted attributes that this back end adds to the estimator."""

    def row_reader(self, preparation: Preparation) -> RowReader: ...

    def read(
        self, X: Any, domain: Any, adapted: bool, strictness: Strictness, preparation: Preparation
    ) -> tuple[Screened, np.ndarray]:
        """Check new rows, and find each one's domain. The arguments are those of `RowReader.read`."""

    def inputs(self, X: Any, frame: pd.DataFrame) -> np.ndarray:
        """What `read` gave, as the predictors read it."""

    def outputs(self, inputs: np.ndarray, domain: int | None) -> np.ndarray:
        """Each class's score or the encoded number, before any correction by labels. For None, the source-only one."""

    def label_free(self, inputs: np.ndarray, domain: int) -> TargetRows:
        """The same with the readings behind it, as the correction reads them."""

    def sample(self, request: SampleRequest) -> tuple[Any, pd.Series | None]: ...

    def translate(self, request: TranslateRequest, preparation: Preparation) -> Any: ...

    def with_domain(self, request: AdaptRequest, preparation: Preparation) -> Self:
        """A copy that also knows the domain of these rows."""

    def with_labels(self, domain: int, learned: Learned, rows: Settling) -> Self:
        """A copy that keeps ``learned``, and in which the domain's θ and label prior suit these rows."""

    def without_labels(self, domain: int) -> Self:
        """The reverse."""

    def pack(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """Its part of the model file's header, and its tensors."""
