"""Can I trust it? The evidence for and against a target's predictions, without its labels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize

from causalda_core.data import cleaning
from causalda_core.data.dataset import SMALL_DOMAIN, as_series, beside, read_labels
from causalda_core.data.encoding import Encoder, require_columns
from causalda_core.errors import InputError, counted, quoted
from causalda_core.evaluation.held_out_labels import as_classes
from causalda_core.evaluation.metrics import NEARLY_ALWAYS, is_share, percent
from causalda_core.evaluation.scores import SOURCE_ONLY, TargetScore
from causalda_core.evaluation.trust.lost_columns import LostColumns, lost_columns
from causalda_core.evaluation.trust.refits import ADAPTED, Refits
from causalda_core.evaluation.trust.two_sample_check import Likeness, likeness
from causalda_core.evaluation.trust.verdicts import Check, Trust
from causalda_core.models.domain_model import DomainModel
from causalda_core.models.protocols import TableGenerator, require
from causalda_core.models.tabular.prediction.blending import ADAPTING_LOST
from causalda_core.names import spelling
from causalda_core.progress import Progress
from causalda_core.settings import require_whole
from causalda_core.stats.seeds import seed_from

_LOOKS = "Do generated rows look like the real ones?"
_COLUMNS = "Does each column fit?"
_PLACE = "Is the target within the sources' range?"
_SEEDS = "Do other seeds agree?"
_SOURCES = "Does adapting pay when a source plays the target?"
_TELLING = "Does the target have the columns that tell the label?"
_CLASSES = "Does it predict more than one class?"

_SEPARABLE = 0.04
"""How much easier to tell apart than in the sources a target's rows may be, beyond chance."""
_PLAINLY_SEPARABLE = 0.85
_COLUMN_GAP = 0.05
_AGREEMENT = 0.88
_NEAR = 0.25
"""Two predicted numbers agree if they lie within this many of the label's standard deviations."""
_HARM_TO_SHARE, _HARM_TO_ERROR = 0.02, 0.05
_COSTLY = 0.2
"""Lost columns fail their check from this share of the predictors' lead over guessing on."""
_REFERENCES = 3


def check_trust(
    model: DomainModel,
    X: Any,
    y: Any,
    domain: Any,
    *,
    seeds: int = 2,
    leave_out: bool = True,
    random_state: Any = 0,
    progress: Progress | None = None,
) -> dict[Any, Trust]:
    """Weigh the evidence on each target of a model of tables, by its name.

    Args:
        X, y, domain: As given to `fit`, with the rows of any domain that `adapt` has added.
        seeds: How many more models to train, to see whether they agree.
        leave_out: With several sources, train once more for each of the four largest, with it as the target.
            With ``seeds=0`` and ``leave_out=False`` nothing is trained, and the answer takes seconds.
        progress: As in `fit`. If it returns False, `Stopped` is raised.
    """
    require(model, TableGenerator, "check_trust")
    fitted, schema, seed = model.tabular_, model.schema_, seed_from(random_state)
    require_whole("seeds", seeds, least=0)
    y, domain = beside(X, y, domain)
    frame = model.row_reader().prepared(X)
    index = model.schema_.domain_indices(as_series("domain", domain, frame), frame)
    labels, values, encoded_labels = _as_in_training(model, frame, y, index)
    targets = [target for target in schema.given_order if schema.is_target[target] and target in index]
    sources = [source for source in np.argsort(-np.bincount(index), kind="stable") if source in index]
    sources = [source for source in sources if not schema.is_target[source]] or targets
    if not targets:
        raise InputError("There is no target among these rows to check. Give the data that the model was fitted on.")
    references = [likeness(model, values[index == source], source, seed) for source in sources[:_REFERENCES]]
    refits = Refits(model, frame[schema.encoder.names[:-1]], labels, index, seeds, leave_out, seed, progress)
    others, left_out = list(refits.other_seeds()), refits.left_out()
    found = {}
    for target in targets:
        rows, name = frame[index == target], schema.domains[target]
        like = likeness(model, values[index == target], target, seed)
        own = model.predict(rows, name, unreadable="guess")
        agreements = [_agree(model, own, other.predict(rows, target, unreadable="guess")) for other in others]
        agreement, changed = float(np.mean(agreements)) if others else None, None
        if fitted.source_only:
            changed = 1 - _agree(model, own, model.predict(rows, adapted=False, unreadable="guess"))
        misfits, outside = _misfits(model, like, references), _outside(model, target)
        checks = [
            _looks(like, references),
            _columns(misfits),
            _place(outside),
            _seeds(agreement, seeds),
            _sources(left_out, fitted.adapting_log_odds, len(schema.is_target) - sum(schema.is_target), leave_out),
            *_telling(lost_columns(model, frame, values, encoded_labels, index, target)),
            *_classes(model, own, name),
        ]
        verdict, summary = _sum_up(checks, left_out, changed, len(rows))
        figures = (like.separability, like.columns, misfits, outside, agreement, left_out, changed)
        found[name] = Trust(str(name), verdict, summary, checks, *figures)
    return found


