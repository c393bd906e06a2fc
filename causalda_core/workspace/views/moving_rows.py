"""What Explore shows of real rows as they move: the gliding points, one row along θ, and the harmonised table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.inspection import curves
from causalda_core.io.numeric import as_floats
from causalda_core.names import spelling
from causalda_core.plots.distributions import is_smooth
from causalda_core.plots.style import GENERATED, domain_colours
from causalda_core.settings import SEED
from causalda_core.workflows.live.sliders import LABEL, WHOLE, part_sliders
from causalda_core.workflows.translate import harmonised
from causalda_core.workspace.runs import own_rows
from causalda_core.workspace.runs.model_cache import once
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.views.explore import SliderPositions, real_rows

_MOST_POINTS, _MOST_LIVE_SLIDERS = 400, 6
_JITTER = 0.3
_STOPS = 9
"""The positions at which one row is shown."""


def can_translate(run: Run) -> bool:
    """The paper's networks cannot be run backwards."""
    return not run.model().tabular_.generator.structure.perceptron


def rows_in(run: Run, domain: str) -> np.ndarray:
    """The positions of a domain's rows in the run's table."""
    return np.flatnonzero(run.job.data().domain == domain)


def moved(
    run: Run, rows: np.ndarray, domain: str, theta: pd.Series, do: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """Some of a domain's rows at a θ, with the label last. Held-out labels are not read."""
    data = run.job.data()
    y = None if data.y is None else data.y.iloc[rows]
    X: pd.DataFrame = run.model().translate(data.X.iloc[rows], y, domain=domain, to=theta, do=do)
    return X if y is None else X.assign(**{run.model().label_: y})


def gliding(position: SliderPositions, x: str, y: str) -> dict[str, Any]:
    """The data of the glide component: both domains' real points, and the first's as each slider would move them."""
    return once(position.run, position.key("gliding", x, y), lambda: _gliding(position, x, y))


def _gliding(position: SliderPositions, x: str, y: str) -> dict[str, Any]:
    run, real = position.run, real_rows(position.run)
    rng, axes = np.random.default_rng(SEED), [_PointAxis.of(real[name]) for name in (x, y)]
    chosen = {
        name: np.sort(rng.permutation(rows_in(run, name))[:_MOST_POINTS]) for name in (position.first, position.second)
    }
    colours = domain_colours(run.job.data().domains)

    def points(at: SliderPositions) -> list[list[float | None]]:
        key = ("moved", run.job.request.fingerprint, at.first, at.second, tuple(at.theta))
        rows = once(run, key, lambda: moved(run, chosen[at.first], at.first, at.theta))
        return [axis.places(rows) for axis in axes]

    reaching = [
        slider
        for slider, nodes in part_sliders(position).items()
        if slider != LABEL and {x, y}.intersection(curves.moved_by(position.model, nodes))
    ]
    return {
        "axes": [{"name": axis.name, "levels": axis.levels} for axis in axes],
        "real": [
            {"name": name, "colour": colours[name], "points": [axis.places(real.iloc[rows]) for axis in axes]}
            for name, rows in chosen.items()
        ],
        "now": points(position),
        "colour": GENERATED,
        "steps": position.steps,
        "frames": {
            slider: [points(position.sliding(slider, at)) for at in position.steps]
            for slider in [WHOLE, *reaching[:_MOST_LIVE_SLIDERS]]
        },
    }


@dataclass(frozen=True)
class _PointAxis:
    """A number is its own place. A level's is its index, with a jitter so that the points do not hide each other."""

    name: str
    levels: tuple[str, ...]

    @classmethod
    def of(cls, values: pd.Series) -> "_PointAxis":
        levels = () if is_smooth(values) else values.dropna().drop_duplicates().sort_values().map(spelling)
        return cls(str(values.name), tuple(levels))

    def places(self, rows: pd.DataFrame) -> list[float | None]:
        if self.levels:
            codes = pd.Index(self.levels).get_indexer(rows[self.name].map(spelling, na_action="ignore"))
            jitter = np.random.default_rng(list(self.name.encode())).uniform(-_JITTER, _JITTER, len(codes))
            numbers = np.where(codes < 0, np.nan, codes + jitter)
        else:
            numbers = as_floats(rows[self.name])
        return [float(f"{number:.7g}") if np.isfinite(number) else None for number in numbers]


@dataclass(frozen=True, eq=False)
class RowPath:
    """One row along the line between two domains.

    Attributes:
        values: Its columns at each position, which is the index.
        predictions: Likewise, the adapted and the source-only prediction. Empty without a label.
        quantity: What those predictions are of.
        here: Its columns as they are, and where the sliders stand.
    """

    values: pd.DataFrame
    predictions: pd.DataFrame
    quantity: str
    here: pd.DataFrame


def follow(position: SliderPositions, row: int, do: Mapping[str, Any] | None) -> RowPath:
    return once(position.run, position.key("path", row, do), lambda: _follow(position, row, do))


def _follow(position: SliderPositions, row: int, do: Mapping[str, Any] | None) -> RowPath:
    run, model, rows = position.run, position.run.model(), np.array([row])
    stops = sorted({0.0, 1.0, *np.linspace(*position.reach, _STOPS).round(2).tolist()})
    thetas = [position.sliding(WHOLE, at).theta for at in stops] + [position.theta]
    path = pd.concat([moved(run, rows, position.first, theta, do) for theta in thetas], ignore_index=True)
    columns, start = [name for name in model.schema_.encoder.names[:-1] if name in path], real_rows(run).iloc[rows]
    here = pd.concat([start[columns], path[columns][-1:]]).set_axis(["As it is", "At this θ"]).map(_cell).T
    predictions, quantity = pd.DataFrame(), ""
    if model.has_label_:
        X, is_class = path[columns], model.task_ == "classification"
        ask = model.predict_proba if is_class else model.predict
        answers = {
            "Adapted to each θ": np.concatenate(
                [ask(X[n : n + 1], theta=t, unreadable="guess") for n, t in enumerate(thetas)]
            )
        }
        if model.has_source_only_:
            answers["Source only"] = ask(X, adapted=False, unreadable="guess")
        own = ask(start[columns], position.first, unreadable="guess")[0]
        quantity = (
            f"Probability of {spelling(model.classes_[own.argmax()])}" if is_class else f"Predicted {model.label_}"
        )
        predictions = pd.DataFrame({name: all[:, own.argmax()] if is_class else all for name, all in answers.items()})
        here.loc[quantity] = [_cell(own.max()), _cell(predictions.iloc[-1, 0])]
        predictions = predictions[:-1].set_axis(stops)
    return RowPath(path[columns][:-1].set_axis(stops), predictions, quantity, here)


def harmonised_table(run: Run, to: str | pd.Series, only_sources: bool) -> pd.DataFrame:
    """The user's own table, or its sources' rows, moved to a domain or a θ. Held-out labels are not read."""
    data, given, column = run.job.data(), own_rows.own_rows(run.job), run.job.request.roles.domain
    assert data.domain is not None and column is not None
    kept = [name for name in data.domains if not (only_sources and name in run.targets)]
    rows = np.flatnonzero(data.domain.isin(kept))
    given = own_rows.in_domains(given, rows, column, kept) if only_sources else given
    y = None if data.y is None else data.y.iloc[rows]
    return harmonised(run.model(), given, data.X.iloc[rows], y, data.domain.iloc[rows], to)


def _cell(value: Any) -> str:
    return "" if pd.isna(value) else f"{value:.5g}" if isinstance(value, float) else spelling(value)
