"""Where the user has set θ on the Explore page, and all that its live curves need."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.analysis import curves, interpolation
from causalda_core.analysis.domain_map import map_domains
from causalda_core.data.encoding import spelling
from causalda_core.graph.drawing import drawing
from causalda_core.graph.layout import MOST_IN_SMALL, positions
from causalda_core.plots.distributions import is_smooth, shown_levels
from causalda_core.plots.style import GENERATED, domain_colours
from causalda_core.settings import SEED
from causalda_core.workspace.caching import cached
from causalda_core.workspace.model_cache import once
from causalda_core.workspace.runs import Run

WHOLE = "whole"
_FRAMES = 7
_MOST_LIVE_SLIDERS = 10


@dataclass(frozen=True)
class Setting:
    """A position is 0 at the first domain and 1 at the second. Modules are given by their number, as text."""

    run: Run
    first: str
    second: str
    at: float = 0.5
    spot: Sequence[float] | None = None
    """A place on the map, which then stands in for ``at``."""
    modules: dict[str, float | str] = field(default_factory=dict)
    """A module's own position, or the domain that it is taken from."""

    @classmethod
    def of(cls, run: Run, first: str, second: str) -> "Setting":
        view = run.view()
        return cls(run, first, second, view.get("at", 0.5), view.get("spot"), view.get("modules", {}))

    @property
    def theta(self) -> pd.Series:
        model = self.run.model()
        modules, theta = interpolation.changing_modules(model), self._along(self.at)
        theta = map_domains(model).theta_at(*self.spot) if self.spot else theta
        for number, where in self.modules.items():
            own = [name for name, nodes in model.theta_modules_.items() if nodes == modules[int(number)]]
            theta[own] = (model.theta_of(where) if isinstance(where, str) else self._along(where))[own]
        return theta

    @property
    def place(self) -> str:
        """In words, for a figure that leaves the sliders behind."""
        return "at a chosen θ" if self.spot or self.modules else f"{self.at:.0%} of the way"

    @property
    def reach(self) -> tuple[float, float]:
        """The sliders' ends. They stretch to take in other domains nearby."""
        places = interpolation.domain_positions(self.run.model(), self.first, self.second).values()
        near = [at for at in places if abs(at - 0.5) < interpolation.FARTHEST]
        past = interpolation.PAST_THE_ENDS
        return round(min(-past, min(near) - 0.1), 1), round(max(1 + past, max(near) + 0.1), 1)

    def sliding(self, slider: str, at: float) -> "Setting":
        if slider == WHOLE:
            return replace(self, at=at, spot=None, modules={})
        return replace(self, modules=self.modules | {slider: at})

    def _along(self, at: float) -> pd.Series:
        return interpolation.between(self.run.model(), self.first, self.second, at)


def own_sliders(run: Run) -> list[interpolation.Module]:
    return interpolation.changing_modules(run.model()) if run.model().kind == "cgdan" else []


def live_curves(setting: Setting, columns: Sequence[str]) -> dict[str, Any]:
    """The data of the curves component: real and generated columns, each slider's frames, and the graph."""
    run = setting.run
    axes, real = _real(run, (setting.first, setting.second), tuple(columns))
    question = repr(("curves", setting.first, setting.second, setting.at, setting.spot, setting.modules, axes))
    return once(run, question, lambda: _generated(setting, axes)) | {"real": real, "graph": _graph(run, tuple(columns))}


def _generated(setting: Setting, axes: list[curves.Axis]) -> dict[str, Any]:
    run, model, columns = setting.run, setting.run.model(), [axis.name for axis in axes]
    moves = {str(number): curves.moved_by(model, module) for number, module in enumerate(own_sliders(run))}
    moves = {WHOLE: sorted({node for nodes in moves.values() for node in nodes} or columns)} | moves
    steps = np.linspace(*setting.reach, _FRAMES).tolist()
    visible = [slider for slider, nodes in moves.items() if set(nodes) & set(columns) and model.theta_.shape[1]]
    frames = {
        slider: curves.frames(
            model,
            [setting.sliding(slider, at).theta for at in steps],
            [axis for axis in axes if axis.name in moves[slider]],
            SEED,
        )
        for slider in sorted(visible, key=lambda slider: -len(set(moves[slider]) & set(columns)))[:_MOST_LIVE_SLIDERS]
    }
    return {
        "columns": [{"name": axis.name, "levels": axis.levels} for axis in axes],
        "now": curves.summaries(model, setting.theta, axes, SEED),
        "colour": GENERATED,
        "steps": steps,
        "frames": frames,
        "moves": moves,
    }


@cached(4)
def _real(run: Run, domains: tuple[str, str], columns: tuple[str, ...]) -> tuple[list[curves.Axis], list[Any]]:
    data = run.job.data()
    assert data.domain is not None
    both, colours = data.X[data.domain.isin(domains)], domain_colours(data.domain.unique())
    axes = [
        curves.Axis(name, () if is_smooth(both[name]) else tuple(map(spelling, shown_levels(data.X[name]))))
        for name in columns
    ]
    real = [
        {
            "name": f"{domain}, real",
            "colour": colours[domain],
            "columns": {axis.name: axis.summary(data.X[axis.name][data.domain == domain]) for axis in axes},
        }
        for domain in domains
    ]
    return axes, real


@cached(4)
def _graph(run: Run, columns: tuple[str, ...]) -> dict[str, Any] | None:
    """A large graph is cut down to the label and the columns on show."""
    if (graph := getattr(run.model(), "graph_", None)) is None:
        return None
    graph = graph if len(graph.nodes) <= MOST_IN_SMALL else graph.subgraph([graph.label, *columns])
    return drawing(graph, positions(graph), None)
