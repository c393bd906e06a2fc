"""The look that all figures share."""

import html
from collections.abc import Iterable

import plotly.graph_objects as go

# After Okabe and Ito's set, without the modules' pink and green. A test keeps them apart for colour-blind eyes.
_DOMAIN_COLOURS = ["#2B83C6", "#E69F00", "#7F8C94", "#CC3311", "#56C4E9", "#DDCC77", "#6E4B3A", "#1B5E6B"]
GENERATED = "#9D5CE6"


def domain_colours(domains: Iterable[str]) -> dict[str, str]:
    """A colour for each domain. Pass all of a table's domains, in order, so that each has one colour on every page."""
    count = len(_DOMAIN_COLOURS)  # each round starts elsewhere, so that the ninth domain is unlike the first
    return {name: _DOMAIN_COLOURS[(at + 3 * (at // count)) % count] for at, name in enumerate(domains)}


def text(value: object) -> str:
    """Plotly reads HTML in its labels, so users' text is escaped."""
    return html.escape(str(value), quote=False)


def finished(figure: go.Figure, height: int) -> go.Figure:
    """Give a figure its height, and the shared margins, legend and font."""
    return figure.update_layout(
        height=height,
        margin={"l": 10, "r": 10, "t": 36, "b": 10},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
        font={"size": 14},
    )
