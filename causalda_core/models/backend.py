"""The interface between `DomainModel` and its two back ends, `tabular` and `images`.

`DomainModel.fit` chooses the back end, once. From then on the estimator checks the caller's arguments, and hands the
work to the back end without asking which it is.
"""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from torch import Tensor

from causalda_core.data.new_rows.reader import RowReader
from causalda_core.data.new_rows.screening import Screened, Strictness
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.files import PathLike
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


@dataclass(frozen=True)
class AdaptRequest:
    """The arguments of `adapt`, with the new domain's checked name."""

    X: Any
    y: Any
    name: Any
    seed: int
    progress: Progress | None
    target_prior: Any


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
    def reliance(self) -> np.ndarray:
        """For each domain, the weight of the adapted prediction beside the source-only one."""

    def coordinates(self) -> dict[str, tuple[str, ...]]:
        """The name of each coordinate of θ, with the nodes that it drives."""

    def attributes(self) -> dict[str, Any]:
        """The fitted attributes that this back end adds to the estimator."""

    def row_reader(self, preparation: Preparation) -> RowReader: ...

    def read(
        self, X: Any, domain: Any, adapted: bool, strictness: Strictness, preparation: Preparation
    ) -> tuple[Screened, np.ndarray]:
        """Check new rows, and find each one's domain. The arguments are those of `RowReader.read`."""

    def outputs(self, X: Any, frame: pd.DataFrame, domains: np.ndarray, adapted: bool) -> np.ndarray:
        """For what `read` gave: each class's score, or the encoded number, of shape (rows, outputs)."""

    def sample(self, request: SampleRequest) -> tuple[Any, pd.Series]: ...

    def with_domain(self, request: AdaptRequest, preparation: Preparation) -> Self:
        """A copy that also knows the domain of these rows."""

    def pack(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """Its part of the model file's header, and its tensors."""
