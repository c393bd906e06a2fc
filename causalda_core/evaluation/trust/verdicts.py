"""What `check_trust` finds, as plain data that a run can store. It needs no torch."""

from dataclasses import dataclass, replace
from typing import Any

from causalda_core.display import Plotted
from causalda_core.evaluation.scores import TargetScore
from causalda_core.models.targets.fork import Fork


@dataclass(frozen=True)
class Check:
    """One piece of evidence.

    Attributes:
        question: What was checked.
        state: "passed", "failed", "noted" (worth knowing, but no fault) or "not run".
        finding: The answer, in sentences.
    """

    question: str
    state: str
    finding: str


@dataclass(frozen=True)
class Trust(Plotted):
    """The result of `check_trust` for one target. None of it comes from that target's labels.

    Attributes:
        domain: The target's name.
        verdict: "sound" if the evidence supports the predictions. "cannot tell" if the readings of the shift disagree
            and the rows cannot choose, so that the predictions hedge. "against" if the evidence is against adapting,
            so that they leave the columns alone. "doubtful" if a check found a fault.
        summary: The same in one sentence.
        checks: Each question, with its state and finding.
        separability: How well real rows can be told from generated ones: 0.5 if not at all, up to 1.
        columns: For each column, the distance between its real and generated distributions, from 0 to 1.
        misfits: The columns whose distance is larger than chance and the sources' own distances explain.
        outside: How far θ lies outside the sources', as a multiple of their spread. None with one source.
        agreement: The share of rows on which other seeds agree with the model. None if they were not trained.
        left_out: For each source that was treated as the target, the adapted and the source-only score.
        changed: The share of rows whose prediction adapting changes.
        fork: The label under each reading of the shift. Models and checks of earlier releases have none.
    """

    domain: str
    verdict: str
    summary: str
    checks: list[Check]
    separability: float
    columns: dict[str, float]
    misfits: list[str]
    outside: float | None
    agreement: float | None
    left_out: dict[str, TargetScore]
    changed: float | None
    fork: Fork | None = None

    @property
    def warns(self) -> bool:
        """Whether the verdict is anything but "sound"."""
        return self.verdict != "sound"

    def __str__(self) -> str:
        return self.summary

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Trust":
        """Read what any release stored. A left-out score of format 1 lacks fields, and gets their defaults."""
        checks = [Check(**check) for check in stored["checks"]]
        left_out = {name: TargetScore(**score) for name, score in stored["left_out"].items()}
        fork = Fork.from_dict(stored["fork"]) if stored.get("fork") else None  # from format 3
        return replace(cls(**stored), checks=checks, left_out=left_out, fork=fork)
