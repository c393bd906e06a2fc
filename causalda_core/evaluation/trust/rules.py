"""The rules of `check_trust`: which figures pass each check, and which checks give each verdict."""

import numpy as np
import pandas as pd

from causalda_core.data.dataset import SMALL_DOMAIN
from causalda_core.errors import counted, quoted
from causalda_core.evaluation.metrics import NEARLY_ALWAYS, is_share, percent
from causalda_core.evaluation.scores import SOURCE_ONLY, TargetScore
from causalda_core.evaluation.trust.lost_columns import LostColumns
from causalda_core.evaluation.trust.refits import ADAPTED
from causalda_core.evaluation.trust.two_sample_check import TwoSampleCheck
from causalda_core.evaluation.trust.verdicts import Check
from causalda_core.models.targets.fork import BECAUSE, SETTLING_LABELS, Fork
from causalda_core.names import spelling

_ROWS = "Do generated rows look like the real ones?"
_COLUMNS = "Does each column fit?"
_RANGE = "Is the target within the sources' range?"
_SEEDS = "Do other seeds agree?"
_SOURCES = "Does adapting pay when a source plays the target?"
_LOST = "Does the target have the columns that tell the label?"
_CLASSES = "Does it predict more than one class?"

_DOUBTS_OF_ADAPTING = {
    _SOURCES: "adapting did not pay when a source played the target",
    _SEEDS: "other seeds give other answers",
    _ROWS: "the generated rows do not look like the target's",
    _COLUMNS: "some generated columns do not match the target's",
}
_DOUBTS_OF_ANY_PREDICTION = {
    _LOST: "the target lacks columns that tell the label",
    _CLASSES: "the model nearly always gives one class",
}

_AGAINST, _UNDECIDED = ("sources against", "fits as is"), ("cannot tell", "not weighed")
"""The reasons of a `Fork` that speak against adapting, and those that leave it open."""

_EXTRA_SEPARABILITY = 0.04
"""A target's separability may exceed the sources' by this much, beyond chance."""
_IMITATED = 0.7
"""The generator imitates the sources if their separability is below this."""
_POOR_IMITATION = "Even the sources' generated rows are no stand-in for real ones, so this says little of the target."
_EXTRA_DISTANCE = 0.05
"""A column's distance in the target may exceed its least distance in a source by this much."""
_AGREEMENT = 0.88
_HARM_TO_SHARE, _HARM_TO_ERROR = 0.02, 0.05
"""The least harm that counts: a fall in accuracy, or a relative rise in the error."""
_ALIGNING_LOST = -1.5
"""Below these log odds, aligning did harm when the sources were left out."""
_COSTLY = 0.2
"""Lost columns fail their check if they cost the predictors this share of their lead over guessing."""


def misfit_columns(target: TwoSampleCheck, sources: list[TwoSampleCheck]) -> list[str]:
    """The columns that are generated worse in the target than chance and the sources explain, the worst first."""

    def excess(name: str) -> float:
        usual = min(source.distances.get(name, 1.0) for source in sources)
        return target.distances[name] - max(target.chance[name], usual + _EXTRA_DISTANCE, 2 * _EXTRA_DISTANCE)

    return sorted((name for name in target.distances if excess(name) > 0), key=excess, reverse=True)


def can_imitate(sources: list[TwoSampleCheck]) -> bool:
    """Whether the sources' generated rows are good enough for a misfit in a target to say anything about it."""
    return _usual_separability(sources) < _IMITATED


def _usual_separability(sources: list[TwoSampleCheck]) -> float:
    separabilities = [max(source.separability, 0.5) for source in sources]
    return float(np.average(separabilities, weights=[source.rows for source in sources]))


