"""What the browser needs to draw a sweep of θ by itself, and the sweep as files.

θ changes an image in two ways: it warps and tones it, and it changes what the network draws before that, in the
*common frame*. The second change is smooth and slight, so the browser gets only a few *keyframes* of it. For each
picture it blends those, and then applies the warp and tone exactly.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull

from causalda_core.data.roles import Split
from causalda_core.inspection.example_images import examples
from causalda_core.inspection.image_sweep import STYLES, Sheet
from causalda_core.inspection.interpolation import (
    FARTHEST,
    PAST_THE_ENDS,
    domain_positions,
    prior_among,
    sample_arguments,
)
from causalda_core.io.images.npz import npz_bytes, plain_array
from causalda_core.models.protocols import ImageGenerator
from causalda_core.names import spelling
from causalda_core.plots import sheets
from causalda_core.plots.style import domain_colours
from causalda_core.workspace.store.caching import cached

_KEYS_ON_A_LINE, _KEYS_ON_A_PAD = 17, 7
_GIF_FRAMES, _STRIP_STEPS, _ARRAY_STEPS = 31, 7, 21


@dataclass(frozen=True)
class Sweep:
    """Images of some classes, with fixed noise, as θ moves from the first domain to the second."""

    model: ImageGenerator
    data: Split
    first: str
    second: str
    classes: tuple[Any, ...]
    seed: int

    @property
    def sheet(self) -> Sheet:
        return Sheet(self.model, self.classes, self.seed)

    def for_the_browser(self) -> dict[str, Any]:
        return _for_the_browser(self)

    def arguments_at(self, view: Mapping[str, Any]) -> dict[str, Any]:
        """`sample`'s ``theta`` and ``label_prior`` where the user left the slider or the pad."""
        model = self.model
        if (domain := view.get("domain")) is not None:
            return {"theta": model.theta_of(domain), "label_prior": domain}
        if place := view.get("place"):
            return {"theta": place, "label_prior": prior_among(model.theta_, place)}
        return sample_arguments(model, self.first, self.second, view.get("at", 0.5))

    def gif(self) -> bytes:
        positions = (1 - np.cos(np.linspace(0, np.pi, _GIF_FRAMES))) / 2
        return sheets.gif(self.sheet.along(self.first, self.second, positions), positions, self.first, self.second)

    def strip(self) -> bytes:
        frames = self.sheet.along(self.first, self.second, np.linspace(0, 1, _STRIP_STEPS))
        return sheets.strip(frames[:, 0], self.first, self.second)

    def arrays(self) -> bytes:
        """``images`` has the shape (positions, styles, columns, h, w), and then 3 for colour."""
        positions = np.linspace(0, 1, _ARRAY_STEPS)
        start, end = (self.model.theta_of(name).to_numpy() for name in (self.first, self.second))
        frames = self.sheet.along(self.first, self.second, positions)
        return npz_bytes(
            images=frames[..., 0] if frames.shape[-1] == 1 else frames,
            labels=plain_array(pd.Series(self.sheet.columns)),
            position=positions,
            theta=start + positions[:, None] * (end - start),
        )


@cached(4)
def _for_the_browser(sweep: Sweep) -> dict[str, Any]:
    """The keyframes, and all else that ``assets/sweep.js`` reads.

    Keyframes lie on a grid of *places*. If θ has two coordinates, a place is a θ on the pad. Otherwise it is a position
    on the line through the two domains.
    """
    model, sheet, ends = sweep.model, sweep.sheet, (sweep.first, sweep.second)
    assert sweep.data.domain is not None
    theta, positions = model.theta_.to_numpy(), domain_positions(model, *ends)
    near = [at for at in positions.values() if abs(at - 0.5) < FARTHEST] if theta.shape[1] == 1 else [0.0, 1.0]
    low, high = min(near) - PAST_THE_ENDS, max(near) + PAST_THE_ENDS
    if pad := theta.shape[1] == 2:
        origin, axes, places = np.zeros(2), np.eye(2), theta
        reach = PAST_THE_ENDS * np.where(np.ptp(theta, axis=0) > 0, np.ptp(theta, axis=0), 1)
        grid = np.linspace(theta.min(0) - reach, theta.max(0) + reach, _KEYS_ON_A_PAD).T
    else:
        origin = model.theta_of(sweep.first).to_numpy()
        axes = (model.theta_of(sweep.second).to_numpy() - origin)[None]
        places = np.array([[positions[name]] for name in model.domains_])
        grid = np.linspace(low, high, _KEYS_ON_A_LINE)[None]
    keyframes = sheet.in_the_common_frame(origin + np.array(list(product(*grid))) @ axes)
    line, colours = sheet.view_line, domain_colours(sweep.data.domain.unique())
    real = np.stack([examples(sweep.data, name, sheet.columns, sweep.seed, model) for name in ends])
    return {
        "shape": list(keyframes.shape[2:]),
        "styles": STYLES,
        "columns": [spelling(name) for name in sheet.columns],
        "keyframes": sheets.data_url(sheets.tiled(keyframes)),
        "grid": [{"low": axis[0], "high": axis[-1], "keys": len(axis)} for axis in grid.tolist()],
        "viewLine": np.vstack([line[0] + origin @ line[1:], axes @ line[1:]]).round(6).tolist(),
        "real": sheets.data_url(sheets.tiled(real)),
        "domains": [
            {"name": name, "colour": colours[name], "at": positions[name], "place": place}
            for name, place in zip(model.domains_, places.tolist(), strict=True)
        ],
        "ends": [model.domains_.index(name) for name in ends],
        "slider": {"low": round(low, 2), "high": round(high, 2), "seen": [min(near), max(near)]},
        "oneCoordinate": theta.shape[1] == 1,
        "hull": _hull(theta) if pad else None,
    }


def _hull(points: np.ndarray) -> list[list[float]]:
    """The outline of the domains, anticlockwise, with a margin that also gives points in a line an inside."""
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    around = (points[:, None] + 0.06 * np.ptp(points) * np.stack([np.cos(turns), np.sin(turns)], axis=1)).reshape(-1, 2)
    return around[ConvexHull(around, qhull_options="QJ").vertices].round(4).tolist()
