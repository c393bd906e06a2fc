"""The sliders of a table's model: where they stand, the θ and the label prior that this means, and their layout."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from causalda_core.graph.drawing.layout import MOST_IN_SMALL, positions
from causalda_core.graph.drawing.scene import drawing
from causalda_core.inspection import curves, interpolation
from causalda_core.inspection.domain_map import map_domains
from causalda_core.models.protocols import CausalGenerator, TableGenerator
from causalda_core.names import spelling
from causalda_core.settings import SEED
from causalda_core.workflows.export import generated_rows

WHOLE, LABEL = "whole", "label"
"""The keys of the main slider and of the label's. A module's slider has the module's number, as text."""
_INNER_STEPS = (0.0, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Positions:
    """The places of a table's sliders. A position is 0 at the first domain and 1 at the second."""

    model: TableGenerator
    first: Any
    second: Any
    at: float = 0.5
    spot: Sequence[float] | None = None
    """A point that the user clicked on the map of the domains. It then stands in for ``at``."""
    modules: dict[str, float | str] = field(default_factory=dict)
    """For each slider that was moved by itself, its position, or the domain that it is taken from."""
    domain: str | None = None
    """The domain on whose mark the main slider or the spot rests. It may lie off the line and off the map's plane."""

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

    def sliding(self, slider: str, at: float) -> Self:
        """The positions after one slider is moved. The main slider takes all the others with it."""
        if slider == WHOLE:
            return replace(self, at=at, spot=None, modules={}, domain=None)
        return replace(self, modules=self.modules | {slider: at})

    def _theta_at(self, where: float | str) -> pd.Series:
        model = self.model
        if isinstance(where, str):
            return model.theta_of(where)
        return interpolation.between(model, self.first, self.second, where)


def part_sliders(position: Positions) -> dict[str, interpolation.Module]:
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


def columns_moved(position: Positions) -> dict[str, list[str]]:
    """For each slider, the nodes that it moves."""
    driven = {WHOLE: _nodes_that_vary(position.model), **part_sliders(position)}
    return {slider: curves.moved_by(position.model, nodes) for slider, nodes in driven.items()}


def layout(position: Positions, colours: Mapping[Any, str]) -> dict[str, Any]:
    """What ``assets/sliders.js`` draws. Each domain that has one of the ``colours`` gets a mark."""
    model, first, second = position.model, position.first, position.second

    def marks(places: Mapping[object, float]) -> list[dict[str, Any]]:
        return [
            {"name": spelling(name), "at": at, "colour": colours[name]}
            for name, at in places.items()
            if name in colours
        ]

    def slider(name: str, nodes: interpolation.Module) -> dict[str, Any]:
        if name == LABEL:
            title, places = f"Distribution of {nodes[0]}", interpolation.prior_positions(model, first, second)
        else:
            title, places = f"θ of {' + '.join(nodes)}", interpolation.domain_positions(model, first, second, nodes)
        return {"key": name, "title": title, "marks": marks(places)}

    low, high = position.reach
    title = "θ"
    if isinstance(model, CausalGenerator):
        title = "θ, all changing modules" if model.theta_.shape[1] else "Domain"
    return {
        "title": title,
        "first": spelling(first),
        "second": spelling(second),
        "low": low,
        "high": high,
        "marks": marks(interpolation.domain_positions(model, first, second)),
        "sliders": [slider(name, nodes) for name, nodes in part_sliders(position).items()],
    }


def small_graph(model: TableGenerator, columns: Sequence[str]) -> dict[str, Any] | None:
    """The drawing of the model's graph, if it has one. A large one is cut down to the label and the columns on show."""
    if not isinstance(model, CausalGenerator):
        return None
    graph = model.graph_
    if len(graph.nodes) > MOST_IN_SMALL:
        graph = graph.subgraph([*filter(None, [graph.label]), *columns])
    return drawing(graph, positions(graph), None)
