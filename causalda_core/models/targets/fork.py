"""The *fork*: what a target's label would be under each reading of its shift, and which reading was followed."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from causalda_core.data.encoding import Column
from causalda_core.errors import counted
from causalda_core.names import spelling

Level = float | dict[str, float]
"""A numeric label's mean, or each class's share, by the class's spelling."""

SETTLING_LABELS = 10
"""So many of a target's own labels count for more than any other evidence on its shift."""
_CLEAR = 0.9
"""A reading is said to be followed if it has this weight."""
_SHARES_APART, _SPREADS_APART = 0.05, 0.15
"""The readings disagree if their levels are this far apart, in share of the rows or in the label's spread."""

BECAUSE = {
    "unchanged": "the target's columns look like the sources'",
    "own labels": "the target's own labels say so",
    "graph": "the graph says which modules change",
    "sources for": "moving the columns back into line paid when each source was left out in turn",
    "sources against": "moving the columns back into line did not pay when each source was left out in turn",
    "few columns": "only a few columns changed, while the others show where the label stands",
    "pattern": "the label leaves a pattern across the columns, which other cases would not fake",
    "fits moved": "the target's rows look like the sources' only once the columns are moved back into line",
    "fits as is": "the target's rows look like the sources' as they are, with other shares of the classes",
    "new prior": "the target's columns differ as they would if the label were distributed differently",
    "cannot tell": "unlabelled rows cannot tell the two apart",
    "not weighed": "this fit did not weigh the readings",
}
"""What can decide the weights, as the end of a sentence. The keys are stored in files."""


def level_in_words(level: np.ndarray, label: Column) -> Level:
    """A mean answer, in the label's own terms."""
    if label.categories:
        return dict(zip(map(spelling, label.categories), level.tolist(), strict=True))
    return float(label.predictions(level)[0])


@dataclass(frozen=True)
class Fork:
    """A target's columns may differ from the sources' because the measurements did, or because the cases did.

    Attributes:
        if_instruments: The label's mean, or the classes' shares, with the columns moved back into line.
        if_cases: The same with the columns left as they are.
        followed: The same for the model's default prediction, on the rows that it was fitted on.
        reliance: The weight of the first reading in that prediction, from 0 to 1.
        reason: What decided that weight: a key of `BECAUSE`.
        told: Whether ``target_prior`` set the level that is followed.
        spread: The standard deviation of a numeric label in the sources, and 0 for classes.
        labels: How many of the target's own labels the prediction has learned.
    """

    if_instruments: Level
    if_cases: Level
    followed: Level
    reliance: float
    reason: str
    told: bool
    spread: float
    labels: int = 0

    @property
    def disagrees(self) -> bool:
        """Whether the readings are far enough apart to matter."""
        if isinstance(self.if_instruments, dict) and isinstance(self.if_cases, dict):
            return sum(self._differences().values()) / 2 >= _SHARES_APART
        return self._differences()[""] >= _SPREADS_APART * self.spread

    @property
    def readings(self) -> str:
        """Both readings, side by side."""
        first, second = self.figure(self.if_instruments), self.figure(self.if_cases)
        return f"If the instruments differ, {self.subject} is {first}. If the cases differ, it is {second}."

    @property
    def choice(self) -> str:
        """Which reading the prediction follows, and why."""
        result = f"{self.subject} is {self.figure(self.followed)}"
        if self.labels:
            return f"The predictions have learned from {counted(self.labels, 'label')} there. In them, {result}."
        if self.told:
            return f"The predictions follow what you stated, so {result}."
        if self.reliance >= _CLEAR:
            course = "take the instruments to differ"
        elif self.reliance <= 1 - _CLEAR:
            course = "leave the columns as they are"
        else:
            course = f"hedge, with a weight of {self.reliance:.0%} on the instruments"
        return f"The predictions {course}, because {BECAUSE[self.reason]}. In them, {result}."

    @property
    def settlement(self) -> str:
        """What would settle it. Empty if the user has."""
        if self.told or self.labels >= SETTLING_LABELS:
            return ""
        if self.labels:
            return f"To settle it, label at least {SETTLING_LABELS} rows."
        aim = "settle" if self.reason == "cannot tell" else "confirm"
        return f"To {aim} it, state roughly what {self.subject} is there, or label a few rows."

    @property
    def subject(self) -> str:
        """What the figures are of: the mean, or the share of the class on which the readings differ most."""
        return f"the share of '{self._disputed_class}'" if isinstance(self.followed, dict) else "the mean"

    def figure(self, level: Level) -> str:
        """A level's `subject`, with as many digits as the label's spread deserves."""
        if isinstance(level, dict):
            return f"{level[self._disputed_class]:.0%}"
        decimals = max(0, 1 - math.floor(math.log10(self.spread))) if self.spread > 0 else 2
        return f"{level:z,.{decimals}f}"

    def note(self, target: Any) -> str:
        """What a fit has to say of it, if anything."""
        if self.reason == "unchanged":
            return f"'{target}' looks like the sources, so its prediction is the source-only one."
        undecided = self.disagrees and self.reason == "cannot tell"
        return f"The shift in '{target}' can be read in two ways. {self}" if undecided else ""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.readings, self.choice, self.settlement)))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """Read what ``dataclasses.asdict`` gave."""
        return cls(**stored)

    @property
    def _disputed_class(self) -> str:
        differences = self._differences()
        return max(reversed(differences), key=lambda name: round(differences[name], 6))

    def _differences(self) -> dict[str, float]:
        first, second = (
            level if isinstance(level, dict) else {"": level} for level in (self.if_instruments, self.if_cases)
        )
        return {name: abs(first[name] - second[name]) for name in first}
