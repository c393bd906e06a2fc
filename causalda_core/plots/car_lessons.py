"""The figures of the lessons on real cars."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from causalda_core.graph.drawing.scene import NEUTRAL
from causalda_core.plots.lessons import HEIGHT, still
from causalda_core.plots.style import GENERATED, domain_colours

_SOURCE, _TARGET = domain_colours(["source", "target"]).values()
_ERROR = "mean error, in mpg"


def cars(
    source: pd.DataFrame, target: pd.DataFrame, predicted: np.ndarray, labelled: np.ndarray | None = None
) -> go.Figure:
    figure = go.Figure()

    def points(name: str, rows: pd.DataFrame, **marker: object) -> None:
        figure.add_scatter(x=rows["weight"], y=rows["mpg"], mode="markers", name=name, marker={"size": 6} | marker)

    points("source", source, color=_SOURCE, opacity=0.55)
    points("target", target, color=_TARGET, symbol="circle-open")
    points("predicted", target.assign(mpg=predicted), color=GENERATED, symbol="x")
    if labelled is not None and labelled.any():
        points("labelled", target[labelled], color=_TARGET, symbol="diamond", size=11)
    figure.update_xaxes(title_text="weight, as measured").update_yaxes(title_text="miles per gallon", range=[5, 48])
    return still(figure, HEIGHT)


def errors(by_reading: pd.Series, chosen: str) -> go.Figure:
    colours = [GENERATED if name == chosen else NEUTRAL for name in by_reading.index]
    names = [name.replace("Other ", "Other<br>") for name in by_reading.index]
    style = {"orientation": "h", "texttemplate": "%{x:.1f}", "textposition": "outside", "marker_color": colours}
    figure = go.Figure(go.Bar(y=names, x=by_reading, **style))
    figure.update_xaxes(title_text=_ERROR, range=[0, 1.25 * by_reading.max()])
    return still(figure.update_yaxes(autorange="reversed"), HEIGHT)


def learning_curves(by_count: pd.DataFrame, count: int) -> go.Figure:
    """Each method's error, with GDAN's first, up to this many labels."""
    figure, shown = go.Figure(), by_count.loc[:count]
    for name, colour, dash in zip(shown, (GENERATED, _SOURCE, NEUTRAL), ("solid", "dash", "dot"), strict=True):
        figure.add_scatter(
            x=shown.index, y=shown[name], name=name, mode="lines+markers", line={"color": colour, "dash": dash}
        )
    figure.update_xaxes(title_text="labelled cars", tickvals=by_count.index, range=[-2, by_count.index[-1] + 2])
    return still(figure.update_yaxes(title_text=_ERROR, range=[0, 1.1 * by_count.max(axis=None)]), HEIGHT)
