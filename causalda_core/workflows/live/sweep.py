"""What the browser needs to draw a sweep of θ by itself, and the sweep as files.

θ changes an image in two ways: it warps and tones it, and it changes what the network draws before that, in the
*common frame*. The second change is smooth and slight, so the browser gets only a few *keyframes* of it. For each
picture it blends those, and then applies the warp and tone exactly.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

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
from causalda_core.workflows.live.pad import Pad, pad_of

KEYS = ((17, 7), (9, 5), (5, 3))
"""The keyframes on a line, and along each side of a pad: the usual numbers, and fewer for a smaller file."""
_GIF_FRAMES, _STRIP_STEPS, _ARRAY_STEPS = 31, 7, 21


@dataclass(frozen=True)
class Sweep:
    """Images of some classes, with fixed noise, as θ moves from the first domain to the second."""

    model: ImageGenerator
    data: Split | None
    """The real images, of which a few are shown beside the generated ones. With None, none are."""
    first: str
    second: str
    classes: tuple[Any, ...]
    seed: int
    amounts: tuple[tuple[str, tuple[float, ...]], ...] = ()
    """If the domain maker made the domains, each of its factors with its amounts."""

    @property
    def sheet(self) -> Sheet:
        return Sheet(self.model, self.classes, self.seed)

    @cached_property
    def pad(self) -> Pad | None:
        return pad_of(self.model.theta_, dict(self.amounts))

    def for_the_browser(self, keys: tuple[int, int] = KEYS[0]) -> dict[str, Any]:
        return _for_the_browser(self, *keys)

    def arguments_at(self, view: Mapping[str, Any]) -> dict[str, Any]:
        """`sample`'s ``theta`` and ``label_prior`` where the user left the slider or the pad."""
        model = self.model
        if (domain := view.get("domain")) is not None:
            return {"theta": model.theta_of(domain), "label_prior": domain}
        if (place := view.get("place")) and (pad := self.pad):
            return {"theta": (pad.origin + place @ pad.axes).tolist(), "label_prior": prior_among(pad.places, place)}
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


def _for_the_browser(sweep: Sweep, keys_on_a_line: int, keys_on_a_pad: int) -> dict[str, Any]:
    """The keyframes, and all else that ``assets/sweep.js`` reads.

    Keyframes lie on a grid of *places*. A place is a point on the pad, if there is one. Otherwise it is a position on
    the line through the two domains.
    """
    model, sheet, pad, ends = sweep.model, sweep.sheet, sweep.pad, (sweep.first, sweep.second)
    one_coordinate, positions = model.theta_.shape[1] == 1, domain_positions(model, *ends)
    near = [at for at in positions.values() if abs(at - 0.5) < FARTHEST] if one_coordinate else [0.0, 1.0]
    low, high = min(near) - PAST_THE_ENDS, max(near) + PAST_THE_ENDS
    if pad:
        origin, axes, places = pad.origin, pad.axes, pad.places.to_numpy()
        reach = PAST_THE_ENDS * np.where(np.ptp(places, axis=0) > 0, np.ptp(places, axis=0), 1)
        grid = np.linspace(places.min(0) - reach, places.max(0) + reach, keys_on_a_pad).T
    else:
        origin = model.theta_of(sweep.first).to_numpy()
        axes = (model.theta_of(sweep.second).to_numpy() - origin)[None]
        places = np.array([[positions[name]] for name in model.domains_])
        grid = np.linspace(low, high, keys_on_a_line)[None]

    def by_place(line: np.ndarray) -> list[list[float]]:
        return np.vstack([line[0] + origin @ line[1:], axes @ line[1:]]).round(6).tolist()

    keyframes = sheet.in_the_common_frame(origin + np.array(list(product(*grid))) @ axes)
    colours, real = domain_colours(model.domains_), None
    if (data := sweep.data) is not None:
        colours |= domain_colours(data.domains)
        shown = [examples(data, name, sheet.columns, sweep.seed, model) for name in ends]
        real = sheets.data_url(sheets.tiled(np.stack(shown)))
    return {
        "shape": list(keyframes.shape[2:]),
        "styles": STYLES,
        "columns": [spelling(name) for name in sheet.columns],
        "keyframes": sheets.data_url(sheets.tiled(keyframes)),
        "grid": [{"low": axis[0], "high": axis[-1], "keys": len(axis)} for axis in grid.tolist()],
        "viewLine": by_place(sheet.view_line),
        "tintLines": [None if line is None else by_place(line) for line in sheet.tint_lines],
        "real": real,
        "domains": [
            {"name": spelling(name), "colour": colours[name], "at": positions[name], "place": place}
            for name, place in zip(model.domains_, places.tolist(), strict=True)
        ],
        "ends": [model.domains_.index(name) for name in ends],
        "slider": {"low": round(low, 2), "high": round(high, 2), "seen": [min(near), max(near)]},
        "oneCoordinate": one_coordinate,
        "hull": pad.hull if pad else None,
        "factors": pad.factors if pad else None,
    }
