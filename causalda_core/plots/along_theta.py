"""Figures along θ: one row between two domains, and each module's θ through the periods."""

import math
from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from causalda_core.graph.drawing.layout import shortened
from causalda_core.graph.drawing.scene import CHANGING, NEUTRAL
from causalda_core.io.numeric import is_numeric
from causalda_core.names import spelling
from causalda_core.plots.style import GENERATED, finished, text

if TYPE_CHECKING:
    from causalda_core.models.moving.forecast import Forecast

_ACROSS = 3
_MOST_MODULES = 9
_DASHES = ("solid", "dash", "dot")


def row_path(values: pd.DataFrame, predictions: pd.DataFrame, quantity: str, first: str, second: str) -> go.Figure:
    """A panel for the predictions, if there are any, and one for each column. The index holds the positions."""
    titles = [*[quantity] * (not predictions.empty), *values.columns]
    figure, panels = _panels(titles)
    if not predictions.empty:
        panel = panels.pop(0)
        for (name, line), colour in zip(predictions.items(), (GENERATED, NEUTRAL), strict=False):
            figure.add_scatter(x=list(line.index), y=line.tolist(), name=name, mode="lines", line_color=colour, **panel)
        if quantity.startswith("Probability"):
            figure.update_yaxes(range=[-0.03, 1.03], tickformat=".0%", **panel)
    for (_, cells), panel in zip(values.items(), panels, strict=True):
        y = cells.tolist() if is_numeric(cells) else [text(spelling(cell)) for cell in cells]
        line = {"color": GENERATED, "shape": "linear" if is_numeric(cells) else "hvh"}
        figure.add_scatter(x=list(cells.index), y=y, mode="lines", line=line, showlegend=False, **panel)
    for low, high in ((values.index[0], 0), (1, values.index[-1])):
        figure.add_vrect(low, high, fillcolor=NEUTRAL, opacity=0.13, line_width=0)
    return figure.update_xaxes(tickvals=[0, 1], ticktext=[text(shortened(name)) for name in (first, second)])


def theta_over_time(
    theta: pd.DataFrame, modules: Mapping[str, tuple[str, ...]], forecast: "Forecast", jumps: pd.DataFrame
) -> go.Figure:
    """A panel for each of the modules that move most, with a line for each coordinate, its jumps and its forecast."""
    names = pd.Series({coordinate: " + ".join(nodes) for coordinate, nodes in modules.items()})
    shown = theta.var().groupby(names).sum().nlargest(_MOST_MODULES).index
    (figure, panels), last = _panels(list(shown)), len(theta) - 1
    for module, panel in zip(shown, panels, strict=True):
        for coordinate, dash in zip(names.index[names == module], cycle(_DASHES)):
            line, ahead = {"color": GENERATED, "dash": dash}, forecast[coordinate]
            figure.add_scatter(y=theta[coordinate].tolist(), mode="lines+markers", line=line, showlegend=False, **panel)
            band = {"array": [0, forecast.high[coordinate] - ahead], "color": NEUTRAL}
            figure.add_scatter(
                x=[last, last + 1],
                y=[theta[coordinate].iloc[-1], ahead],
                error_y=band,
                name="Forecast, with its band",
                mode="lines",
                line={"color": NEUTRAL, "dash": dash},
                showlegend=coordinate == names.index[names == shown[0]][0],
                **panel,
            )
        for period in jumps.period[jumps.module == module]:
            at = theta.index.get_loc(period)
            figure.add_vrect(at - 1, at, fillcolor=CHANGING, opacity=0.16, line_width=0, **panel)
    if len(jumps):
        mark = {"symbol": "square", "color": CHANGING, "opacity": 0.3}
        figure.add_scatter(x=[None], y=[None], name="Changed beyond chance", mode="markers", marker=mark)
    ticks = [*range(0, last, math.ceil((last + 1) / 4)), last + 1]
    labels = [text(shortened(str(theta.index[at]))) if at <= last else "next" for at in ticks]
    reach = max(0.5, 1.15 * theta.abs().max(axis=None), forecast.high.abs().max(), forecast.low.abs().max())
    return figure.update_xaxes(tickvals=ticks, ticktext=labels).update_yaxes(range=[-reach, reach])


def _panels(titles: list[str]) -> tuple[go.Figure, list[dict[str, int]]]:
    across = min(_ACROSS, len(titles))
    down = math.ceil(len(titles) / across)
    names = [text(shortened(title) if len(title) > 34 else title) for title in titles]
    figure = make_subplots(down, across, subplot_titles=names, horizontal_spacing=0.08, vertical_spacing=0.4 / down)
    figure = finished(figure, 90 + 190 * down).update_annotations(font_size=14)
    figure.update_layout(showlegend=True, margin_t=64, legend={"y": 1, "yref": "container", "yanchor": "top"})
    return figure, [{"row": at // across + 1, "col": at % across + 1} for at in range(len(titles))]
