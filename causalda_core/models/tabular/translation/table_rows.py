"""`translate` for a table, in the caller's terms: reading the rows, moving them, and putting the cells back."""

import math
from typing import Any

import numpy as np
import pandas as pd
import torch

from causalda_core.data.arguments import as_frame, as_series, paired_with
from causalda_core.data.encoding import Column, require_columns
from causalda_core.data.labels import with_gaps
from causalda_core.data.new_rows.reader import RowReader
from causalda_core.data.new_rows.screening import ANYWHERE, Strictness
from causalda_core.data.value_ranges import Range
from causalda_core.errors import InputError, counted
from causalda_core.models.backend import TranslateRequest
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.sampling import held_values
from causalda_core.models.tabular.translation.counterfactuals import Move
from causalda_core.names import with_names

_DIGITS = 5
"""Those of a moved number, counted from its column's standard deviation."""


def translated(schema: Schema, model: TabularModel, reader: RowReader, request: TranslateRequest) -> Any:
    if model.generator.structure.perceptron:
        raise InputError(
            "The paper's networks cannot be run backwards, so they cannot move real rows. Use the default preset."
        )
    X, (y, domain) = request.X, paired_with(request.X, request.y, request.domain)
    screened, domains = reader.read(X, domain, True, Strictness.GUESS)
    frame, features = screened.frame, schema.encoder.columns[:-1]
    require_columns(frame, [column.name for column in features])
    if lacking := int((domains == ANYWHERE).sum()):
        raise InputError(f"The domain is missing in {counted(lacking, 'row')}. Fill it in, or leave those rows out.")
    held = {} if request.do is None else held_values(request.do, schema.encoder, model, has_labels=False)
    labels = _encoded_labels(y, frame, schema)
    cells = with_names(as_frame(X, reader.features, by_position=not reader.named), reader.columns)
    given = list(cells.columns)
    cells = cells.assign(**{column.name: frame[column.name] for column in features if column.name not in given})

    before, after = (np.empty((len(frame), len(features)), dtype=np.float32) for _ in range(2))
    for index in np.unique(domains).tolist():
        own, start = domains == index, model.theta[index] if request.start is None else request.start
        offset = model.learned[index].label_offset if index in model.learned else 0
        before[own] = schema.encoded_features(frame[own], index)
        values = torch.from_numpy(np.column_stack([before[own], labels[own] - offset]).astype(np.float32))
        after[own] = Move(model, start, request.end, index, held).of(values)[:, :-1].numpy()
    ranges = dict(zip(schema.features, schema.ranges, strict=False))
    for place, column in enumerate(features):
        old, new = before[:, place], after[:, place]
        moved = np.isfinite(new) & ~(np.abs(new - old) <= column.level_spacing / 2)
        if place in held and not column.size:  # as given, even outside the column's range
            cells[column.name] = pd.to_numeric({str(name): v for name, v in (request.do or {}).items()}[column.name])
        elif moved.any():
            cells[column.name] = _replaced(
                cells[column.name], moved, _decoded(column, ranges.get(column.name, Range()), new[moved])
            )
    if not isinstance(X, pd.DataFrame):
        return cells[given].to_numpy()
    return cells.set_axis([*X.columns, *cells.columns[len(given) :]], axis=1)


def _encoded_labels(y: Any, frame: pd.DataFrame, schema: Schema) -> np.ndarray:
    """NaN where a label is unknown, or of a class that the generator lacks."""
    if not schema.has_label:
        return np.zeros(len(frame))
    if y is None:
        return np.full(len(frame), np.nan)
    return schema.label.encode(with_gaps(as_series("y", y, frame)))


def _decoded(column: Column, known: Range, encoded: np.ndarray) -> np.ndarray:
    """Numbers are not put on their grid, so that a move can be undone. Only a column with a few levels keeps to those.

    Digits beyond single precision are dropped, or a value that lands in a heap would lie just beside it.
    """
    if column.size or column.level_spacing:
        return np.asarray(column.decode(encoded))
    numbers = column.predictions(encoded).round(_DIGITS - math.floor(math.log10(column.scale)))
    for heap in known.heaps:
        numbers[np.abs(numbers - heap) < column.scale / 10 ** (_DIGITS - 1)] = heap
    return numbers


def _replaced(cells: pd.Series, where: np.ndarray, new: np.ndarray) -> pd.Series:
    """The column keeps its type if that can hold the new values."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.cat.add_categories([value for value in pd.unique(new) if value not in cells.cat.categories])
    has_fractions = new.dtype.kind == "f" and bool((new != new.round()).any())
    kind = "float64" if has_fractions and cells.dtype.kind != "f" else cells.dtype
    values = cells.to_numpy(dtype=float if cells.dtype.kind == "f" else object, copy=True, na_value=np.nan)
    values[where] = new
    merged = pd.Series(values, cells.index, name=cells.name)
    try:
        return merged.astype(kind)
    except (TypeError, ValueError):  # text among the numbers
        return merged
