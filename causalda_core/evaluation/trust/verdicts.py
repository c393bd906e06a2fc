"""What `check_trust` finds, as plain data that a run can store. It needs no torch."""

from dataclasses import dataclass, replace
from typing import Any

from causalda_core.evaluation.scores import TargetScore


@dataclass(frozen=True)
class Check:
    question: str
    state: str
    """One of "passed", "failed", "noted" (worth knowing, but no fault) and "not run"."""
    finding: str


@dataclass(frozen=True)
class Trust:
    """The evidence on one target, none of it from that target's labels.

    Attributes:
        verdict: "sound", "doubtful", or "against" where the source-only prediction is the safer one.
        summary: The same in one sentence.
        checks: Each question, with its state and finding.
        separability: How well real rows can be told from generated ones: 0.5 if not at all, up to 1.
        columns: For each column, the largest gap between its real and generated distributions.
        misfits: The columns whose gap is more than chance and the sources' own gaps account for.
        outside: How far θ lies outside the sources', in lengths of their own spread. None with one source.
        agreement: The share of rows on which other seeds agree with the model. None if they were not trained.
        left_out: For each source that was treated as the target, the adapted and the source-only score.
        changed: The share of rows whose prediction adapting changes.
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

    @property
    def warns(self) -> bool:
        return self.verdict != "sound"

    def __str__(self) -> str:
        return self.summary

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Trust":
        checks = [Check(**check) for check in stored["checks"]]
        left_out = {name: TargetScore(**found) for name, found in stored["left_out"].items()}
        return replace(cls(**stored), checks=checks, left_out=left_out)
