"""Asking what a user knows of the label in each target, and reading the answer from a command line.

An answer is kept as JSON holds it: "same", a mean, or shares by the classes' spellings. `fit` and `adapt` take that.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from causalda_core.data.dataset import prepare
from causalda_core.data.encoding import Column
from causalda_core.data.roles import Split
from causalda_core.errors import InputError, quoted
from causalda_core.models.protocols import DomainGenerator
from causalda_core.models.targets.stated_prior import SAME, StatedPrior, all_shares, checked_prior
from causalda_core.names import folded, positions_in, spelling

Priors = dict[str, StatedPrior]
"""The answers, by target. A target of which nothing is known is left out."""

_UNKNOWN = "unknown"
_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(%?)\s*"
_SHARE = re.compile(rf"[:=]{_NUMBER}(?:[,;]|\Z)")
_NO_AND_YES = (("0", "1"), ("false", "true"), ("no", "yes"))
"""With these two classes, a share that names neither is the second's."""
_LISTED_CLASSES = 5


@dataclass(frozen=True, eq=False)
class PriorQuestion:
    """What can be stated: the distribution of this label, in these targets."""

    label: Column
    targets: tuple[str, ...]
    source_shares: np.ndarray
    """Each class's share of the labelled rows. Empty for a numeric label."""

    @classmethod
    def for_fit(cls, data: Split) -> Self:
        """The question before a fit. As there, a domain that lacks many of its labels is a target too."""
        assert data.y is not None
        # The features play no part, and encoding thousands of them would take seconds.
        stand_in = pd.DataFrame({f"not {data.y.name}": 0.0}, data.y.index)
        rows = prepare(stand_in, data.y, data.domain, data.task)
        label, is_target = rows.encoder.columns[-1], rows.is_target
        targets = tuple(spelling(rows.domains[index]) for index in rows.given_order if is_target[index])
        counts = np.bincount(rows.values[rows.labelled, -1].astype(int)) if label.size else np.empty(0)
        return cls(label, targets, counts / max(counts.sum(), 1))

    @classmethod
    def for_model(cls, model: DomainGenerator, targets: Sequence[str]) -> Self:
        """The question about domains that a fitted model has, or will adapt to."""
        schema, label = model.schema_, model.schema_.label
        rows = np.array(schema.sizes or [1] * len(schema.domains)) * np.where(schema.is_target, 1e-9, 1)
        counts = rows[schema.given_order] @ model.label_shares_ if label.size else np.empty(0)
        return cls(label, tuple(targets), counts / counts.sum() if label.size else counts)

    @property
    def classes(self) -> list[str]:
        return [spelling(name) for name in self.label.categories or ()]

    @property
    def in_the_sources(self) -> str:
        """The label's distribution in the labelled rows, in words."""
        if self.classes:
            return in_words(dict(zip(self.classes, self.source_shares, strict=True)))
        return in_words(float(f"{self.label.centre:.4g}"))

    def checked(self, target: str, answer: Any) -> StatedPrior:
        """An answer in its stored form. One that `fit` would refuse is refused now."""
        prior = checked_prior(answer, target, self.label)
        return {spelling(name): share for name, share in prior.items()} if isinstance(prior, dict) else prior

    def completed(self, shares: Mapping[str, float]) -> dict[str, float]:
        """Every class's share, given those of some."""
        return dict(zip(self.classes, all_shares(shares, self.classes, self.source_shares), strict=True))

    def parsed(self, texts: Sequence[str]) -> Priors:
        """Read answers such as ``west=same``, ``west=29.5`` or ``west=ill:80%``. A lone target need not be named."""
        if texts and not self.targets:
            raise InputError("--target-prior needs a target, but every domain has labels. Name one with --target.")
        answers: dict[str, str] = {}
        for target, answer in map(self._target_and_answer, texts):
            if target in answers:
                raise InputError(f"Two priors are given for '{target}'. Give one, such as {self._example(target)}.")
            answers[target] = answer
        return {
            target: self.checked(target, self._value(target, answer))
            for target, answer in answers.items()
            if folded(answer) != _UNKNOWN
        }

    def _target_and_answer(self, text: str) -> tuple[str, str]:
        """Split at the last "=" that follows a target's name, since targets and classes may have one in theirs."""
        signs = [sign.start() for sign in re.finditer("=", text)]
        for at in reversed(signs):
            if (position := positions_in(self.targets, [text[:at]])[0]) >= 0:
                return self.targets[position], text[at + 1 :]
        shares = self._shares(text)
        if signs and not (shares and (positions_in(self.classes, [name for name, _ in shares]) >= 0).all()):
            raise InputError(
                f"A prior is given for '{text[: signs[0]]}', which is not a target. "
                f"The targets are {quoted(self.targets)}."
            )
        if len(self.targets) > 1:
            raise InputError(
                f"Say which target '{text}' is about, as in \"{self.targets[0]}={text}\". "
                f"The targets are {quoted(self.targets)}."
            )
        return self.targets[0], text

    def _value(self, target: str, answer: str) -> StatedPrior:
        if folded(answer) == SAME:
            return SAME
        number = re.fullmatch(_NUMBER, answer)
        if not self.classes:
            if number and not number[2]:
                return float(number[1])
            wanted = "its mean there, as a plain number with a decimal point"
        elif number and tuple(map(folded, self.classes)) in _NO_AND_YES:
            return {self.classes[1]: _share(number)}
        elif (shares := self._shares(answer)) and len(dict(shares)) == len(shares):
            return dict(shares)
        else:
            wanted = f"the share of one or more of its classes, which are {quoted(self.classes)}"
        raise InputError(
            f"Cannot read '{answer}' as what is known of '{self.label.name}' in '{target}'. Give 'same', or {wanted}, "
            f"as in {self._example(target)}."
        )

    def _shares(self, text: str) -> list[tuple[str, float]]:
        """Each class's name with its share. Empty if some of the text is neither."""
        shares, start = [], 0
        for share in _SHARE.finditer(text):
            name = text[start : share.start()].strip()
            goes_on = any(folded(known).startswith(folded(text[start : share.end()])) for known in self.classes)
            if not goes_on:  # or else the number is part of a class's name
                shares.append((name, _share(share)))
                start = share.end()
        return [] if text[start:].strip() else shares

    def _example(self, target: str) -> str:
        answer = f"{self.classes[-1]}:30%" if self.classes else f"{float(f'{self.label.centre:.3g}'):.10g}"
        return f'--target-prior "{target}={answer}"'


def in_words(prior: StatedPrior | None) -> str:
    """An answer, as the end of a sentence. Of many classes, it names the commonest."""
    if prior is None:
        return "not known"
    if isinstance(prior, str):
        return "the same as in the labelled data"
    if not isinstance(prior, dict):
        return f"a mean of {prior:,.10g}"
    named = sorted(prior, key=prior.__getitem__, reverse=True)[:_LISTED_CLASSES]
    shares = [f"{_percent(prior[name])} '{spelling(name)}'" for name in prior if name in named]
    return ", ".join(shares) + (f" and {len(prior) - len(named)} more" if len(prior) > len(named) else "")


def _percent(share: float) -> str:
    """Whole percents, except where they would turn a rare class into none, or a common one into all."""
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{round(100 * share, 3):g}%"


def _share(number: re.Match[str]) -> float:
    return round(float(number[1]) / 100, 12) if number[2] else float(number[1])
