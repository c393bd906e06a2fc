"""Figures of a run: its losses, and its scores."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from causalda_core.evaluation.metrics import is_share
from causalda_core.evaluation.scores import SOURCE_ONLY, TargetScore
from causalda_core.graph.drawing.scene import NEUTRAL
from causalda_core.plots.style import GENERATED, finished

_LOSSES = {
    "likelihood": "Misfit to labelled rows",
    "source_mmd": "Distance to the sources (MMD²)",
    "target_mmd": "Distance to the target (MMD²)",
}
_IMAGE_LOSSES = {
    "misfit": "Error in redrawing real images",
    "feature_mmd": "Distance to real images (MMD²)",
    "predictor": "The predictor's error",
}
_ROUNDS = {
    "reconstruction": "Error in rebuilding the rows",
    "label": "Error in the label",
    "structure": "Misfit of the codes to the graph",
    "weights": "Size of the weights",
    "acyclicity": "Distance from having no cycle",
    "blanket": "Codes in the blanket",
}
_LONGEST_JOIN = 30
"""Points further apart than this many steps are from different stages."""

History = Mapping[str, Sequence[Sequence[float]]]
"""Each loss as (step, value) pairs."""


def losses(history: History, planned: int, paper: bool = False) -> go.Figure:
    """The losses of a table's generator over its ``planned`` steps. The paper's preset has no likelihood."""
    titles = {key: title for key, title in _LOSSES.items() if not (paper and key == "likelihood")}
    return _panels(history, titles, max([planned, *(history[key][-1][0] for key in titles if key in history)]))


def image_losses(history: History) -> go.Figure:
    titles = {key: title for key, title in _IMAGE_LOSSES.items() if key in history}
    return _panels(history, titles, max(points[-1][0] for points in history.values()))


def rounds(history: History, planned: int) -> go.Figure:
    """A CAE's four loss terms, its acyclicity measure and its blanket's size."""
    figure = make_subplots(2, 3, subplot_titles=list(_ROUNDS.values()), horizontal_spacing=0.08, vertical_spacing=0.22)
    for index, (key, title) in enumerate(_ROUNDS.items()):
        x, y = ([point[axis] for point in history.get(key, [])] for axis in (0, 1))
        where = {"row": 1 + index // 3, "col": 1 + index % 3}
        figure.add_scatter(x=x, y=y, mode="lines+markers", name=title, line_color=GENERATED, **where)
    figure.update_xaxes(range=[0.5, planned + 0.5], dtick=1).update_xaxes(title_text="round", row=2)
    figure.update_yaxes(rangemode="tozero", exponentformat="none").update_annotations(font_size=14)
    figure.update_yaxes(range=[0, max([1e-3, *(1.1 * h for _, h in history.get("acyclicity", []))])], row=2, col=2)
    return finished(figure, 400).update_layout(showlegend=False)


def _panels(history: History, titles: Mapping[str, str], steps: float) -> go.Figure:
    figure = make_subplots(1, len(titles), subplot_titles=list(titles.values()), horizontal_spacing=0.09)
    for column, (key, title) in enumerate(titles.items(), start=1):
        x: list[float] = []
        y: list[float | None] = []
        for step, value in history.get(key, []):
            if x and step - x[-1] > _LONGEST_JOIN:  # a missing value breaks the line
                x.append(step)
                y.append(None)
            x.append(step)
            y.append(value)
        figure.add_scatter(x=x, y=y, mode="lines", name=title, line_color=GENERATED, row=1, col=column)
    figure.update_xaxes(title_text="step", range=[0, steps]).update_annotations(font_size=14)
    for column, key in enumerate(titles, start=1):
        figure.update_yaxes(visible=key in history, col=column)
    return finished(figure, 250).update_layout(showlegend=False)


def scores(score: TargetScore) -> go.Figure:
    """A bar for each method's leading score, with the model's in colour."""
    methods = list(score.scores)
    values = [score.scores[method][score.metric] for method in methods]
    accuracy, model = is_share(score.metric), score.model
    titles = {model: f"{model}, adapted" if score.adapts else model, SOURCE_ONLY: f"{model}, source only"}
    figure = go.Figure(
        go.Bar(
            y=[titles.get(method, f"{method}, source only") for method in methods],
            x=values,
            text=[score.shown(method) for method in methods],
            textposition="outside",
            cliponaxis=False,
            orientation="h",
            marker_color=[GENERATED if method in titles else NEUTRAL for method in methods],
            marker_opacity=[0.5 if method == SOURCE_ONLY else 1 for method in methods],
            hoverinfo="skip",
        )
    )
    figure.update_yaxes(autorange="reversed", tickfont_size=14)
    figure.update_xaxes(
        title_text=f"{score.metric} ({'higher' if accuracy else 'lower'} is better)",
        range=[0, 1.16 if accuracy else 1.2 * max(values) or 1],
        tickformat=".0%" if accuracy else None,
    )
    return finished(figure, 90 + 40 * len(methods)).update_layout(margin_t=5)
