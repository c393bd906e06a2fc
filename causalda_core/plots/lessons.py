"""The lessons' figures. A class shows by its symbol as well as its colour."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from causalda_core.evaluation.scores import TargetScore
from causalda_core.graph.drawing.scene import CHANGING, CONSTANT, NEUTRAL
from causalda_core.plots.distributions import by_domain, marginals
from causalda_core.plots.style import GENERATED, domain_colours, finished

Line = tuple[float, float, float]
"""The a, b and c of ax + by + c = 0."""

HEIGHT, _POINTS = 340, 300
_SYMBOLS = {"healthy": "circle-open", "ill": "x"}
_CLASS_COLOURS = {"healthy": "#2B83C6", "ill": "#CC3311"}


def boundaries(
    domains: Mapping[str, pd.DataFrame], learned: Line, best: Line, rule: Callable[[np.ndarray], np.ndarray] | None
) -> go.Figure:
    """The source and the target side by side, with the ``learned`` boundary, and the ``best`` one for the target."""
    figure = make_subplots(1, 2, shared_yaxes=True, horizontal_spacing=0.03)
    for column, (name, rows) in enumerate(domains.items(), start=1):
        for label, of_class in rows.head(_POINTS).groupby("disease"):
            marker = {
                "symbol": _SYMBOLS[label],
                "color": _CLASS_COLOURS[label],
                "size": 6,
                "opacity": 0.85,
                "line_width": 1.5 * (label == "healthy"),
            }
            style = {"mode": "markers", "marker": marker, "name": label, "showlegend": column == 1}
            figure.add_scatter(x=of_class["test A"], y=of_class["test B"], row=1, col=column, **style)
        if rule:
            x, line = np.linspace(-3.5, 4.5, 40), {"color": NEUTRAL, "width": 2, "dash": "dot"}
            figure.add_scatter(
                x=x, y=rule(x), line=line, name="the true rule", showlegend=column == 1, row=1, col=column
            )
        figure.update_xaxes(title_text=f"test A, in the <b>{name}</b>", range=[-3.5, 4.5], col=column)
    ends = np.array([-4, 5])
    drawn = [
        (learned, 1, NEUTRAL, None),
        (learned, 2, NEUTRAL, "learned"),
        (best, 2, GENERATED, "best"),
    ]
    for (a, b, c), column, colour, title in drawn:
        line = {"color": colour, "width": 3.5, "dash": "dash" if colour == GENERATED else "solid"}
        style = {"mode": "lines", "line": line, "name": title, "showlegend": bool(title)}
        figure.add_scatter(x=ends, y=-(a * ends + c) / b, row=1, col=column, **style)
    figure.update_yaxes(range=[-3.5, 4.5]).update_yaxes(title_text="test B", col=1)
    return still(figure, HEIGHT)


def stories(frame: pd.DataFrame, domain: pd.Series, changed: Mapping[tuple[str, str], Sequence[bool]]) -> go.Figure:
    """A column for each story: its first variable above, and below that the second given the first."""
    above, below = [], []
    for name, ((first, second), verdicts) in zip(("Causal story", "Backward story"), changed.items(), strict=True):
        above.append(f"{name}: {first}{_badge(verdicts[0])}")
        below.append(f"{second} given {first}{_badge(verdicts[1])}")
    layout = {"row_heights": [1, 2], "vertical_spacing": 0.13, "horizontal_spacing": 0.12}
    figure = make_subplots(2, 2, shared_xaxes=True, subplot_titles=above + below, **layout)
    groups = by_domain(frame, domain)
    for column, (first, second) in enumerate(changed, start=1):
        for curve in marginals(groups, [first]).data:
            figure.add_trace(curve.update(showlegend=column == 1, xaxis=None, yaxis=None), 1, column)
        ends = frame[first].quantile([0.005, 0.995]).to_numpy()
        for group in groups:
            x, y, where = group.rows[first], group.rows[second], {"row": 2, "col": column, "showlegend": False}
            marker = {"color": group.colour, "size": 4, "opacity": 0.35}
            figure.add_scatter(x=x[:_POINTS], y=y[:_POINTS], mode="markers", marker=marker, **where)
            line = {"color": group.colour, "width": 3}
            figure.add_scatter(x=ends, y=np.polyval(np.polyfit(x, y, 1), ends), mode="lines", line=line, **where)
        figure.update_xaxes(title_text=first, title_standoff=2, row=2, col=column)
        figure.update_yaxes(title_text=second, title_standoff=2, row=2, col=column)
        figure.update_yaxes(
            title_text="density", title_standoff=2, showticklabels=False, showgrid=False, row=1, col=column
        )
    return still(figure.update_annotations(font_size=14), HEIGHT + 30).update_layout(legend_y=1.08)


def held_fixed(frame: pd.DataFrame, pair: Sequence[str], held: Sequence[str]) -> go.Figure:
    """Two columns' residuals from a linear fit on the ``held`` ones. A categorical column goes on the x axis."""
    design = pd.get_dummies(frame[list(held)].assign(level=1), dtype=float).to_numpy(float)
    pair, values, figure = sorted(pair, key=lambda name: frame[name].dtype.kind == "f"), [], go.Figure()
    for name, update in zip(pair, (figure.update_xaxes, figure.update_yaxes), strict=True):
        rest = bool(held) and frame[name].dtype.kind == "f"
        values.append(frame[name] - design @ np.linalg.lstsq(design, frame[name])[0] if rest else frame[name])
        update(title_text=f"{name}, at equal {' and '.join(held)}" if rest else name, zeroline=False)
    if values[0].dtype.kind == "f":
        figure.add_scatter(
            x=values[0], y=values[1], mode="markers", marker={"color": GENERATED, "size": 4, "opacity": 0.5}
        )
    else:
        figure.add_box(x=values[0], y=values[1], marker_color=GENERATED, boxpoints=False)
    return still(figure, HEIGHT)


