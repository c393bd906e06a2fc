"""The stress test: how two domains' predictors fare on the generated domains between and past them.

Only θ moves. Each predictor is scored with the label distributed as in its own domain, and is judged against its
own score there. Otherwise a change in how common the labels are would move both the score and the score of
guessing, and would pass for a break.

It is a simulation, and takes the model's account of the domains for true. Where that account is wrong, the predictor
that does worse here can do better on real rows. So its words and its chart give no score, only the lead that is kept.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from causalda_core.display import Plotted
from causalda_core.errors import InputError
from causalda_core.evaluation.metrics import is_share
from causalda_core.inspection.generated_scores import guessing_score, leading_metric, rows_at, score, scoring_shares
from causalda_core.models.protocols import TableGenerator, require
from causalda_core.stats.seeds import seed_from
from causalda_core.stats.threads import one_thread

_POSITIONS = np.linspace(-1, 2, 25)
_HOMES = {"source": 0.0, "adapted": 1.0}
"""The position of each predictor's own domain."""
_GUESSES = {"source": "guess", "adapted": "adapted_guess"}
"""For each predictor, the column that holds the score of guessing in its own domain."""
_ROWS = 2000
_IMBALANCED = 0.75
"""Balanced accuracy leads from this share of one class. Beyond it, the lead over guessing is too small to halve."""
_KEPT_LEAD = 0.5
_LEAST_LEAD = 0.05
"""A predictor that removes a smaller share of the errors of guessing has no lead worth testing."""


@dataclass(frozen=True, eq=False)
class Stress(Plotted):
    """The result of `stress_test`. As a string, it says where each predictor holds.

    Attributes:
        first, second: The two domains.
        metric: Accuracy, balanced accuracy where one class is far commoner than the rest, or mean absolute error.
        scores: Scores on generated rows, which are no estimates of real ones. It has a row for each position, which
            is 0 at the first domain and 1 at the second. ``source`` and ``adapted`` are those two domains'
            predictors. ``guess`` and ``adapted_guess`` are the best constant in the first and the second domain.
        holds: For ``source`` and ``adapted``, the positions around its own domain between which it keeps at least
            half of the lead over guessing that it has there; None if it has no clear lead.
    """

    first: Any
    second: Any
    metric: str
    scores: pd.DataFrame
    holds: dict[str, tuple[float, float] | None]

    @property
    def lead_kept(self) -> pd.DataFrame:
        """Each predictor's lead over guessing, as a share of that in its own domain. One without a lead is left out."""
        leads = {name: self.scores[name] - self.scores[_GUESSES[name]] for name in _HOMES if self.holds[name]}
        return pd.DataFrame({name: lead / lead[_HOMES[name]] for name, lead in leads.items()}, self.scores.index)

    def __str__(self) -> str:
        return (
            f"In a simulation, the columns drift from '{self.first}' to '{self.second}', and past both. "
            f"{self._limits('source', self.first)} {self._limits('adapted', self.second)} "
            "This does not say which does better on real rows."
        )

    def _limits(self, column: str, domain: Any) -> str:
        subject = f"The predictor for '{domain}'"
        if (span := self.holds[column]) is None:
            return f"{subject} has no clear lead over guessing, even before any drift."
        ends = {"below": span[0] > self.scores.index[0], "above": span[1] < self.scores.index[-1]}
        breaks = [side for side, ends_early in ends.items() if ends_early]
        if not breaks:
            return f"{subject} holds all along."
        if span[0] == span[1]:
            return f"{subject} breaks with the least drift."
        return (
            f"{subject} holds from {span[0]:.0%} to {span[1]:.0%} of the way, and breaks {' and '.join(breaks)} that."
        )


def stress_test(model: TableGenerator, first: Any, second: Any = None, *, random_state: Any = 0) -> Stress:
    """Score the first domain's predictor and the second's along the line through their θs.

    Each predictor keeps its own domain's label prior all along; `what_changed` tells what a change of the prior costs.
    The rows are generated, so this shows how much drift each predictor bears, and not how well it does on real rows.
    For that, see `score_targets`.

    Args:
        model: A GDAN or C-GDAN that was fitted on a table.
        first, second: The two domains' names. By default ``second`` is the lone target.
        random_state: A seed for the generated rows.

    Returns:
        The `Stress`, with both predictors' scores at each position, and the span in which each holds.

    Example:
        >>> import numpy as np, pandas as pd, causalda_core as cda
        >>> rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 150)
        >>> ill = pd.Series(rng.choice(["no", "yes"], 300), name="ill")
        >>> X = pd.DataFrame({"fever": rng.normal(37 + 2 * (ill == "yes") + 2 * (site == "new"), 0.3)})
        >>> model = cda.GDAN(steps=200, preset="quick", random_state=0).fit(X, ill.mask(site == "new"), site)
        >>> low, high = cda.stress_test(model, "old", "new").holds["source"]
        >>> low < 0 < high < 1  # the old site's predictor breaks on the way to the new site
        True
    """
    require(model, TableGenerator, "stress_test")
    fitted, schema, seed = model.tabular_, model.schema_, seed_from(random_state)
    start, end = schema.index_of(first), schema.index_of(second)
    if start == end:
        raise InputError("Name two different domains to test between.")
    scores = pd.DataFrame(
        index=pd.Index(_POSITIONS, name="position"), columns=[*_HOMES, *_GUESSES.values()], dtype=float
    )
    with one_thread():
        metric = leading_metric(model, (start, end), seed, _IMBALANCED)
        noise = fitted.noise.draw(_ROWS, torch.Generator().manual_seed(seed))
        for name, domain in zip(_HOMES, (start, end), strict=True):
            shares = scoring_shares(fitted.prior.shares[domain], metric)
            for at in _POSITIONS:
                rows = rows_at(fitted, fitted.theta[start].lerp(fitted.theta[end], float(at)), shares, noise)
                scores.at[at, name] = score(model, rows, domain, metric)
                if at == _HOMES[name]:
                    scores[_GUESSES[name]] = guessing_score(model, rows, metric)
    errors = 1 - scores if is_share(metric) else scores
    holds = {name: _span(errors[name], errors.at[home, _GUESSES[name]], home) for name, home in _HOMES.items()}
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
