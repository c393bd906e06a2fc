"""What a fitted model can do. Code outside `models` asks for one of these capabilities, and never for a class.

    Predictor               predicts, and can be saved                        every model
    ├── Autoencoder         has codes, and a graph over them                  CAE
    └── DomainGenerator     knows the domains, has θ, samples and adapts      GDAN, C-GDAN
        ├── ImageGenerator  generates images                                  GDAN on images
        └── TableGenerator  generates rows                                    GDAN on a table, C-GDAN
            └── CausalGenerator  follows a causal graph over the columns      C-GDAN

Test with ``isinstance(model, TableGenerator)``, or refuse other models with `require`. This module does not load torch.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, runtime_checkable

from causalda_core.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from causalda_core.data.encoding import Column
    from causalda_core.data.new_rows.reader import RowReader
    from causalda_core.data.transforms.preparation import Preparation
    from causalda_core.files import PathLike
    from causalda_core.graph.causal_graph import CausalGraph
    from causalda_core.models.base import Answers
    from causalda_core.models.cae.model import CAEModel
    from causalda_core.models.images.model import ImageModel
    from causalda_core.models.labelling.given_labels import OddLabels
    from causalda_core.models.labelling.target import Target
    from causalda_core.models.moving.forecast import Forecast
    from causalda_core.models.schema import Schema
    from causalda_core.models.tabular.model import TabularModel
    from causalda_core.models.targets.fork import Fork
    from causalda_core.models.targets.stated_prior import StatedPrior
    from causalda_core.progress import Progress


@runtime_checkable
class Predictor(Protocol):
    """Any fitted model. `base.Model` describes the members."""

    kind: ClassVar[str]
    has_label_: bool
    label_: str
    label_column_: "Column"
    task_: str
    notes_: list[str]
    stopped_: bool
    image_shape_: tuple[int, ...] | None
    n_features_in_: int
    has_source_only_: bool
    preparation_: "Preparation"

    def predict(
        self, X: Any, domain: Any = None, *, adapted: bool = True, unreadable: str = "empty"
    ) -> "np.ndarray": ...

    def answer(self, X: Any, domain: Any = None, *, adapted: bool = True, unreadable: str = "empty") -> "Answers": ...

    def unreadable_rows(self, X: Any, domain: Any = None, *, adapted: bool = True) -> "pd.Series": ...

    def row_reader(self) -> "RowReader": ...

    def with_preparation(self, preparation: "Preparation") -> Self: ...

    def to_bytes(self) -> bytes: ...

    def save(self, path: "PathLike") -> None: ...


@runtime_checkable
class Autoencoder(Predictor, Protocol):
    """A model that compresses each row into a few codes. `CAE` describes the members."""

    preset: Any
    autoencoder_: "CAEModel"
    graph_: "CausalGraph"
    codes_: tuple[str, ...]
    blanket_: tuple[str, ...]
    history_: "pd.DataFrame"
    unstable_columns_: list[str]

    def design_matrix(self, X: Any) -> "np.ndarray": ...

    def transform(self, X: Any) -> "np.ndarray": ...

    def inverse_transform(self, X: Any) -> Any: ...


@runtime_checkable
class DomainGenerator(Predictor, Protocol):
    """A model with a θ and a predictor for each domain. `DomainModel` describes the members."""

    schema_: "Schema"
    domains_: list[Any]
    ordered_: bool
    targets_: list[Any]
    theta_: "pd.DataFrame"
    theta_modules_: dict[str, tuple[str, ...]]
    reliance_: "pd.Series"
    label_shares_: "np.ndarray"
    target_prior_: dict[Any, "StatedPrior"]
    forks_: dict[Any, "Fork"]
    labels_learned_: "pd.Series"

    def adapt(
        self,
        X: Any,
        y: Any = None,
        *,
        domain: Any,
        target_prior: Mapping[Any, Any] | None = None,
        odd_labels: str = "check",
        progress: "Progress | None" = None,
    ) -> Self: ...

    def suggest_labels(
        self, X: Any, n: int = 20, *, domain: Any = None, y: Any = None, random_state: Any = None
    ) -> "np.ndarray": ...

    def odd_labels(self, y: Any) -> list["OddLabels"]: ...

    def answer_with_coverage(self, X: Any, domain: Any, coverage: float, unreadable: str = "empty") -> "Answers": ...

    def target_of(self, X: Any, domain: Any) -> "Target": ...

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
    ) -> tuple[Any, Any]: ...

    def translate(
        self, X: Any, y: Any = None, *, domain: Any = None, to: Any, do: Mapping[str, Any] | None = None
    ) -> Any: ...

    def forecast(self, steps: int = 1) -> "Forecast": ...

    def when_changed(self) -> "pd.DataFrame": ...

    def theta_of(self, domain: Any = None) -> "pd.Series": ...


@runtime_checkable
class ImageGenerator(DomainGenerator, Protocol):
    image_networks_: "ImageModel"
    classes_: "np.ndarray"


@runtime_checkable
class TableGenerator(DomainGenerator, Protocol):
    tabular_: "TabularModel"


@runtime_checkable
class CausalGenerator(TableGenerator, Protocol):
    graph_: "CausalGraph"
    unmarked_changes_: tuple[str, ...]

    def update(
        self, graph: "CausalGraph", X: Any, y: Any, domain: Any = None, *, progress: "Progress | None" = None
    ) -> Self: ...


def require(model: Any, capability: Any, purpose: str, needs_label: bool = True) -> None:
    """Refuse a model that lacks a capability. ``purpose`` names what was asked for, such as "what_changed"."""
    if isinstance(model, capability):
        if needs_label and not model.has_label_:
            raise InputError(f"This model was fitted without a label, which {purpose} needs. Fit it again with y.")
        return
    if isinstance(model, ImageGenerator):
        raise InputError(f"This model reads images, and {purpose} is for tables only.")
    if isinstance(model, Autoencoder):
        raise InputError(f"{purpose} needs a GDAN or CGDAN, since a CAE has no model of the domains. Try compare.")
    if hasattr(model, "require_fitted"):
        model.require_fitted()
    raise InputError(f"{purpose} cannot use this {type(model).__name__}. Give a model that causalda fitted for it.")
