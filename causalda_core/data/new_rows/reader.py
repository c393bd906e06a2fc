"""Reading new rows as the training rows were read. Python, the command and the app all use this reader."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.arguments import as_frame, as_series, paired_with
from causalda_core.data.encoding import Column, require_columns
from causalda_core.data.new_rows.screening import ANYWHERE, Screened, Strictness, screen
from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.errors import InputError, quoted
from causalda_core.names import positions_in, spelling, with_names

_FIRST_ROWS = 200


@dataclass(frozen=True)
class KnownDomains:
    """The domains of a fitted model, in the order in which it indexes them."""

    names: Sequence[Any]
    is_target: Sequence[bool]
    shown_order: Sequence[int]
    column: str | None
    """The name of the domain column in training."""

    def is_one_name(self, domain: Any) -> bool:
        """Whether ``domain`` names a single domain, as a tuple may, and not one for each row."""
        if isinstance(domain, tuple):
            return any(isinstance(name, tuple) and name == domain for name in self.names)
        return not pd.api.types.is_list_like(domain)

    def index_of(self, name: Any) -> int:
        """Find a domain by its name, whatever the case and spaces. None stands for the lone target."""
        known = quoted((self.names[index] for index in self.shown_order), 12)
        if name is None:
            if sum(self.is_target) != 1:
                raise InputError(f"Say which domain you mean: the model has no single target. It knows {known}.")
            return list(self.is_target).index(True)
        if not self.is_one_name(name):
            raise InputError(f"The domain must be one of {known}, but it is {name!r}.")
        if (index := int(positions_in(self.names, [name])[0])) < 0:
            raise InputError(
                f"The model does not know the domain '{name}'. It knows {known}. "
                "Add a new domain with adapt, or train again with its rows included."
            )
        return index

    def indices(self, domain: Any, frame: pd.DataFrame, required: bool = True) -> np.ndarray:
        """Each row's domain index. It is `ANYWHERE` for a missing domain and, unless ``required``, an unknown one."""
        if self.is_one_name(domain):
            codes, names = np.zeros(len(frame), dtype=int), [domain]
        else:
            codes, distinct = pd.factorize(as_series("domain", domain, frame))
            names = distinct.tolist()
        if required and not names and len(frame):
            raise InputError("The domain is missing in every row. Fill it in, or name the domain of all these rows.")
        indices = [self.index_of(name) for name in names] if required else positions_in(self.names, names)
        return np.append(indices, ANYWHERE).astype(int)[codes]

    def column_in(self, frame: pd.DataFrame, features: Sequence[str]) -> pd.Series | None:
        """The frame's domain column: the one named as in training, or else a spare one that holds domains' names."""
        if self.column in frame.columns:
            return frame[self.column]
        for _, values in frame.drop(columns=list(features), errors="ignore").items():
            texts = [value for value in values.dropna()[:_FIRST_ROWS] if isinstance(value, str) and not value.isdigit()]
            if texts and (positions_in(self.names, texts) >= 0).mean() > 0.5:
                return values
        return None


@dataclass(frozen=True, eq=False)
class RowReader:
    """What a fitted model knows of its table.

    Attributes:
        features: The columns of X in training.
        named: Whether those had names. If not, columns are matched by position.
        numeric, categorical: The features that predictions rest on.
        seen: The ranges of the numeric ones.
        domains: None for a model that does not tell domains apart.
    """

    features: list[str]
    named: bool
    numeric: list[str]
    categorical: Sequence[Column]
    seen: SeenRanges
    domains: KnownDomains | None
    preparation: Preparation

    @property
    def columns(self) -> list[str]:
        """Every column that new rows may bring: the features, the domain, and those that operations read or make."""
        return [*self.features, *filter(None, [self._domain_column]), *self.preparation.columns]

    @property
    def text_columns(self) -> list[str]:
        """The columns that held text in training."""
        values = {column.name: column.categories or () for column in self.categorical}
        values |= {self._domain_column: tuple(self.domains.names)} if self.domains and self._domain_column else {}
        return [name for name, known in values.items() if any(isinstance(value, str) for value in known)]

    def prepared(self, X: Any, domain: np.ndarray | None = None) -> pd.DataFrame:
        """X under the training table's column names, after the table's `Preparation`.

        ``domain`` has each row's domain name. It is needed for a code that means "missing" in one domain only.
        """
        frame = with_names(as_frame(X, self.features, by_position=not self.named), self.columns)
        if domain is not None and self._domain_column:
            frame = frame.assign(**{self._domain_column: domain})
        return self.preparation.applied_to(frame, self.features, self._domain_column)

    def require_columns(self, frame: pd.DataFrame) -> None:
        require_columns(frame, [*self.numeric, *(column.name for column in self.categorical)])

    def named_domain(self, frame: pd.DataFrame, required: bool = True) -> pd.Series | None:
        """The domain column of `prepared` rows, or None if they have none."""
        if self.domains is None:
            return None
        if required and self.domains.column is not None:
            self.preparation.require_made(frame, self.domains.column)
        return self.domains.column_in(frame, self.features)

    def read(self, X: Any, domain: Any, adapted: bool, strictness: Strictness) -> tuple[Screened, np.ndarray]:
        """Prepare and screen new rows. Returns them, and the index of each one's domain.

        Args:
            X: The rows.
            domain: One name, or one for each row. By default the rows' own domain column, or else the lone target.
            adapted: Whether the prediction depends on the domain, which must then be known.
            strictness: What to do about cells that the model cannot read.
        """
        frame, (domain,) = self.prepared(X), paired_with(X, domain)
        self.require_columns(frame)
        domain = self.named_domain(frame, adapted) if domain is None else domain
        indices = self.domains.indices(domain, frame, adapted) if self.domains else np.full(len(frame), ANYWHERE)
        names = self.domains.names if self.domains else ()
        if self.preparation.operations and self.domains:
            frame = self.prepared(X, np.array([*map(spelling, names), None])[indices])
        if strictness == Strictness.GUESS:
            rows = Screened(frame, np.full(len(frame), None), [])
        else:
            refuse = strictness == Strictness.REFUSE_COLUMNS
            rows = screen(frame, self.numeric, self.categorical, self.seen, indices, names, refuse)
        if adapted and self.domains:
            no_domain = (indices == ANYWHERE) & pd.isna(rows.reasons)
            rows = replace(rows, reasons=np.where(no_domain, "Its domain is missing.", rows.reasons))
        return rows, indices

    @property
    def _domain_column(self) -> str | None:
        return self.domains.column if self.domains else None
