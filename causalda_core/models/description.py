"""What a fitted model knows in words: its columns, its domains, and what it noticed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.dataset import Dataset
from causalda_core.data.encoding import Encoder, spelling
from causalda_core.data.ranges import Range
from causalda_core.errors import InputError, counted, quoted
from causalda_core.graph.causal_graph import CausalGraph


@dataclass
class Description:
    encoder: Encoder
    """The generated columns, with the label last."""
    features: list[str]
    """The columns of X at fit, which may be more."""
    domains: list[Any]
    is_target: list[bool]
    given_order: list[int]
    notes: list[str]
    named: bool
    """Whether X was a DataFrame."""
    domain_column: str | None
    stopped: bool = False
    graph: CausalGraph | None = None
    unmarked_changes: list[str] = field(default_factory=list)
    image_shape: tuple[int, ...] | None = None
    """For a model of images, the shape of one, as the caller gave it."""
    sizes: list[int] = field(default_factory=list)
    """Each domain's rows."""
    ranges: list[Range] = field(default_factory=list)
    """For each of ``features``."""
    steps: int | None = None

    @classmethod
    def of(cls, data: Dataset, named: bool, domain: Any) -> "Description":
        domain_column = None if getattr(domain, "name", None) is None else str(domain.name)
        notes = data.small_domain_notes()
        if not data.is_target.any():
            notes.append("Every domain has labels, so none is a target. The model can still generate them all.")
        if gaps := int(np.isnan(data.values[:, :-1]).sum()):
            notes.append(
                f"The features have {counted(gaps, 'gap')}. The generator learns from the other cells, "
                "and a predictor reads a gap as its domain's average."
            )
        is_target = data.is_target.tolist()
        about = cls(data.encoder, data.features, data.domains, is_target, data.given_order, notes, named, domain_column)
        about.sizes = np.bincount(data.domain).tolist()
        return about

    def decode(self, values: np.ndarray, only: Sequence[str] | None = None) -> pd.DataFrame:
        """Generated values as the user's columns, with the label last."""
        names = self.encoder.names
        frame = self.encoder.select(only or names).decode(values[:, [names.index(name) for name in only or names]])
        for name, held in zip(self.features, self.ranges, strict=False):
            if name in frame and held != Range():
                frame[name] = held.holding(frame[name])
        return frame

    def is_one_name(self, domain: Any) -> bool:
        """Whether ``domain`` names a single domain, as a tuple may, and not one for each row."""
        if isinstance(domain, tuple):
            return any(isinstance(name, tuple) and name == domain for name in self.domains)
        return not pd.api.types.is_list_like(domain)

    def index_of(self, name: Any) -> int:
        """Find a domain by its name, or by how a file would spell it. None stands for the lone target."""
        known = quoted((self.domains[index] for index in self.given_order), 12)
        if name is None:
            if sum(self.is_target) != 1:
                raise InputError(f"Say which domain you mean: the model has no single target. It knows {known}.")
            return self.is_target.index(True)
        if not self.is_one_name(name):
            raise InputError(f"The domain must be one of {known}, but it is {name!r}.")
        matches = [index for index, other in enumerate(self.domains) if type(other) is type(name) and other == name]
        matches += [index for index, other in enumerate(self.domains) if spelling(other) == spelling(name)]
        if not matches:
            raise InputError(
                f"The model does not know the domain '{name}'. It knows {known}. "
                "Add a new domain with adapt, or train again with its rows included."
            )
        return matches[0]
