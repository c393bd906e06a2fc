"""A table at a glance: its columns, its domains, and which columns differ most between domains."""

import numpy as np
import pandas as pd

from causalda_core.data.roles import Split, unusable_columns
from causalda_core.io.numeric import as_floats, is_numeric
from causalda_core.names import spelling

_MOST_ROWS = 20_000


def describe_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each column: its kind, its count of missing values, its values, and why it is unusable, if it is."""
    unusable = unusable_columns(frame)
    return pd.DataFrame(
        {
            "column": name,
            "kind": _kind(values),
            "gaps": int(values.isna().sum()),
            "values": _values(values.dropna()),
            "remark": unusable.get(name, "is constant" if values.nunique() == 1 else ""),
        }
        for name, values in frame.items()
    )


def describe_domains(data: Split) -> pd.DataFrame:
    """A row for each domain: its role, and how many of its rows are labelled or held out."""
    if data.y is None:
        counts = pd.DataFrame({"rows": 1, "gaps": data.X.isna().sum(axis=1)}).groupby(data.domain, sort=False).sum()
        return counts.rename_axis("domain").reset_index()
    domain = np.full(len(data.y), "all rows") if data.domain is None else data.domain
    held_out = 0 if data.held_out is None else data.held_out.notna()
    labels = {"rows": 1, "labels used": data.y.notna(), "labels held out": held_out}
    table = pd.DataFrame(labels | {"gaps": data.X.isna().sum(axis=1)}).groupby(domain, sort=False).sum()
    if data.images is not None:
        table = table.drop(columns="gaps").rename(columns={"rows": "images"})
    table.insert(0, "role", ["target" if name in data.targets else "source" for name in table.index])
    return table.rename_axis("domain").reset_index()


def describe_folders(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each domain that `read_images` found."""
    labels = frame.groupby("domain", sort=False)["label"]
    return labels.agg(images="size", labelled="count", classes="nunique").reset_index()


def most_shifted(X: pd.DataFrame, domain: pd.Series) -> list[str]:
    """The columns, ordered by how much of their variance lies between the domains."""
    every = 1 + len(X) // _MOST_ROWS
    X, domain = X[::every], domain[::every]

    def as_numbers(values: pd.Series) -> np.ndarray:
        return as_floats(values) if is_numeric(values) else values.isin(values.value_counts().index[:1]).to_numpy(float)

    numbers = pd.DataFrame(np.array([as_numbers(values) for _, values in X.items()]).T.reshape(len(X), -1))
    numbers = numbers.where(np.isfinite(numbers))
    between = (numbers.groupby(domain.to_numpy()).transform("mean").var() / numbers.var()).where(numbers.var() > 0, 0)
    return list(X.columns[np.argsort(-between.to_numpy(), kind="stable")])


def _kind(values: pd.Series) -> str:
    if values.isna().all():
        return "empty"
    if is_numeric(values):
        return "number"
    return "yes or no" if values.dtype.kind == "b" else "category"


def _values(present: pd.Series) -> str:
    if is_numeric(present) and len(present):
        return f"{present.min():.6g} to {present.max():.6g}"
    common = present.value_counts().index
    shown = ", ".join(spelling(value)[:20] for value in common[:3])
    return f"{shown}, … ({len(common):,})" if len(common) > 3 else shown