def check_rows(target: TwoSampleCheck, sources: list[TwoSampleCheck]) -> Check:
    usual = _usual_separability(sources)
    finding = (
        f"Shown a real and a generated row, a classifier picks the real one {target.separability:.0%} of the time. "
        f"In the sources that is {usual:.0%}, and chance is 50%."
    )
    if not can_imitate(sources):
        return Check(_ROWS, "noted", f"{finding} {_POOR_IMITATION}")
    limit = usual + _EXTRA_SEPARABILITY + 0.7 / target.rows**0.5
    return Check(_ROWS, "failed" if target.separability > limit else "passed", finding)


def check_columns(misfits: list[str], is_telling: bool) -> Check:
    """``is_telling`` says whether a misfit counts against the predictions."""
    if misfits:
        return Check(
            _COLUMNS, "failed" if is_telling else "noted", f"Generated and real values differ in {quoted(misfits)}."
        )
    return Check(_COLUMNS, "passed", "No column differs by clearly more than it does in the sources.")


def check_range(outside: float | None) -> Check:
    if outside is None:
        return Check(_RANGE, "noted", "With one source there is no range: the change was learned without any labels.")
    if outside > 0.25:
        finding = f"Its θ lies outside, by {outside:.1f} times their spread, so the model extrapolates."
        return Check(_RANGE, "noted", finding)
    return Check(_RANGE, "passed", "Its θ lies among the sources', or close to them.")


def check_seeds(agreement: float | None, seeds: int) -> Check:
    if agreement is None:
        return Check(_SEEDS, "not run", "This needs the model to be trained again.")
    finding = f"Models from {counted(seeds, 'other seed')} give the same answer for {percent(agreement)} of the rows."
    return Check(_SEEDS, "passed" if agreement >= _AGREEMENT else "failed", finding)


def check_sources(left_out: dict[str, TargetScore], log_odds: float, sources: int, asked: bool) -> Check:
    """Judge what adapting did when each source was left out and treated as the target.

    Args:
        left_out: The scores of the models that were trained again, by the source left out.
        log_odds: The evidence that adapting pays, from the fit's own quick leave-one-domain-out test.
        sources: How many sources the model has.
        asked: Whether the caller asked for training again.
    """
    if sources < 2:
        return Check(_SOURCES, "noted", "This needs two sources. Without it, new cases can pass for new measurements.")
    if harmed := [name for name, score in left_out.items() if score.outcome == "worse" and _gain(score) < -1]:
        return Check(_SOURCES, "failed", f"It did harm in {quoted(harmed)}.")
    outcomes = [score.outcome for score in left_out.values()]
    helped, hurt = outcomes.count("better"), outcomes.count("worse")
    if log_odds < _ALIGNING_LOST:
        though = f", though after full training it helped in {helped} of {len(left_out)}" if helped else ""
        return Check(_SOURCES, "failed", f"A quick trial during training says that it does not{though}.")
    if not left_out and asked:
        return Check(_SOURCES, "noted", "This needs two sources with enough labelled rows to score on.")
    if not left_out:
        return Check(_SOURCES, "not run", "This needs the model to be trained again.")
    if all(score.adapting == "unchanged" for score in left_out.values()):
        return Check(_SOURCES, "passed", "It changed no prediction in any of them, so it neither helped nor did harm.")
    harm = f"did slight harm in {hurt}" if hurt else "clearly did harm in none"
    return Check(_SOURCES, "passed", f"It clearly helped in {helped} of {len(left_out)}, and {harm}.")


def check_lost_columns(lost: LostColumns) -> Check:
    faults = [f"'{name}' {fault}" for name, fault in lost.faults.items()]
    if len(faults) > 3:
        faults[3:] = [f"and the like in {counted(len(faults) - 3, 'more column')}"]
    finding = (
        f"Here {'; '.join(faults)}. Without the same cells, the sources' predictors lose {lost.cost:.0%} of their "
        "lead over guessing."
    )
    return Check(_LOST, "failed" if lost.cost >= _COSTLY else "noted", finding)