def _as_in_training(
    model: DomainModel, frame: pd.DataFrame, y: Any, domain: np.ndarray
) -> tuple[pd.Series, np.ndarray, np.ndarray]:
    """The labels, the encoded features and the encoded labels, without the wild values that training left out."""
    encoder = Encoder(model.schema_.encoder.columns[:-1])
    require_columns(frame, encoder.names)
    labels = read_labels(y, frame, domain, model.task_)[0].rename(model.label_)
    if model.task_ == "classification":
        labels = as_classes(labels, list(model.classes_))
    encoded = model.schema_.label.encode(labels, quiet=True)
    tame = cleaning.without_wild_cells(cleaning.with_numbers_of_text(frame[encoder.names]), domain, encoded)[0]
    return labels, encoder.encode(tame, quiet=True), encoded


def _agree(model: DomainModel, first: np.ndarray, second: np.ndarray) -> float:
    same = (
        first == second
        if model.task_ == "classification"
        else np.abs(first - second) < _NEAR * model.schema_.label.scale
    )
    return float(np.mean(same))


def _misfits(model: DomainModel, like: Likeness, references: list[Likeness]) -> list[str]:
    def excess(name: str) -> float:
        usual = min(other.columns.get(name, 1.0) for other in references)
        return like.columns[name] - max(like.chance[name], usual + _COLUMN_GAP, 2 * _COLUMN_GAP)

    clear = sorted((name for name in like.columns if excess(name) > 0), key=excess, reverse=True)
    return list(dict.fromkeys([*clear, *getattr(model, "unmarked_changes_", ())]))


def _outside(model: DomainModel, target: int) -> float | None:
    """The distance from the hull of the sources' θs."""
    theta = model.tabular_.theta.double().numpy()
    sources = theta[~np.array(model.schema_.is_target)]
    if len(sources) < 2:
        return None
    if not theta.shape[1]:
        return 0.0
    # The last equation makes the weights sum to 1.
    weights = optimize.nnls(np.vstack([sources.T, np.full(len(sources), 1e3)]), np.append(theta[target], 1e3))[0]
    spread = max(np.linalg.norm(sources[:, None] - sources, axis=2).max(), 0.1)
    return float(np.linalg.norm(weights @ sources - theta[target]) / spread)


def _looks(like: Likeness, references: list[Likeness]) -> Check:
    usual = float(
        np.average([max(other.separability, 0.5) for other in references], weights=[o.rows for o in references])
    )
    limit = min(usual + _SEPARABLE + 0.7 / like.rows**0.5, _PLAINLY_SEPARABLE)
    figures = (
        f"Shown a real and a generated row, a classifier picks the real one {like.separability:.0%} of the time. "
        f"In the sources that is {usual:.0%}, and chance is 50%."
    )
    if like.separability > _PLAINLY_SEPARABLE:
        figures += f" Above {_PLAINLY_SEPARABLE:.0%} the rows differ plainly, however it is in the sources."
    return Check(_LOOKS, "failed" if like.separability > limit else "passed", figures)


def _columns(misfits: list[str]) -> Check:
    if misfits:
        return Check(_COLUMNS, "failed", f"Generated and real values differ in {quoted(misfits)}.")
    return Check(_COLUMNS, "passed", "No column differs by clearly more than it does in the sources.")


def _telling(lost: LostColumns) -> list[Check]:
    """A check only where some column is lost."""
    if not lost.findings:
        return []
    faults = [f"'{name}' {fault}" for name, fault in lost.findings.items()]
    faults[3:] = [f"and the like in {counted(len(faults) - 3, 'more column')}"] * (len(faults) > 3)
    finding = (
        f"Here {'; '.join(faults)}. Without the same cells, the sources' predictors lose {lost.cost:.0%} of their "
        "lead over guessing."
    )
    return [Check(_TELLING, "failed" if lost.cost >= _COSTLY else "noted", finding)]


def _classes(model: DomainModel, predicted: np.ndarray, target: Any) -> list[Check]:
    """A check only where one class is nearly always given. It fails if most rows of the others must be missed."""
    if model.task_ != "classification":
        return []
    shares = pd.Series(predicted).value_counts(normalize=True)
    usual, share = shares.index[0], float(shares.iloc[0])
    if share < NEARLY_ALWAYS:
        return []
    prior = model.label_prior_.iloc[model.domains_.index(target)].to_numpy()
    expected = 1 - float(prior[list(model.classes_).index(usual)])
    finding = (
        f"It gives '{spelling(usual)}' for {percent(share)} of the rows, and expects {percent(expected)} to be of "
        "another class. Judge it by balanced accuracy, since plain accuracy hides the rare classes."
    )
    return [Check(_CLASSES, "failed" if 1 - share <= expected / 2 else "noted", finding)]


