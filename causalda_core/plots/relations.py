"""Two columns against each other, with the domains side by side: what an edge looks like in the data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from causalda_core.io.numeric import as_floats
from causalda_core.names import spelling
from causalda_core.plots.distributions import Group, is_smooth, marginals, scatter, shown_levels
from causalda_core.plots.style import finished, text

_HEIGHT = 290


def relation(groups: Sequence[Group], a: str, b: str | None = None) -> go.Figure:
    """One column's distribution; or points for two numbers, boxes for a number by a category, and else shares."""
    names = [a] if b is None else [a, b]
    groups = [Group(g.name, rows, g.colour) for g in groups if len(rows := g.rows[names].dropna())]
    if not groups:
        return finished(go.Figure().add_annotation(text="No row has values here.", showarrow=False), _HEIGHT)
    everything = pd.concat([group.rows for group in groups])
    if b is None:
        figure = marginals(groups, [a])
    elif is_smooth(everything[a]) and is_smooth(everything[b]):
        figure = scatter(groups, a, b)
    else:
        figure = _by_category(groups, everything, *((b, a) if is_smooth(everything[a]) else (a, b)))
    return finished(figure, _HEIGHT).update_layout(showlegend=True)


def _by_category(groups: Sequence[Group], everything: pd.DataFrame, x: str, y: str) -> go.Figure:
    levels = shown_levels(everything[x])
    boxes, commonest = is_smooth(everything[y]), everything[y].mode().iloc[0]
    figure = go.Figure()
    for group in groups:
        parts = {text(spelling(level)): group.rows[y][group.rows[x] == level] for level in levels}
        parts = {level: values for level, values in parts.items() if len(values)}
        look = {"x": list(parts), "name": text(group.name), "marker_color": group.colour}
        if boxes:
            quantiles = [np.quantile(as_floats(values), [0.05, 0.25, 0.5, 0.75, 0.95]) for values in parts.values()]
            marks = np.reshape(quantiles, (-1, 5)).T.tolist()
            figure.add_box(**look, **dict(zip(("lowerfence", "q1", "median", "q3", "upperfence"), marks, strict=True)))
        else:
            figure.add_bar(**look, y=[float((values == commonest).mean()) for values in parts.values()])
    figure.update_xaxes(title_text=text(x), type="category")
    figure.update_yaxes(
        title_text=text(y if boxes else f"{y} = {spelling(commonest)}"), tickformat=None if boxes else ".0%"
    )
    return figure.update_layout(boxmode="group")