def clouds(frame: pd.DataFrame, generated: pd.DataFrame, unlabelled: str) -> go.Figure:
    """Each hospital's patients beside generated ones. The ``unlabelled`` hospital always has the second colour."""
    figure, colours = go.Figure(), domain_colours(dict.fromkeys([frame["hospital"][0], unlabelled, *frame["hospital"]]))
    groups = [(name, rows, colours[name]) for name, rows in frame.groupby("hospital", sort=False)]
    for name, rows, colour in [*groups, ("generated", generated, GENERATED)]:
        marker = {
            "symbol": rows["disease"].map(_SYMBOLS).tolist(),
            "color": colour,
            "size": 7,
            "line_width": (rows["disease"] == "healthy") * 1.6,
        }
        title = f"{name} (unlabelled)" if name == unlabelled else name
        figure.add_scatter(x=rows["test A"], y=rows["test B"], mode="markers", marker=marker, name=title)
    across, up = ([frame[name].min() - 0.5, frame[name].max() + 0.5] for name in ("test A", "test B"))
    figure.update_xaxes(title_text="test A (× ill, ○ healthy)", range=across, zeroline=False)
    return still(figure.update_yaxes(title_text="test B", range=up, zeroline=False), HEIGHT)


def home_and_away(scores: pd.DataFrame) -> go.Figure:
    figure = go.Figure()
    for place, colour in domain_colours(scores.columns).items():
        style = {
            "orientation": "h",
            "marker_color": colour,
            "text": scores[place].map("{:.0%}".format),
            "textposition": "outside",
        }
        figure.add_bar(y=[name.replace(", ", ",<br>") for name in scores.index], x=scores[place], name=place, **style)
    figure.update_xaxes(title_text="accuracy", range=[0, 1.2], tickvals=[0, 0.5, 1], tickformat=".0%")
    return still(figure.update_yaxes(autorange="reversed"), HEIGHT)


def models_beside_baseline(scores: Mapping[str, TargetScore]) -> go.Figure:
    first = next(iter(scores.values()))
    values = {name: score.scores[name][first.metric] for name, score in scores.items()}
    values["Best source only"] = first.scores[first.best_baseline][first.metric]
    style = {"orientation": "h", "texttemplate": "%{x:.1%}", "textposition": "outside"}
    figure = go.Figure(go.Bar(y=list(values), x=list(values.values()), **style))
    figure.update_traces(marker_color=[GENERATED] * len(scores) + [NEUTRAL])
    figure.update_xaxes(
        title_text=f"{first.metric.lower()} in the target", range=[0, 1.18], tickvals=[0, 0.5, 1], tickformat=".0%"
    )
    return still(figure.update_yaxes(autorange="reversed"), 280)


def theta_against_truth(theta: pd.DataFrame, shifts: pd.DataFrame) -> go.Figure:
    figure = go.Figure()
    for node, symbol in zip(theta, ("circle", "square", "diamond", "x", "triangle-up", "star"), strict=False):
        truth = shifts[node].sort_values()
        style = {"line": {"color": CHANGING, "width": 1}, "marker": {"symbol": symbol, "size": 11}}
        figure.add_scatter(x=truth, y=theta[node][truth.index], mode="lines+markers", name=f"θ of {node}", **style)
    figure.update_xaxes(title_text="the true shift of each domain").update_yaxes(title_text="C-GDAN's θ")
    return still(figure, 280).update_layout(showlegend=True)


def _badge(changed: bool) -> str:
    colour, words = (CHANGING, "■ changed") if changed else (CONSTANT, "● same")
    return f' <b><span style="color:{colour}">{words}</span></b>'


def still(figure: go.Figure, height: int) -> go.Figure:
    """Finish a figure without zooming or hovering, which a teacher could set off by accident."""
    return finished(figure, height).update_layout(dragmode=False, hovermode=False)