def _place(outside: float | None) -> Check:
    if outside is None:
        return Check(_PLACE, "noted", "With one source there is no range: the change was learned without any labels.")
    if outside > 0.25:
        return Check(
            _PLACE, "noted", f"Its θ lies outside, by {outside:.1f} times their spread, so the model extrapolates."
        )
    return Check(_PLACE, "passed", "Its θ lies among the sources', or close to them.")


def _seeds(agreement: float | None, seeds: int) -> Check:
    if agreement is None:
        return Check(_SEEDS, "not run", "This needs the model to be trained again.")
    finding = f"Models from {counted(seeds, 'other seed')} give the same answer for {percent(agreement)} of the rows."
    return Check(_SEEDS, "passed" if agreement >= _AGREEMENT else "failed", finding)


def _gain(comparison: TargetScore) -> float:
    """What adapting gained, in units of the harm that counts."""
    adapted, plain = (comparison.scores[name][comparison.metric] for name in (ADAPTED, SOURCE_ONLY))
    if is_share(comparison.metric):
        return (adapted - plain) / _HARM_TO_SHARE
    return (plain - adapted) / max(plain, 1e-12) / _HARM_TO_ERROR


def _sources(left_out: dict[str, TargetScore], rehearsed: float, sources: int, asked: bool = False) -> Check:
    if sources < 2:
        return Check(_SOURCES, "noted", "This needs two sources. Without it, new cases can pass for new measurements.")
    harmed = [name for name, found in left_out.items() if found.outcome == "worse" and _gain(found) < -1]
    if harmed:
        return Check(_SOURCES, "failed", f"It did harm in {quoted(harmed)}.")
    helped, hurt = (sum(found.outcome == kind for found in left_out.values()) for kind in ("better", "worse"))
    if rehearsed < ADAPTING_LOST:
        though = f", though after full training it helped in {helped} of {len(left_out)}" * bool(helped)
        return Check(_SOURCES, "failed", f"A quick trial during training says that it does not{though}.")
    if not left_out and asked:
        return Check(_SOURCES, "noted", "This needs two sources with enough labelled rows to score on.")
    if not left_out:
        return Check(_SOURCES, "not run", "This needs the model to be trained again.")
    if all(found.adapting == "unchanged" for found in left_out.values()):
        return Check(_SOURCES, "passed", "It changed no prediction in any of them, so it neither helped nor did harm.")
    harm = f"did slight harm in {hurt}" if hurt else "clearly did harm in none"
    return Check(_SOURCES, "passed", f"It clearly helped in {helped} of {len(left_out)}, and {harm}.")


def _sum_up(checks: list[Check], left_out: dict[str, TargetScore], changed: float | None, rows: int) -> tuple[str, str]:
    failed = {check.question for check in checks if check.state == "failed"}
    wording = {
        _SOURCES: "adapting did not pay when a source played the target",
        _SEEDS: "other seeds give other answers",
        _LOOKS: "the generated rows do not look like the target's",
        _COLUMNS: "some generated columns do not match the target's",
    }
    reasons = [words for question, words in wording.items() if question in failed]
    # These speak against any prediction, and the source-only one no less.
    faults = {
        _TELLING: "the target lacks columns that tell the label",
        _CLASSES: "the model nearly always gives one class",
    }
    reasons += [f"the target has only {counted(rows, 'row')}"] * (rows < SMALL_DOMAIN)
    gain = np.mean([_gain(found) for found in left_out.values()]) if left_out else 0.0
    against = (_SOURCES in failed and gain < 0) or (_SEEDS in failed and len(failed - set(faults)) > 1 and gain <= 0)
    plain_faults = [words for question, words in faults.items() if question in failed]
    if against and changed:
        besides = f" Besides, {' and '.join(plain_faults)}." * bool(plain_faults)
        return (
            "against",
            f"The evidence is against adapting, so prefer the source-only prediction: {' and '.join(reasons[:2])}."
            + besides,
        )
    if reasons := plain_faults + reasons:
        return (
            "doubtful",
            f"Treat these predictions with care, and check some against true labels: {' and '.join(reasons[:2])}.",
        )
    far = next(check for check in checks if check.question == _PLACE).state == "noted"
    checked = "quick checks" if any(check.state == "not run" for check in checks) else "checks"
    return "sound", f"The {checked} find nothing against these predictions" + (
        ", though no labelled domain shows a change this large." if far and changed else "."
    )
