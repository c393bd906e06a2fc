"""How results show themselves in a notebook.

Tables and figures are made in `plots.notebook`, which imports the results. So it is loaded by name, and only when a
notebook asks.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import plotly.graph_objects as go

_Result = TypeVar("_Result")
_MAKER = "causalda_core.plots.notebook"


class Tabulated:
    """A result that a notebook shows as a table, under its finding in words."""

    def _repr_html_(self) -> str:
        return str(import_module(_MAKER).as_html(self))


class Plotted(Tabulated):
    """A result that also has a figure."""

    def plot(self) -> "go.Figure":
        """Draw the result as the app does.

        Returns:
            A Plotly figure, which a notebook shows.
        """
        return import_module(_MAKER).as_figure(self)


class ByTarget(Plotted, dict[Any, _Result]):
    """A dict with a result for each target. Its `plot` is that of the only one."""
