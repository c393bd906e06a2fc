"""Columns' distributions, with several groups of rows side by side. Figures hold summaries, not all rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots
from scipy.ndimage import gaussian_filter1d

from causalda_core.io.numeric import as_floats, is_numeric
from causalda_core.names import spelling
from causalda_core.plots.style import domain_colours, finished, text

_BINS = 90
_MOST_BARS = 10
_MOST_POINTS = 500
_ACROSS = 3


@dataclass(frozen=True, eq=False)
class Group:
    """Rows that are drawn in one colour. A ``stressed`` group, such as generated rows, stands out."""

    name: str
    rows: pd.DataFrame
    colour: str
    stressed: bool = False


def by_domain(X: pd.DataFrame, domain: pd.Series, only: Sequence[str] | None = None, suffix: str = "") -> list[Group]:
    """A group for each domain, in its own colour."""
    colours = domain_colours(domain.unique())
    return [Group(name + suffix, X[domain == name], colours[name]) for name in dict.fromkeys(only or colours)]


def is_smooth(values: pd.Series) -> bool:
    """Whether a column is drawn as a quantity, and not as a few levels."""
    return is_numeric(values) and values.nunique() > 6


def shown_levels(values: pd.Series) -> list[object]:
    """The commonest levels, in the order in which an axis lists them."""
    levels = values.value_counts().index[:_MOST_BARS]
    return sorted(levels) if is_numeric(values) else sorted(levels, key=str)


def marginals(groups: Sequence[Group], columns: Sequence[str], frame_by: Sequence[pd.DataFrame] = ()) -> go.Figure:
    """A panel for each column: curves for a number, bars for categories.

    ``frame_by`` fixes the axes to these rows, so that they hold still while a group changes.
    """
    across = 2 if len(columns) == 4 else min(_ACROSS, len(columns))
    down = math.ceil(len(columns) / across)
    figure = make_subplots(down, across, horizontal_spacing=0.08, vertical_spacing=0.36 / down)
    listed: set[str] = set()
    for index, column in enumerate(columns):
        place = {"row": index // across + 1, "col": index % across + 1}
        everything = pd.concat([rows[column].dropna() for rows in frame_by or [g.rows for g in groups]])
        smooth = is_smooth(everything)
        for group in groups:
            if len(values := group.rows[column].dropna()):
                trace = _curve(values, everything, group) if smooth else _bars(values, everything, group)
                trace.update(name=text(group.name), legendgroup=group.name, showlegend=group.name not in listed)
                figure.add_trace(trace, **place)
                listed.add(group.name)
        figure.update_xaxes(title_text=text(column), title_standoff=4, type="linear" if smooth else "category", **place)
        figure.update_yaxes(
            title_text="density" if smooth else "share",
            title_standoff=4,
            showticklabels=not smooth,
            ticks="",
            showgrid=not smooth,
            tickformat=".0%",
            rangemode="tozero",
            **place,
        )
    return finished(figure, 50 + 195 * down)


def scatter(groups: Sequence[Group], x: str, y: str) -> go.Figure:
    figure = go.Figure()
    for group in sorted(groups, key=lambda group: not group.stressed):  # real rows on top
        rows = group.rows.dropna(subset=[x, y])
        rows = rows.sample(_MOST_POINTS, random_state=0) if len(rows) > _MOST_POINTS else rows
        figure.add_scatter(
            x=_axis_values(rows[x]),
            y=_axis_values(rows[y]),
            mode="markers",
            name=text(group.name),
            marker={
                "color": group.colour,
                "size": 6,
                "symbol": "diamond" if group.stressed else "circle",
                "opacity": 0.45 if group.stressed else 0.7,
            },
        )
    figure.update_layout(xaxis_title=text(x), yaxis_title=text(y))
    return finished(figure, 370)


def _axis_values(values: pd.Series) -> list[object]:
    return as_floats(values).tolist() if is_numeric(values) else [text(value) for value in values]


def _curve(values: pd.Series, everything: pd.Series, group: Group) -> go.Scatter:
    numbers, known = as_floats(values), as_floats(everything)
    numbers = numbers[np.isfinite(numbers)]
    low, high = np.quantile(known[np.isfinite(known)], [0.002, 0.998])
    margin = 0.12 * (high - low) or 1.0
    counts, edges = np.histogram(numbers, _BINS, (low - margin, high + margin))
    step, size = edges[1] - edges[0], max(len(numbers), 1)
    width = 0.9 * numbers.std() * size**-0.2 / step if len(numbers) else 1.0  # Silverman's rule
    return go.Scatter(
        x=(edges[:-1] + step / 2).tolist(),
        y=gaussian_filter1d(counts / size / step, np.clip(width, 1, _BINS), mode="constant").tolist(),
        mode="lines",
        line={"color": group.colour, "width": 3 if group.stressed else 2},
        fill="tozeroy" if group.stressed else None,
        fillcolor=f"{group.colour}40",
        hoverinfo="x+name",
    )


def _bars(values: pd.Series, everything: pd.Series, group: Group) -> go.Bar:
    names = [spelling(level) for level in shown_levels(everything)]
    shares = values.value_counts(normalize=True).groupby(spelling).sum()
    return go.Bar(
        x=[text(name) for name in names], y=shares.reindex(names, fill_value=0).tolist(), marker_color=group.colour
    )
