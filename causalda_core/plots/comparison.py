"""Figures of a comparison: mistakes, calibration, ranks and sensitivity."""

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING

import pandas as pd
import plotly.graph_objects as go
from plotly.colors import qualitative
from plotly.subplots import make_subplots

from causalda_core.evaluation.comparison.catalogue import METHODS, SETTING_TITLES
from causalda_core.evaluation.comparison.results import Results
from causalda_core.graph.drawing.layout import shortened
from causalda_core.graph.drawing.scene import NEUTRAL
from causalda_core.plots.style import GENERATED, finished, text

if TYPE_CHECKING:
    from causalda_core.evaluation.comparison.ranks import Ranks

_DASHED = {"color": NEUTRAL, "dash": "dash", "width": 1.5}
_MOST_WRITTEN_CLASSES = 12


def confusion(counts: pd.DataFrame) -> go.Figure:
    """The confusion matrix, with each true class's row scaled to 100%."""
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    written = "%{z:.0%}" if len(counts) <= _MOST_WRITTEN_CLASSES else None
    scale = {"zmin": 0, "zmax": 1, "colorscale": ["#F4EEFC", "#5B21B6"], "showscale": False}
    cells = go.Heatmap(z=shares, texttemplate=written, hovertemplate="%{z:.1%}", name="", xgap=1, ygap=1, **scale)
    ticks = {"tickvals": list(range(len(counts))), "ticktext": [text(shortened(name)) for name in counts.index]}
    figure = go.Figure(cells).update_xaxes(title_text="predicted class", **ticks)
    figure.update_yaxes(title_text="true class", autorange="reversed", showgrid=False, **ticks)
    return finished(figure, 380).update_layout(margin_t=5)


def residuals(pairs: pd.DataFrame) -> go.Figure:
    marker = {"color": GENERATED, "size": 5, "opacity": 0.5}
    points = go.Scatter(x=pairs["predicted"], y=pairs["true"] - pairs["predicted"], mode="markers", marker=marker)
    figure = go.Figure(points).add_hline(0, line=_DASHED)
    figure.update_xaxes(title_text="predicted").update_yaxes(title_text="true less predicted")
    return finished(figure, 380).update_layout(margin_t=5)


def calibration(curves: Mapping[str, pd.DataFrame], classes: bool) -> go.Figure:
    """Each method's calibration curve, with the first highlighted. A point's area grows with its rows."""
    figure, both = go.Figure(), pd.concat(curves.values())[["claimed", "observed"]]
    ends = [0, 1] if classes else [both.min().min(), both.max().max()]
    figure.add_scatter(x=ends, y=ends, mode="lines", line=_DASHED, showlegend=False, hoverinfo="skip")
    for (name, curve), colour in zip(curves.items(), cycle([GENERATED, *qualitative.Safe]), strict=False):
        marker = {"size": 4 + 18 * (curve["rows"] / curve["rows"].sum()) ** 0.5, "line_width": 0, "opacity": 1}
        style = {"name": text(name), "mode": "lines+markers", "line_color": colour, "marker": marker}
        figure.add_scatter(x=curve["claimed"], y=curve["observed"], **style)
    titles = ("how sure it was", "how often it was right") if classes else ("mean prediction", "mean of the truth")
    for update, title in zip((figure.update_xaxes, figure.update_yaxes), titles, strict=True):
        update(title_text=title, tickformat=".0%" if classes else None)
    return finished(figure, 380)


def critical_difference(ranks: "Ranks") -> go.Figure:
    """Demšar's diagram: each method hangs from its mean rank, and bars join those that cannot be told apart."""
    figure, count, groups = go.Figure(), len(ranks.mean_ranks), ranks.groups
    top, half, edge = 0.6 + 0.4 * len(groups), (count + 1) // 2, 0.05 * count

    def line(x: list[float], y: list[float], colour: str, width: float) -> None:
        figure.add_scatter(x=x, y=y, mode="lines", line={"color": colour, "width": width}, hoverinfo="skip")

    for place, (name, rank) in enumerate(ranks.mean_ranks.items()):
        left = place < half
        end, depth = (1 - edge, top + place) if left else (count + edge, top + count - 1 - place)
        line([rank, rank, end], [0, depth, depth], NEUTRAL, 1.5)
        written = f" {text(name)} ({rank:.2f}) "
        figure.add_annotation(x=end, y=depth, text=written, xanchor="right" if left else "left", showarrow=False)
    for number, group in enumerate(groups, start=1):
        first, last = ranks.mean_ranks[group[0]], ranks.mean_ranks[group[-1]]
        line([first - edge / 6, last + edge / 6], [0.4 * number] * 2, GENERATED, 5)
    bottom, reach = top + half, min(ranks.critical_difference, count - 1)
    line([1, count], [0, 0], NEUTRAL, 2)
    line([1, 1 + reach], [bottom] * 2, GENERATED, 2)
    written = f"critical difference: {ranks.critical_difference:.2f}{', past the scale' if reach == count - 1 else ''}"
    figure.add_annotation(x=1 + reach / 2, y=bottom, text=written, yanchor="top", showarrow=False)
    room = 0.75 * count
    axis = {"side": "top", "tickvals": list(range(1, count + 1)), "range": [1 - room, count + room]}
    figure.update_xaxes(title_text="mean rank (1 is best)", **axis)
    figure.update_yaxes(visible=False, range=[bottom + 1, -0.1])
    return finished(figure, int(110 + 32 * bottom)).update_layout(showlegend=False, margin_t=70)


def sensitivity(results: Results) -> go.Figure | None:
    """CAE's mean score against each setting that was varied alone, or None if none was."""
    varied: dict[str, dict[float, str]] = {}
    for title, method in results.methods.items():
        match method.settings:
            case [(setting, value)] if setting in SETTING_TITLES:  # which are CAE's alone
                varied.setdefault(setting, {})[value] = title
    if not (varied := {name: dict(sorted(titles.items())) for name, titles in varied.items() if len(titles) > 1}):
        return None
    figure, means = make_subplots(1, len(varied), shared_yaxes=True), results.means["Mean"]
    for column, (name, titles) in enumerate(varied.items(), start=1):
        values, chosen = [f"{value:g}" for value in titles], list(titles.values())
        spread = {"array": results.spreads["Mean"][chosen].fillna(0)}
        style = {"error_y": spread, "line_color": GENERATED, "name": "CAE", "mode": "lines+markers"}
        figure.add_scatter(x=values, y=means[chosen], showlegend=column == 1, row=1, col=column, **style)
        if (baseline := METHODS["linear"].title) in means:
            style = {"line": _DASHED, "name": baseline, "mode": "lines"}
            figure.add_scatter(
                x=values, y=[means[baseline]] * len(values), showlegend=column == 1, row=1, col=column, **style
            )
        figure.update_xaxes(title_text=SETTING_TITLES[name], type="category", row=1, col=column)
    return finished(figure.update_yaxes(title_text=results.metric, row=1, col=1), 320)
