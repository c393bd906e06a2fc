"""The look that all figures share."""

import html
from collections.abc import Iterable
from itertools import cycle

import plotly.graph_objects as go

# After Okabe and Ito's and Paul Tol's colour-blind-safe sets, without the pink and green of the modules.
_DOMAIN_COLOURS = ["#2B83C6", "#E69F00", "#7F8C94", "#CC3311", "#56C4E9", "#B8B02A", "#8C6A3F", "#4455BB"]
GENERATED = "#9D5CE6"


def domain_colours(domains: Iterable[str]) -> dict[str, str]:
    """Give all of a table's domains, in order, so that each has one colour on every page."""
    return dict(zip(domains, cycle(_DOMAIN_COLOURS)))


def text(value: object) -> str:
    """Plotly reads HTML in its labels, so users' text is escaped."""
    return html.escape(str(value), quote=False)


def finished(figure: go.Figure, height: int) -> go.Figure:
    return figure.update_layout(
        height=height,
        margin={"l": 10, "r": 10, "t": 36, "b": 10},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
        font={"size": 14},
    )
