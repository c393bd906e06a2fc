"""Figures of a run: its losses, and its scores."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from causalda_core.analysis.scores import Comparison
from causalda_core.plots.style import GENERATED, NEUTRAL, finished

_LOSSES = {
    "likelihood": "Misfit to labelled rows",
    "source_mmd": "Distance to the sources (MMD²)",
    "target_mmd": "Distance to the target (MMD²)",
}


def losses(history: Mapping[str, Sequence[Sequence[float]]], steps: int) -> go.Figure:
    """``history`` gives each loss as (step, value) pairs."""
    figure = make_subplots(1, len(_LOSSES), subplot_titles=list(_LOSSES.values()), horizontal_spacing=0.07)
    for column, (key, title) in enumerate(_LOSSES.items(), start=1):
        points = history.get(key, [])
        x, y = [point[0] for point in points], [point[1] for point in points]
        figure.add_scatter(x=x, y=y, mode="lines", name=title, line_color=GENERATED, row=1, col=column)
    figure.update_xaxes(title_text="step", range=[0, steps]).update_annotations(font_size=14)
    return finished(figure, 250).update_layout(showlegend=False)


def scores(comparison: Comparison) -> go.Figure:
    methods = list(comparison.scores)
    values = [comparison.scores[method][comparison.metric] for method in methods]
    accuracy = comparison.metric == "Accuracy"
    figure = go.Figure(
        go.Bar(
            y=[f"{method}, {'adapted' if method == comparison.model else 'source only'}" for method in methods],
            x=values,
            text=[comparison.shown(method) for method in methods],
            textposition="outside",
            cliponaxis=False,
            orientation="h",
            marker_color=[GENERATED if method == comparison.model else NEUTRAL for method in methods],
            hoverinfo="skip",
        )
    )
    figure.update_yaxes(autorange="reversed", tickfont_size=14)
    figure.update_xaxes(
        title_text=f"{comparison.metric} ({'higher' if accuracy else 'lower'} is better)",
        range=[0, 1.08 if accuracy else 1.15 * max(values)],
        tickformat=".0%" if accuracy else None,
    )
    return finished(figure, 250).update_layout(margin_t=5)
