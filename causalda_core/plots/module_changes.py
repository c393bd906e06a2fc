"""The heat map of how much each module changes in each domain."""

import pandas as pd
import plotly.graph_objects as go

from causalda_core.graph.drawing.layout import shortened
from causalda_core.graph.drawing.scene import CHANGING
from causalda_core.plots.style import finished, text

_MOST_WITH_FIGURES = 16


def heat_map(sizes: pd.DataFrame) -> go.Figure:
    """A row for each module and a column for each domain. The scale reaches 1 at least, so small changes stay pale."""
    figure = go.Figure(
        go.Heatmap(
            z=sizes.to_numpy().tolist(),
            zmin=0,
            zmax=max(1.0, sizes.max(axis=None)),
            colorscale=[[0, "#F7F3F6"], [1, CHANGING]],
            texttemplate="%{z:.1f}" if sizes.shape[1] <= _MOST_WITH_FIGURES else "",
            textfont={"color": "#1F2330"},
            hovertemplate="%{y} in %{x}: %{z:.2f}<extra></extra>",
            hoverongaps=False,
            colorbar={"title": "Effect size", "thickness": 12},
            xgap=2,
            ygap=2,
        )
    )
    for axes, names in ((figure.update_xaxes, sizes.columns), (figure.update_yaxes, sizes.index)):
        labels = [text(shortened(str(name))) for name in names]
        axes(tickvals=list(range(len(names))), ticktext=labels, showgrid=False, zeroline=False)
    figure.update_xaxes(side="top").update_yaxes(autorange="reversed")
    return finished(figure, max(220, 90 + 30 * len(sizes)))
