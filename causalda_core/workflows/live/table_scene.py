"""What ``assets/live_page.js`` needs to draw a table's curves at any setting of the sliders, with no server.

A *frame* holds a column's quantiles, or its levels' shares, at one setting. There are frames along the main slider,
and along each other slider while the rest stand at each of three *anchors*. The browser adds up what each slider
changes. That is right for one slider, and for several if they shift a column by separate amounts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.audit.summary import most_shifted
from causalda_core.inspection import curves
from causalda_core.models.protocols import TableGenerator
from causalda_core.names import spelling
from causalda_core.plots.distributions import is_smooth, shown_levels
from causalda_core.plots.style import GENERATED, domain_colours
from causalda_core.settings import SEED
from causalda_core.workflows.live.sliders import WHOLE, Positions, columns_moved, layout, part_sliders, small_graph

MOST_COLUMNS = (18, 12, 6)
"""How many columns may be shown, and fewer for a smaller file."""
_USUAL_COLUMNS, _ROWS, _LEVELS = 6, 1200, 9999
_ANCHORS = (0.0, 0.5, 1.0)


def axis_of(values: pd.Series, in_view: pd.Series) -> curves.Axis:
    """Draw a column as a curve if the values ``in_view`` are of many kinds, and else as bars."""
    smooth = is_smooth(in_view.dropna() if in_view.notna().any() else values)
    return curves.Axis(str(values.name), () if smooth else tuple(map(spelling, shown_levels(values))))


@dataclass(frozen=True, eq=False)
class TableScene:
    """``real`` has each of the two domains' real rows. Without it, generated rows stand for them."""

    model: TableGenerator
    first: Any
    second: Any
    real: Sequence[pd.DataFrame] | None = None

    @property
    def position(self) -> Positions:
        return Positions(self.model, self.first, self.second)

    @cached_property
    def _ends(self) -> list[pd.DataFrame]:
        names = self.model.schema_.encoder.names[: None if self.model.has_label_ else -1]
        return [self.position.sliding(WHOLE, at).rows(_ROWS).set_axis(names, axis=1) for at in (0, 1)]

    def for_the_browser(self, most_columns: int) -> dict[str, Any]:
        position, rows = self.position, pd.concat(self._ends, ignore_index=True)
        axes = [axis_of(rows[name], rows[name]) for name in self._columns(rows, most_columns)]
        names, moves = [axis.name for axis in axes], columns_moved(position)
        every_colour = domain_colours(self.model.domains_)
        colours = {name: every_colour[name] for name in (self.first, self.second)}
        sliders = layout(position, colours)
        sliders["sliders"] = [part for part in sliders["sliders"] if set(names) & set(moves[part["key"]])]

        def frames(slider: str, anchors: Sequence[float], shown: list[curves.Axis]) -> dict[str, Any]:
            starts = [position.sliding(WHOLE, anchor) for anchor in anchors]
            places = [start.sliding(slider, at).arguments for start in starts for at in position.steps]
            return {name: _packed(found) for name, found in curves.frames(self.model, places, shown, SEED).items()}

        parts = {
            part["key"]: frames(part["key"], _ANCHORS, [axis for axis in axes if axis.name in moves[part["key"]]])
            for part in sliders["sliders"]
        }
        ends = [
            {
                "name": f"{spelling(name)}, {'real' if self.real else 'generated'}",
                "colour": colour,
                "columns": {axis.name: axis.summary(own[axis.name]) if axis.name in own else [] for axis in axes},
            }
            for (name, colour), own in zip(colours.items(), self.real or self._ends, strict=True)
        ]
        return {
            "sliders": sliders,
            "curves": {
                "columns": [{"name": axis.name, "levels": axis.levels} for axis in axes],
                "colour": GENERATED,
                "steps": position.steps,
                "frames": {},
                "moves": moves,
                "real": ends,
                "graph": small_graph(self.model, names),
            },
            "whole": frames(WHOLE, [0], axes),
            "anchors": _ANCHORS,
            "parts": parts,
        }

    def _columns(self, rows: pd.DataFrame, most: int) -> list[str]:
        """The label, a column of each module that has a slider, and then those that differ most."""
        label = [self.model.label_] * self.model.has_label_
        ranked = most_shifted(rows.drop(columns=label), pd.Series(np.repeat([0, 1], _ROWS)))
        modules = [nodes for nodes in part_sliders(self.position).values() if list(nodes) != label]
        needed = {next(name for name in ranked if name in nodes) for nodes in modules}
        count = min(most, max(_USUAL_COLUMNS, len(needed) + len(label))) - len(label)
        first = sorted(ranked, key=lambda name: name not in needed)[:count]
        return [*(name for name in ranked if name in first), *label]


def _packed(frames: list[list[float]]) -> dict[str, Any]:
    """The frames as whole multiples of a unit above their least value, which are short to write."""
    values = np.array(frames)
    least, unit = float(values.min()), float(np.ptp(values)) / _LEVELS or 1.0
    return {"least": least, "unit": unit, "frames": ((values - least) / unit).round().astype(int).tolist()}