def check_classes(predicted: np.ndarray, prior: dict[object, float]) -> Check | None:
    """Check a model that nearly always gives one class. It fails if, by its own prior, it misses most other rows."""
    shares = pd.Series(predicted).value_counts(normalize=True)
    usual, share = shares.index[0], float(shares.iloc[0])
    if share < NEARLY_ALWAYS:
        return None
    expected = 1 - prior.get(usual, share)  # it lacks a class that only the target has
    finding = (
        f"It gives '{spelling(usual)}' for {percent(share)} of the rows, and expects {percent(expected)} to be of "
        "another class. Judge it by balanced accuracy, since plain accuracy hides the rare classes."
    )
    return Check(_CLASSES, "failed" if 1 - share <= expected / 2 else "noted", finding)


def sum_up(checks: list[Check], fork: Fork | None, left_out: dict[str, TargetScore], rows: int) -> tuple[str, str]:
    """The verdict and its sentence, for a target of ``rows`` rows. The other arguments are as in `Trust`.

    No verdict advises another prediction than the default, which has already weighed the same evidence.
    """
    failed = {check.question for check in checks if check.state == "failed"}
    faults = [words for question, words in _DOUBTS_OF_ANY_PREDICTION.items() if question in failed]
    if rows < SMALL_DOMAIN:
        faults.append(f"the target has only {counted(rows, 'row')}")
    doubts = [words for question, words in _DOUBTS_OF_ADAPTING.items() if question in failed]
    if fork is not None and fork.labels >= SETTLING_LABELS:  # the predictions rest on labels, and not on the generator
        doubts = []
    if fork is not None and fork.reliance < 0.5 and fork.told:  # the predictions hardly rest on adapting
        doubts = [words for words in doubts if words == _DOUBTS_OF_ADAPTING[_SEEDS]]
    if fork is not None and fork.reliance == 0 and not left_out:  # the fit's own trial is why it does not adapt
        doubts = [words for words in doubts if words != _DOUBTS_OF_ADAPTING[_SOURCES]]
    if fork is not None and not faults and not fork.told and fork.disagrees:
        if fork.reason in _AGAINST:
            return "against", f"The evidence is against adapting, since {BECAUSE[fork.reason]}. {_left_alone(fork)}"
        if fork.reason in _UNDECIDED:
            return "cannot tell", f"The rows cannot tell how the target differs. {fork.readings} {fork.settlement}"
    if reasons := faults + doubts:
        check = "" if fork is not None and fork.labels >= SETTLING_LABELS else ", and check some against true labels"
        advice = f"Treat these predictions with care{check}"
        return "doubtful", f"{advice}: {' and '.join(reasons[:2])}."
    checked = "quick checks" if any(check.state == "not run" for check in checks) else "checks"
    return "sound", f"The {checked} find nothing against these predictions.{_support(fork)}"


def _left_alone(fork: Fork) -> str:
    return f"So the predictions {'leave' if fork.reliance == 0 else 'mostly leave'} the columns as they are."


def _support(fork: Fork | None) -> str:
    """A sound verdict's second sentence, on what the predictions rest on."""
    if fork is None:
        return ""
    if fork.labels >= SETTLING_LABELS:
        return f" They have learned from {counted(fork.labels, 'label')} there."
    if fork.told:
        return " They rest on what you stated of the label."
    if fork.reason in (*_AGAINST, *_UNDECIDED):
        return " Both readings of the shift give the label nearly the same distribution."
    return f" In their favour, {BECAUSE[fork.reason]}."


def _gain(score: TargetScore) -> float:
    """What adapting gained in a left-out source. At -1 it did just enough harm to count."""
    adapted, plain = (score.scores[name][score.metric] for name in (ADAPTED, SOURCE_ONLY))
    if is_share(score.metric):
        return (adapted - plain) / _HARM_TO_SHARE
    return (plain - adapted) / max(plain, 1e-12) / _HARM_TO_ERROR
