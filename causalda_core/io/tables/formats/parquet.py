"""Parquet files, read with the column types that the same table would have as CSV."""

import io

import pandas as pd

from causalda_core.errors import InputError
from causalda_core.io.limits import require_bytes, require_room
from causalda_core.io.original_cells import OriginalRows


def read_parquet(name: str, content: bytes, as_given: bool = False) -> tuple[pd.DataFrame, OriginalRows | None]:
    import pyarrow as pa
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        meta = file.metadata
        require_room((meta.num_rows, meta.num_columns), name)
        require_bytes(sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups)), name, "unpacks to")
        table, columns = file.read(), {}
        table.validate(full=True)
        for title, column in zip(table.column_names, table.columns, strict=True):
            kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
            if pa.types.is_nested(kind) or title in columns:
                fault = "twice" if title in columns else "with lists or records in its cells"
                raise InputError(f"'{name}' has the column '{title}' {fault}. Save it without that column.")
            if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
                columns[title] = column.cast(pa.float64(), safe=False).to_pandas()
            elif pa.types.is_integer(kind):
                columns[title] = column.cast(pa.float64() if column.null_count else pa.int64(), safe=False).to_pandas()
            elif pa.types.is_boolean(kind):
                columns[title] = column.to_pandas().astype("boolean" if column.null_count else bool)
            else:
                text = column.cast(kind).to_pandas().astype("str").str.strip()
                columns[title] = text.mask(text == "")
        columns.pop("__index_level_0__", None)
        given = None
        if as_given:
            given = OriginalRows.of(
                table.select(list(columns)).to_pandas(integer_object_nulls=True, ignore_metadata=True)
            )
    except InputError:
        raise
    except Exception:
        raise InputError(f"'{name}' is damaged, or is not a Parquet file. Save it again.") from None
    if not columns or not len(table):
        raise InputError(f"'{name}' is empty. Choose a file with at least one row.")
    return pd.DataFrame(columns), given
