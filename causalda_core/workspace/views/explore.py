"""Where the user has set θ and the label prior on the Explore page, and all that its live curves need."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.graph.drawing.layout import MOST_IN_SMALL, positions
from causalda_core.graph.drawing.scene import drawing
from causalda_core.inspection import curves, interpolation
from causalda_core.inspection.domain_map import map_domains
from causalda_core.models.protocols import CausalGenerator, TableGenerator
from causalda_core.names import spelling
from causalda_core.plots.distributions import is_smooth, shown_levels
from causalda_core.plots.style import GENERATED, domain_colours
from causalda_core.settings import SEED
from causalda_core.workflows.export import generated_rows
from causalda_core.workspace.runs.model_cache import once
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store.caching import cached

WHOLE, LABEL = "whole", "label"
"""The keys of the main slider and of the label's. A module's slider has the module's number, as text."""
_INNER_STEPS = (0.0, 0.25, 0.5, 0.75, 1.0)
_MOST_LIVE_SLIDERS = 10


@dataclass(frozen=True)
class SliderPositions:
    """The places of Explore's sliders. A position is 0 at the first domain and 1 at the second."""

    run: Run
    first: str
    second: str
    at: float = 0.5
    spot: Sequence[float] | None = None
    """A point that the user clicked on the map of the domains. It then stands in for ``at``."""
    modules: dict[str, float | str] = field(default_factory=dict)
    """For each slider that was moved by itself, its position, or the domain that it is taken from."""
    domain: str | None = None
    """The domain on whose mark the main slider or the spot rests. It may lie off the line and off the map's plane."""

    @classmethod
    def of(cls, run: Run, first: str, second: str) -> "SliderPositions":
        view = run.view.read()
        return cls(
            run, first, second, view.get("at", 0.5), view.get("spot"), view.get("modules", {}), view.get("domain")
        )

    @property
    def model(self) -> TableGenerator:
        model: TableGenerator = self.run.model()
        return model

    @property
    def theta(self) -> pd.Series:
        """The θ of the main slider or the spot, in which each module whose slider was moved has its own part."""
        model = self.model
        if self.spot and self.domain is None:
            theta = map_domains(model).theta_at(*self.spot)
        else:
            theta = self._theta_at(self.at if self.domain is None else self.domain)
        for number, module in enumerate(interpolation.changing_modules(model)):
            if (where := self.modules.get(str(number))) is not None:
                in_module = [nodes == module for nodes in model.theta_modules_.values()]
                theta = pd.Series(np.where(in_module, self._theta_at(where), theta), theta.index)
        return theta

    @property
    def label_prior(self) -> str | dict[str, float] | None:
        """The domain, or mix of domains, that the labels follow. None for a label with causes, which follows θ."""
        model, where = self.model, self.modules.get(LABEL, self.domain)
        if not interpolation.has_label_prior(model):
            return None
        if isinstance(where, str):
            return where
        if where is None and self.spot:
            return map_domains(model).label_prior_at(*self.spot)
        return interpolation.prior_between(self.first, self.second, self.at if where is None else where)

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments of the model's `sample`. Every picture, download and script of the page starts from these."""
        return {"theta": self.theta, "label_prior": self.label_prior}

    def rows(self, count: int, do: dict[str, Any] | None = None) -> pd.DataFrame:
        """Rows generated here, with the label as the last column."""
        return generated_rows(self.model, count, **self.arguments, do=do, random_state=SEED)

    @property
    def place(self) -> str:
        """The position in words, for the legend of a figure that is downloaded."""
        if self.modules or (self.spot and self.domain is None):
            words = "at a chosen θ"
        else:
            words = f"{self.at:.0%} of the way" if self.domain is None else f"at {self.domain}"
        return f"{words} (an extrapolation)" if interpolation.beyond_the_data(self.model, self.theta) else words

    @property
    def steps(self) -> list[float]:
        """The positions of the browser's frames. The domains are among them, so that a drag shows each as it is."""
        low, high = self.reach
        return [low, *_INNER_STEPS, high]

    @property
    def reach(self) -> tuple[float, float]:
        """The sliders' ends. They stretch to take in other domains nearby."""
        places = interpolation.domain_positions(self.model, self.first, self.second).values()
        near = [at for at in places if abs(at - 0.5) < interpolation.FARTHEST]
        past = interpolation.PAST_THE_ENDS
        return round(min(-past, min(near) - 0.1), 1), round(max(1 + past, max(near) + 0.1), 1)

    def sliding(self, slider: str, at: float) -> "SliderPositions":
        """The positions after one slider is moved. The main slider takes all the others with it."""
        if slider == WHOLE:
            return SliderPositions(self.run, self.first, self.second, at)
        return replace(self, modules=self.modules | {slider: at})

    def _theta_at(self, where: float | str) -> pd.Series:
        model = self.model
        if isinstance(where, str):
            return model.theta_of(where)
        return interpolation.between(model, self.first, self.second, where)


