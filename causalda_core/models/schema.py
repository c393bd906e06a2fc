"""The schema of a fitted GDAN or C-GDAN: its columns and domains in the user's terms, and the notes on its fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.arguments import domain_codes
from causalda_core.data.dataset import NO_LABEL, Dataset
from causalda_core.data.encoding import Column, Encoder
from causalda_core.data.new_rows.reader import KnownDomains
from causalda_core.data.periods import period_order
from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.data.value_ranges import Range
from causalda_core.errors import counted, quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.io.numeric import as_table_of_floats
from causalda_core.models.correcting.source_errors import SourceErrors
from causalda_core.models.targets.fork import Fork
from causalda_core.models.targets.stated_prior import StatedPrior
from causalda_core.names import column_name


@dataclass
class Schema:
    """Stored in the model file, so the fields' names are part of its format. The networks index domains as here."""

    encoder: Encoder
    """The generated columns, with the label last."""
    features: list[str]
    """The columns of X at fit, which may be more."""
    domains: list[Any]
    is_target: list[bool]
    given_order: list[int]
    """The domains' indices, in the order in which the caller's rows first name them."""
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
    label_range: Range = field(default_factory=Range)
    seen: SeenRanges = field(default_factory=SeenRanges.unlimited)
    stated: dict[int, StatedPrior] = field(default_factory=dict)
    """What the user said of the label in a target, by the domain's index."""
    forks: dict[int, Fork] = field(default_factory=dict)
    """By the target's index, as they were before any of its labels were learned."""
    trained_on: list[int] | None = None
    """The domains whose labels the networks were trained on. In files before version 6, all that are no target."""
    errors: SourceErrors | None = None
    ordered: bool = False
    """Whether the domains are periods. ``given_order`` then runs from the first to the last."""

    @classmethod
    def of(cls, data: Dataset, named: bool, domain: Any, ordered: Any = None) -> "Schema":
        domain_column = None if getattr(domain, "name", None) is None else column_name(domain.name)
        notes = data.notes
        if data.has_label and not data.is_target.any():
            notes.append("Every domain has labels, so none is a target. The model can still generate them all.")
        if gaps := int(np.isnan(data.values[:, :-1]).sum()):
            notes.append(
                f"The features have {counted(gaps, 'gap')}. The generator learns from the other cells, "
                "and a predictor reads a gap as its domain's average."
                if data.has_label
                else f"The columns have {counted(gaps, 'gap')}. The generator learns from the other cells."
            )
        is_target = data.is_target.tolist()
        schema = cls(
            data.encoder, data.features, data.domains, is_target, data.given_order, notes, named, domain_column
        )
        schema.sizes, schema.seen = np.bincount(data.domain).tolist(), data.seen
        schema.trained_on = np.unique(data.domain[data.labelled]).tolist()
        if order := period_order(ordered, domain, [data.domains[index] for index in data.given_order]):
            schema.ordered, schema.given_order = True, [data.given_order[place] for place in order]
            notes.append(
                f"The periods follow each other as {quoted([data.domains[i] for i in schema.given_order], 12)}."
            )
        return schema

    @property
    def has_label(self) -> bool:
        return self.label.name != NO_LABEL.name

    def encoded_features(self, frame: pd.DataFrame, domain: int) -> np.ndarray:
        """All that the generator makes but the label, with NaN for an absent column and for text or a wild number."""
        features, seen = Encoder(self.encoder.columns[:-1]), self.seen
        numbers = as_table_of_floats(frame.reindex(columns=seen.names))
        numbers = np.where(seen.is_wild(numbers, domain) | ~np.isfinite(numbers), np.nan, numbers)
        frame = frame.assign(**pd.DataFrame(numbers, frame.index, seen.names))
        return features.encode(frame.reindex(columns=features.names), quiet=True)

    def takes_labels(self, domain: int) -> bool:
        """Whether `adapt` can learn this domain's labels, and so judge each by a model that never saw it."""
        return self.is_target[domain] if self.trained_on is None else domain not in self.trained_on

    def decode(self, values: np.ndarray, only: Sequence[str] | None = None) -> pd.DataFrame:
        """Generated values as the user's columns, with the label last."""
        names = self.encoder.names
        ranges = dict(zip(self.features, self.ranges, strict=False)) | {names[-1]: self.label_range}
        columns = self.encoder.select(only or names).columns
        return pd.DataFrame(
            {c.name: ranges.get(c.name, Range()).decode(c, values[:, names.index(c.name)]) for c in columns}
        )

    @property
    def label(self) -> Column:
        return self.encoder.columns[-1]

    def domain_indices(self, domain: Any, frame: pd.DataFrame) -> np.ndarray:
        """The index of each row's domain, given one name or one for each row. Every row must have one."""
        if self.is_one_name(domain):
            return np.full(len(frame), self.index_of(domain))
        codes, names = domain_codes(domain, frame)
        return np.array([self.index_of(name) for name in names], dtype=int)[codes]

    @property
    def known_domains(self) -> KnownDomains:
        return KnownDomains(self.domains, self.is_target, self.given_order, self.domain_column)

    def is_one_name(self, domain: Any) -> bool:
        return self.known_domains.is_one_name(domain)

    def index_of(self, name: Any) -> int:
        return self.known_domains.index_of(name)
