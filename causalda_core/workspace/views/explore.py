"""Where the user has set θ and the label prior on the Explore page, and all that its live curves need."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from causalda_core.inspection import curves
from causalda_core.plots.style import GENERATED, domain_colours
from causalda_core.settings import SEED
from causalda_core.workflows.live.sliders import WHOLE, Positions, columns_moved, small_graph
from causalda_core.workflows.live.table_scene import axis_of
from causalda_core.workspace.runs.model_cache import once
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store.caching import cached

_MOST_LIVE_SLIDERS = 10


@dataclass(frozen=True)
class SliderPositions(Positions):
    """The places of Explore's sliders, with the run that keeps them."""

    run: Run = field(kw_only=True)

    @classmethod
    def of(cls, run: Run, first: str, second: str) -> "SliderPositions":
        view = run.view.read()
        places = view.get("at", 0.5), view.get("spot"), view.get("modules", {}), view.get("domain")
        return cls(run.model(), first, second, *places, run=run)

    def key(self, *more: object) -> str:
        """A key for `once`, of what depends on these positions, the run's data and ``more``."""
        places = self.first, self.second, self.at, self.spot, self.modules, self.domain
        return repr((self.run.job.request.fingerprint, *places, *more))


def real_rows(run: Run) -> pd.DataFrame:
    """The rows that training saw, with the label last. A target's held-out labels are missing."""
    data = run.job.data()
    return data.X if data.y is None else pd.concat([data.X, data.y.rename(run.model().label_)], axis=1)


def live_curves(position: SliderPositions, columns: Sequence[str]) -> dict[str, Any]:
    """The data of the curves component: real and generated columns, each slider's frames, and the graph."""
    run = position.run
    axes, real = real_curves(run, (position.first, position.second), tuple(columns))
    generated = once(run, position.key("curves", axes), lambda: _generated(position, axes))
    return generated | {"real": real, "graph": _graph(run, tuple(columns))}


def _generated(position: SliderPositions, axes: list[curves.Axis]) -> dict[str, Any]:
    """The generated columns now, and as *frames*: at a few positions of each slider, for the browser to interpolate."""
    run, model, columns = position.run, position.model, {axis.name for axis in axes}
    moves = columns_moved(position)
    steps = position.steps

    def frames_of(slider: str) -> Any:
        places = [position.sliding(slider, at).arguments for at in steps]
        return curves.frames(model, places, [axis for axis in axes if axis.name in moves[slider]], SEED)

    def kept_frames_of(slider: str) -> Any:
        """The main slider overrides the others, so its frames are the same wherever they stand."""
        key = position.sliding(WHOLE, 0).key("frames", axes)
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

    axes = [axis_of(rows[name], rows[name][domain.isin(domains)]) for name in columns]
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
    return small_graph(run.model(), columns)
