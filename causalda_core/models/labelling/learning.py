"""One round of labels: fit the correction, judge it on labels left out, and move θ and the label prior to match.

A round is given all the labels that are known, and starts again from the model without any. So a label that is
corrected or withdrawn leaves no trace.
"""

from collections.abc import Sequence

import numpy as np
import torch

from causalda_core.errors import InputError, counted
from causalda_core.models.backend import Backend, Settling
from causalda_core.models.correcting.correction import Correction
from causalda_core.models.correcting.learned import Findings, Learned
from causalda_core.models.correcting.left_out import LeftOut
from causalda_core.models.correcting.space import TargetRows
from causalda_core.models.labelling.given_labels import GivenLabels
from causalda_core.models.labelling.target import Target
from causalda_core.stats.blas import one_blas_thread
from causalda_core.stats.threads import one_thread

_MEAN_ERROR = (2 / np.pi) ** 0.5
"""The mean absolute value of a Gaussian, in its standard deviations."""


def screened(given: GivenLabels, policy: str) -> tuple[GivenLabels, list[str]]:
    """The labels to learn, and a sentence on each oddity.

    The ``policy`` is "check", which does what each oddity says; "learn"; or "never refuse", which leaves out instead.
    """
    if policy == "learn":
        return given, []
    if policy == "check" and (refused := [odd for odd in given.odd if odd.by_default == "refuse"]):
        raise InputError(
            f"{' '.join(map(str, refused[:3]))} Correct those labels, or empty them. If they are right, pass "
            "odd_labels='learn'."
        )
    notes = [f"{odd} {'Learned as given' if odd.by_default == 'learn' else 'Left out'}." for odd in given.odd]
    return given.without([odd for odd in given.odd if odd.by_default != "learn"]), notes


def learn(target: Target, given: GivenLabels, notes: Sequence[str], seed: int) -> Backend:
    """A copy of the target's back end that has learned these labels in place of any earlier ones."""
    backend, labels = target.backend.without_labels(target.domain), given.encoded()
    labelled, others = target.sample(known := np.isfinite(labels))
    if len(lost := np.flatnonzero(known & target.reasons.astype(bool))):
        first = f"See row {lost[0] + 1:,}. {target.reasons[lost[0]]}"
        if not len(labelled):
            raise InputError(f"The model can read no row that has a label. {first}")
        notes = [*notes, f"Left out the label of {counted(len(lost), 'row')} that the model cannot read. {first}"]
    if not len(labelled):
        return backend

    labelled = labelled[np.lexsort((labels[labelled], target.keys[labelled]))]
    positions, own, rng = np.concatenate([labelled, others]), labels[labelled], np.random.default_rng(seed)
    rows, count, column = target.rows(positions), len(labelled), given.column
    rest = slice(count if len(others) else 0, None)
    with one_thread(), one_blas_thread():
        blank = Correction.blank(rows, column.size + len(given.new_classes) or 1, rng)
        correction = blank.fitted(rows[:count], own, seed)
        answers, doubt = correction(rows), float(correction.doubt(rows[rest]).mean())
        left_out = LeftOut.of(blank, rows[:count], target.keys[labelled], own, doubt, seed)
        noise = 0.0 if correction.posterior is None else correction.posterior.noise**0.5
        low, high = column.encoded_bounds
        findings = Findings(
            labels=count,
            new_classes=given.new_classes,
            passes_bounds=not column.size and bool((own < low - 1e-9).any() or (own > high + 1e-9).any()),
            level=_level(own, answers[count:], len(target.keys)).tolist(),
            reliance=_reliance(rows, answers),
            expected_error=_MEAN_ERROR * noise * doubt,
            notes=list(notes),
        )
        filled = torch.from_numpy(np.concatenate([own, _drawn(answers[count:], noise, rng)]))
        settling = Settling(target.X, target.preparation, positions, filled, seed)
        return backend.with_labels(target.domain, Learned(correction, left_out, findings), settling)


def _level(labels: np.ndarray, answers: np.ndarray, rows: int) -> np.ndarray:
    """The mean over all the target's ``rows``: of the labels where there are any, and of the answers elsewhere."""
    outputs = answers.shape[1]
    of_labels = (labels[:, None] if outputs == 1 else np.eye(outputs)[labels.astype(int)]).mean(0)
    return np.asarray(
        of_labels + (1 - len(labels) / rows) * (answers.mean(0) - of_labels) if len(answers) else of_labels
    )


def _reliance(rows: TargetRows, answers: np.ndarray) -> float:
    """The weight of the aligned readings in the mixture with the source-only one that is nearest to the answers."""
    if rows.answers.shape[1] < 3:
        return 1.0
    cases, instruments = rows.answers[:, 1], rows.answers[:, 2:].mean(1)
    way, gone = instruments - cases, answers[:, : cases.shape[1]] - cases
    return float(np.clip((way * gone).sum() / max(np.square(way).sum(), 1e-12), 0, 1))


def _drawn(answers: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    """A label for each row, drawn from what the model believes of it."""
    if answers.shape[1] == 1:
        return answers[:, 0] + noise * rng.standard_normal(len(answers))
    return np.asarray((answers.cumsum(1)[:, :-1] < rng.random((len(answers), 1))).sum(1), dtype=float)
