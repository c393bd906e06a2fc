"""Weighing the two readings of a target's shift: have the instruments changed, or the cases?

Moving the columns back into line is right in the first case, and can be ruinous in the second. Each kind of evidence
adds to the log odds of the first, and the probability that results is the weight of the adapted prediction. Without
evidence the odds are against it, since leaving the columns alone never does worse than not adapting.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from causalda_core.models.tabular.shift.label_shift import Shift

_WITHOUT_EVIDENCE = {"classes": -1.0, "number": -2.5}
"""The log odds to begin with. A wrong level costs a number in every row, and classes only near their border."""
_MOST_LOG_ODDS = 4.0
"""The most that the sources, or the target's scores, can count."""
_PER_LIKENESS, _FULL_SKILL = 8.0, 0.5
"""Scores that hardly tell the label say little about it, so below this skill their likeness counts for less."""
_CLEAR_PATTERN, _PATTERN_LOG_ODDS = (1.0, 4.0), 7.0
"""As the second direction of a numeric label's signature grows between these strengths, it adds these log odds."""
_SOURCES_DIFFER = -1.5
"""Sources whose labels differ make it likelier that a target's do, and say less for aligning it."""
_MARKED = 3.0
_EITHER_ALONE = (0.08, 0.92)
"""Below and above these probabilities, one reading has all the weight."""
_TELLING = 1.5
"""Evidence below these log odds is no reason to name."""


@dataclass(frozen=True)
class Evidence:
    """What speaks for changed instruments in one target.

    Attributes:
        shift: How the target's means and spreads differ from the sources'.
        of_sources: The log odds from leaving each source out.
        likeness_gain: For classes: how much more its scores look like the sources' once its columns are moved.
        skill: The share of the label's variance that the features explain in the sources.
        second_strength: For a numeric label: the strength of the second direction of its signature.
        marked: Whether the user's own graph says which modules change.
    """

    shift: Shift
    has_classes: bool
    sources_alike: bool
    labels_differ: bool
    of_sources: float = 0.0
    likeness_gain: float = 0.0
    skill: float = 1.0
    second_strength: float = 0.0
    marked: bool = False

    def log_odds(self) -> dict[str, float]:
        """What each kind of evidence adds, under its key in `fork.BECAUSE`."""
        most = _MOST_LOG_ODDS / 2 if self.labels_differ else _MOST_LOG_ODDS
        of_sources = float(np.clip(self.of_sources, -2 * _MOST_LOG_ODDS, most))
        of_scores = float(np.clip(_PER_LIKENESS * self.likeness_gain, -_MOST_LOG_ODDS, _MOST_LOG_ODDS))
        of_scores *= float(np.clip(self.skill / _FULL_SKILL, 0, 1))
        return {
            "sources for" if of_sources > 0 else "sources against": of_sources + _SOURCES_DIFFER * self.labels_differ,
            "fits moved" if of_scores > 0 else "fits as is": of_scores,
            "pattern": float(np.interp(self.second_strength, _CLEAR_PATTERN, (0, _PATTERN_LOG_ODDS))),
            "few columns": self.shift.for_few_changes,
            "graph": _MARKED * self.marked,
        }


def weigh(evidence: Evidence) -> tuple[float, str]:
    """The weight of the adapted prediction, and the chief reason for it."""
    shift = evidence.shift
    if evidence.sources_alike and not shift.modules_changed:
        return 0.0, "new prior" if shift.prior_changed else "unchanged"
    parts = evidence.log_odds()
    total = _WITHOUT_EVIDENCE["classes" if evidence.has_classes else "number"] + sum(parts.values())
    weight = float(np.interp(special.expit(total), _EITHER_ALONE, (0, 1)))
    direction = 1 if total > 0 else -1
    reason = max(parts, key=lambda name: direction * parts[name])
    is_telling = min(direction * parts[reason], direction * total) >= _TELLING
    if shift.prior_is_sure and evidence.has_classes and not (is_telling and direction > 0):
        return weight, "new prior"
    return weight, reason if is_telling else "cannot tell"