def part_sliders(position: SliderPositions) -> dict[str, interpolation.Module]:
    """The sliders for the label and for single modules, by key, with the nodes that each drives.

    One that would move nothing between the two domains is left out.
    """
    model, pair = position.model, (position.first, position.second)
    modules = interpolation.changing_modules(model) if isinstance(model, CausalGenerator) else []
    sliders = {str(number): nodes for number, nodes in enumerate(modules) if interpolation.differs(model, *pair, nodes)}
    return {LABEL: (model.label_,)} | sliders if interpolation.priors_differ(model, *pair) else sliders


def _nodes_that_vary(model: TableGenerator) -> list[str]:
    nodes = [node for module in interpolation.changing_modules(model) for node in module]
    return [*nodes, model.label_] if interpolation.has_label_prior(model) else nodes


def real_rows(run: Run) -> pd.DataFrame:
    """The rows that training saw, with the label last. A target's held-out labels are missing."""
    data = run.job.data()
    return data.X if data.y is None else pd.concat([data.X, data.y.rename(run.model().label_)], axis=1)


def live_curves(position: SliderPositions, columns: Sequence[str]) -> dict[str, Any]:
    """The data of the curves component: real and generated columns, each slider's frames, and the graph."""
    run = position.run
    axes, real = real_curves(run, (position.first, position.second), tuple(columns))
    generated = once(run, _cache_key("curves", position, axes), lambda: _generated(position, axes))
    return generated | {"real": real, "graph": _graph(run, tuple(columns))}


def _cache_key(kind: str, position: SliderPositions, axes: list[curves.Axis]) -> str:
    return repr(
        (kind, position.first, position.second, position.at, position.spot, position.modules, position.domain, axes)
    )


def _generated(position: SliderPositions, axes: list[curves.Axis]) -> dict[str, Any]:
    """The generated columns now, and as *frames*: at a few positions of each slider, for the browser to interpolate."""
    run, model, columns = position.run, position.model, {axis.name for axis in axes}
    moves = {slider: curves.moved_by(model, nodes) for slider, nodes in part_sliders(position).items()}
    moves = {WHOLE: curves.moved_by(model, _nodes_that_vary(model))} | moves
    steps = position.steps

    def frames_of(slider: str) -> Any:
        places = [position.sliding(slider, at).arguments for at in steps]
        return curves.frames(model, places, [axis for axis in axes if axis.name in moves[slider]], SEED)

    def kept_frames_of(slider: str) -> Any:
        """The main slider overrides the others, so its frames are the same wherever they stand."""
        key = _cache_key("frames", position.sliding(WHOLE, 0), axes)
        return once(run, key, lambda: frames_of(slider)) if slider == WHOLE else frames_of(slider)

    visible = [slider for slider, nodes in moves.items() if columns.intersection(nodes)]
    live = sorted(visible, key=lambda slider: -len(columns.intersection(moves[slider])))[:_MOST_LIVE_SLIDERS]
    return {
        "columns": [{"name": axis.name, "levels": axis.levels} for axis in axes],
        "now": curves.summaries(model, position.arguments, axes, SEED),
        "colour": GENERATED,
        "steps": steps,
        "frames": {slider: kept_frames_of(slider) for slider in live},
        "moves": moves,
    }


@cached(4)
def real_curves(run: Run, domains: tuple[str, str], columns: tuple[str, ...]) -> tuple[list[curves.Axis], list[Any]]:
    rows, domain = real_rows(run), run.job.data().domain
    assert domain is not None
    colours = domain_colours(domain.unique())

    def axis_of(values: pd.Series) -> curves.Axis:
        in_pair = values[domain.isin(domains)].dropna()
        smooth = is_smooth(in_pair if len(in_pair) else values)
        return curves.Axis(str(values.name), () if smooth else tuple(map(spelling, shown_levels(values))))

    axes = [axis_of(rows[name]) for name in columns]
    real = [
        {
            "name": f"{name}, real",
            "colour": colours[name],
            "columns": {axis.name: axis.summary(rows[axis.name][domain == name]) for axis in axes},
        }
        for name in domains
    ]
    return axes, real


@cached(4)
def _graph(run: Run, columns: tuple[str, ...]) -> dict[str, Any] | None:
    """The drawing of the model's graph, if it has one. A large one is cut down to the label and the columns on show."""
    model = run.model()
    if not isinstance(model, CausalGenerator):
        return None
    graph = model.graph_
    if len(graph.nodes) > MOST_IN_SMALL:
        graph = graph.subgraph([*filter(None, [graph.label]), *columns])
    return drawing(graph, positions(graph), None)
