"""Predictions for new files from a stored model, for the Predict page and the command alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from causalda_core import files
from causalda_core.analysis.resemblance import far_columns
from causalda_core.data.encoding import spelling
from causalda_core.data.image_reading import read_any
from causalda_core.data.preparation import Preparation
from causalda_core.data.reading import Source, Table
from causalda_core.errors import InputError, counted, quoted
from causalda_core.settings import MODEL_TITLES, Reading
from causalda_core.workspace.exports import with_predictions

_MOST_NEW_DOMAINS = 5


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows or images that suit a fitted model."""

    model: Any
    table: Table
    stem: str

    @classmethod
    def read(cls, model: Any, preparation: Preparation, sources: Sequence[Source], options: Reading) -> "NewRows":
        options = replace(options, gaps=tuple(dict.fromkeys([*options.gaps, *preparation.gaps])))
        table, first = read_any(sources, options, model.image_shape_), PurePath(getattr(sources[0], "name", "file"))
        if (table.images is None) != (model.image_shape_ is None):
            wanted = "a table" if model.image_shape_ is None else "images, in a zip, a folder or an .npz"
            raise InputError(f"This model reads {wanted}. Give that in place of '{first}'.")
        columns = list(getattr(model, "feature_names_in_", ()))
        with files.reading("model", "The model"):
            table = preparation.repeated_on(table, columns, unwanted=model.label_)
        return cls(model, table.with_columns(columns), first.stem)

    def require_columns(self) -> None:
        """Raise now what predicting would for a missing column."""
        if self.table.images is None:
            with_predictions(self.model, self.table.frame.head(1), getattr(self.model, "domains_", [None])[0])

    @property
    def named_domain(self) -> Any:
        """The domain that the files name: a column of them, a file's name, or else None."""
        if self.model.kind == "cae":
            return None
        known, frame, by_file = self._known, self.table.frame, self.table.file_column
        if self.table.images is not None:
            # New images may have no labels, and then a folder around their domains passes for the domain.
            columns = [name for name in ("domain", "label") if known & set(frame[name].dropna())]
        elif self.model.domain_column_ in frame.columns and self.model.domain_column_ != by_file:
            columns = [self.model.domain_column_]
        else:
            columns = [by_file] if by_file is not None and known & set(frame[by_file]) else []
        return frame[columns[0]] if columns else self.stem if self.stem in known else None

    @property
    def unknown_domains(self) -> list[str]:
        """Those that the files name, and the model has not met."""
        named = self.named_domain
        names = map(spelling, named.dropna().unique()) if isinstance(named, pd.Series) else ()
        return [name for name in names if name not in self._known]

    @cached_property
    def unseen_categories(self) -> list[str]:
        """What the library warns of, for a page to show."""
        model, frame = self.model, self.table.frame
        columns = (
            model._checked.matrix.categories.columns if model.kind == "cae" else model._description.encoder.columns[:-1]
        )
        return [said for column in columns if column.name in frame and (said := column.on_unseen(frame[column.name]))]

    def doubts(self, domain: Any = None) -> list[str]:
        """A sentence for each domain whose rows here look unlike it. ``domain`` is as in `predictions`."""
        model, frame = self.model, self.table.frame
        if model.kind == "cae" or self.table.images is not None or not hasattr(model, "feature_names_in_"):
            return []
        where, said = self.named_domain if domain is None else domain, []
        for name, rows in frame.groupby(where) if isinstance(where, pd.Series) else [(where, frame)]:
            if far := far_columns(model, rows, name):
                (column, medians), *others = far.items()
                given, usual = (np.format_float_positional(value, 3, fractional=False, trim="-") for value in medians)
                place = "the target" if name is None else quoted([name])
                said.append(
                    f"In {place} the model expects '{column}' to be about {usual}, but here it is about {given}."
                    + f" Also far off: {quoted(dict(others))}." * bool(others)
                    + " Check the units and the domain. If those are right, the model describes this domain poorly."
                )
        return said

    def predictions(self, domain: Any = None, adapted: bool = True) -> pd.DataFrame:
        """Without a ``domain``, each row's is the one that the files name, or else the model's lone target."""
        where = self.named_domain if domain is None else domain
        return with_predictions(self.model, self.table.frame, where, self.table.images, adapted)

    def predictions_as_new(self) -> pd.DataFrame:
        """First find the θ of each unknown domain, or of all the rows as one. No label of theirs is read."""
        model, frame, images, names = self.model, self.table.frame, self.table.images, self.unknown_domains
        if len(names) > _MOST_NEW_DOMAINS:
            raise InputError(
                f"These rows are from {quoted(names)}. Give at most {_MOST_NEW_DOMAINS} new domains at once."
            )
        if names:
            domain = self.named_domain.map(spelling, na_action="ignore")
        else:
            names = [max(self._known, key=len) + " (new)"]  # longer than any, and so unlike all
            domain = pd.Series(names[0], frame.index)
        for name in names:
            model = model.adapt((frame if images is None else images)[(domain == name).to_numpy()], domain=name)
        return with_predictions(model, frame, domain, images)

    @property
    def _known(self) -> set[str]:
        return set(map(spelling, self.model.domains_))


def describe_model(model: Any) -> str:
    shape = model.image_shape_
    reads = f"images of {shape[1]}×{shape[0]} pixels" if shape else counted(model.n_features_in_, "column")
    names = getattr(model, "feature_names_in_", ())
    said = f"A {MODEL_TITLES[model.kind]} that predicts '{model.label_}' from {reads}"
    said += f": {quoted(names, 8)}." if len(names) and not shape else "."
    return said if model.kind == "cae" else f"{said} It knows the domains {quoted(model.domains_, 8)}."
