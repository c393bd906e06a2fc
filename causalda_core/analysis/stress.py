"""The stress test: how two domains' predictors fare on the generated domains between and past them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from causalda_core.analysis.generated import row_scores
from causalda_core.data.seeds import seed_from
from causalda_core.errors import InputError
from causalda_core.models.estimator import DomainModel
from causalda_core.models.threads import one_thread

POSITIONS = np.linspace(-1, 2, 25)
_ROWS = 2000
_KEPT_SKILL = 0.5


@dataclass(frozen=True, eq=False)
class Stress:
    """The result of `stress_test`.

    Attributes:
        scores: A row for each position, which is 0 at the first domain and 1 at the second. ``source`` and
            ``adapted`` are the scores of those two domains' predictors, and ``guess`` that of the best constant.
        holds: For ``source`` and ``adapted``, the positions between which it keeps at least half of its best lead
            over guessing; None if it has no lead.
    """

    first: Any
    second: Any
    metric: str
    scores: pd.DataFrame
    holds: dict[str, tuple[float, float] | None]

    def __str__(self) -> str:
        scale = f"'{self.first}' lies at 0%, and '{self.second}' at 100%."
        return f"{scale} {self._limits('source', self.first)} {self._limits('adapted', self.second)}"

    def _limits(self, column: str, domain: Any) -> str:
        if (span := self.holds[column]) is None:
            return f"The predictor for '{domain}' is nowhere better than guessing."
        breaks = ["below"] * bool(span[0] > self.scores.index[0]) + ["above"] * bool(span[1] < self.scores.index[-1])
        if not breaks:
            return f"The predictor for '{domain}' holds all along."
        holds = f"holds from {span[0]:.0%} to {span[1]:.0%}"
        return f"The predictor for '{domain}' {holds}, and breaks {' and '.join(breaks)} that."


def stress_test(model: DomainModel, first: Any, second: Any = None, *, random_state: Any = 0) -> Stress:
    """Score the first domain's predictor and the second's along the line through their θs.

    ``second`` may be left out for the lone target. The label prior moves too, between the two domains. The rows
    are generated, so the scores show what the model expects, and are no proof that it is right.
    """
    fitted, about = model._table("stress_test"), model._description
    start, end = about.index_of(first), about.index_of(second)
    if start == end:
        raise InputError("Name two different domains to test between.")
    accuracy, rows = model.task_ == "classification", []
    with one_thread():
        noise = fitted.noise.draw(_ROWS, torch.Generator().manual_seed(seed_from(random_state)))
        for at in POSITIONS:
            labels = fitted.prior.evenly(fitted.shares[start].lerp(fitted.shares[end], float(at.clip(0, 1))), _ROWS)
            theta = fitted.theta[start].lerp(fitted.theta[end], float(at))
            values = fitted.on_levels(fitted.generate(labels, fitted.noise.shaped(noise, labels), theta))
            y = values[:, -1]
            guess = (
                y.long().bincount().max() / _ROWS if accuracy else (y - y.median()).abs().mean() * model._label.scale
            )
            rows.append([*(float(row_scores(model, values, index).mean()) for index in (start, end)), float(guess)])
    scores = pd.DataFrame(rows, pd.Index(POSITIONS, name="position"), ["source", "adapted", "guess"])
    holds = {name: _span((scores[name] - scores["guess"]) * (1 if accuracy else -1)) for name in ("source", "adapted")}
    return Stress(
        about.domains[start], about.domains[end], "Accuracy" if accuracy else "Mean absolute error", scores, holds
    )


def _span(lead: pd.Series) -> tuple[float, float] | None:
    """The unbroken stretch around the best position."""
    if lead.max() <= 0:
        return None
    good = lead >= _KEPT_SKILL * lead.max()
    stretch = (~good).cumsum()
    inside = lead.index[good & (stretch == stretch[lead.idxmax()])]
    return float(inside[0]), float(inside[-1])
