"""What Explore shows of ordered periods: generated columns in each, and in the one to come."""

from collections.abc import Sequence
from typing import Any

from causalda_core.inspection import curves, interpolation
from causalda_core.plots.style import GENERATED
from causalda_core.settings import SEED
from causalda_core.workspace.runs.model_cache import once
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.views.explore import real_curves

NEXT = "the next period (a forecast)"


def next_period(run: Run) -> dict[str, Any]:
    """The arguments of `sample` for the next period. The label stays distributed as in the last one."""
    model = run.model()
    return {
        "theta": model.forecast(),
        "label_prior": model.domains_[-1] if interpolation.has_label_prior(model) else None,
    }


def period_curves(run: Run, columns: Sequence[str]) -> dict[str, Any]:
    """The data of the curves component, with a frame for each period. The real curves are the first and the last's."""
    model = run.model()
    axes, real = real_curves(run, (model.domains_[0], model.domains_[-1]), tuple(columns))
    places = [*(interpolation.sample_arguments(model, name, name, 0) for name in model.domains_), next_period(run)]
    frames = once(run, ("periods", tuple(axes)), lambda: curves.frames(model, places, axes, SEED))
    return {
        "columns": [{"name": axis.name, "levels": axis.levels} for axis in axes],
        "now": {name: by_period[0] for name, by_period in frames.items()},
        "colour": GENERATED,
        "steps": list(range(len(places))),
        "frames": {"time": frames},
        "moves": {},
        "real": real,
        "graph": None,
    }
