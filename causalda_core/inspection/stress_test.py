"""The stress test: how two domains' predictors fare on the generated domains between and past them.

Only θ moves. Each predictor is scored with the label distributed as in its own domain, and is judged against its
own score there. Otherwise a change in how common the labels are would move both the score and the score of
guessing, and would pass for a break.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from causalda_core.errors import InputError
from causalda_core.evaluation.metrics import BALANCED_ACCURACY, is_share, written
from causalda_core.inspection.generated_metrics import guessing_score, leading_metric, rows_at, score, scoring_shares
from causalda_core.models.domain_model import DomainModel
from causalda_core.models.protocols import TableGenerator, require
from causalda_core.stats.seeds import seed_from
from causalda_core.stats.threads import one_thread

POSITIONS = np.linspace(-1, 2, 25)
HOMES = {"source": 0.0, "adapted": 1.0}
"""Each predictor's own position."""
GUESSES = {"source": "guess", "adapted": "adapted_guess"}
"""For each predictor, the column that holds the score of guessing in its own domain."""
_ROWS = 2000
_IMBALANCED = 0.75
"""Balanced accuracy starts earlier here: a lead over so common a class is too few points of accuracy to halve."""
_KEPT_LEAD = 0.5
_LEAST_LEAD = 0.05
"""A predictor that removes a smaller share of the errors of guessing has no lead worth testing."""


@dataclass(frozen=True, eq=False)
class Stress:
    """The result of `stress_test`.

    Attributes:
        metric: Accuracy, balanced accuracy where one class is far commoner than the rest, or mean absolute error.
        scores: A row for each position, which is 0 at the first domain and 1 at the second. ``source`` and
            ``adapted`` are the scores of those two domains' predictors. ``guess`` and ``adapted_guess`` are those of
            the best constant in the first and the second domain.
        holds: For ``source`` and ``adapted``, the positions around its own domain between which it keeps at least
            half of the lead over guessing that it has there; None if it has no clear lead.
    """

    first: Any
    second: Any
    metric: str
    scores: pd.DataFrame
    holds: dict[str, tuple[float, float] | None]

    def __str__(self) -> str:
        said = [f"'{self.first}' lies at 0%, and '{self.second}' at 100%."]
        said += [self._limits("source", self.first), self._limits("adapted", self.second)]
        if self.metric == BALANCED_ACCURACY:
            said.append("One class is far commoner than the rest, so the score is balanced accuracy.")
        return " ".join(said)

    def _limits(self, column: str, domain: Any) -> str:
        subject = f"The predictor for '{domain}'"
        if (span := self.holds[column]) is None:
            own, guess = (
                written(self.scores.at[HOMES[column], name], self.metric) for name in (column, GUESSES[column])
            )
            return f"{subject} has no clear lead over guessing in its own domain: {own}, against {guess}."
        breaks = ["below"] * bool(span[0] > self.scores.index[0]) + ["above"] * bool(span[1] < self.scores.index[-1])
        if not breaks:
            return f"{subject} holds all along."
        if span[0] == span[1]:
            return f"{subject} holds only in its own domain."
        return f"{subject} holds from {span[0]:.0%} to {span[1]:.0%}, and breaks {' and '.join(breaks)} that."


def stress_test(model: DomainModel, first: Any, second: Any = None, *, random_state: Any = 0) -> Stress:
    """Score the first domain's predictor and the second's along the line through their θs.

    ``second`` may be left out for the lone target. Each predictor keeps its own domain's label prior all along;
    `what_changed` tells what a change of the prior costs. The rows are generated, so the scores show what the model
    expects, and are no proof that it is right.
    """
    require(model, TableGenerator, "stress_test")
    fitted, schema, seed = model.tabular_, model.schema_, seed_from(random_state)
    start, end = schema.index_of(first), schema.index_of(second)
    if start == end:
        raise InputError("Name two different domains to test between.")
    scores = pd.DataFrame(index=pd.Index(POSITIONS, name="position"), columns=[*HOMES, *GUESSES.values()], dtype=float)
    with one_thread():
        metric = leading_metric(model, (start, end), seed, _IMBALANCED)
        noise = fitted.noise.draw(_ROWS, torch.Generator().manual_seed(seed))
        for name, domain in zip(HOMES, (start, end), strict=True):
            shares = scoring_shares(fitted.prior.shares[domain], metric)
            for at in POSITIONS:
                rows = rows_at(fitted, fitted.theta[start].lerp(fitted.theta[end], float(at)), shares, noise)
                scores.at[at, name] = score(model, rows, domain, metric)
                if at == HOMES[name]:
                    scores[GUESSES[name]] = guessing_score(model, rows, metric)
    errors = 1 - scores if is_share(metric) else scores
    holds = {name: _span(errors[name], errors.at[home, GUESSES[name]], home) for name, home in HOMES.items()}
    return Stress(schema.domains[start], schema.domains[end], metric, scores, holds)


def _span(errors: pd.Series, guess: float, home: float) -> tuple[float, float] | None:
    """The unbroken stretch of positions around ``home`` on which the predictor holds."""
    lead = guess - errors
    if lead[home] <= _LEAST_LEAD * guess:
        return None
    good = lead >= _KEPT_LEAD * lead[home]
    stretch = (~good).cumsum()
    inside = lead.index[good & (stretch == stretch[home])]
    return float(inside[0]), float(inside[-1])
