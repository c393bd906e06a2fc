"""What a fit has to tell its user: the fork of each target, and notes in sentences."""

from causalda_core.data.encoding import Column
from causalda_core.errors import counted, quoted
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.fit import FitResult
from causalda_core.models.targets.fork import Fork, level_in_words


def on_fit(result: FitResult, schema: Schema) -> list[str]:
    notes, training = [], result.training
    if training.breakdowns:
        notes.append(
            f"Training broke down {counted(training.breakdowns, 'time')}, and went on from earlier weights with "
            "smaller steps. A lower learning rate may give a better model."
        )
    if training.ran_out:
        notes.append(f"The losses were still falling after {training.steps:,} steps. Asking for more may help.")
    if result.misfits:
        worst, domains = result.misfits[0], dict.fromkeys(schema.domains[misfit.domain] for misfit in result.misfits)
        mend = " If its module is marked as constant, mark it as changing." if schema.graph else ""
        notes.append(
            f"Generated rows do not fit the real ones in {quoted(domains)}. The worst is the median of "
            f"'{schema.encoder.names[worst.column]}' in '{schema.domains[worst.domain]}', which is off by "
            f"{worst.distance:.1f} standard deviations.{mend}"
        )
    notes += on_targets(result, schema)
    if unused := [schema.domains[index] for index in schema.stated if index not in result.targets]:
        notes.append(f"The labels of {quoted(unused)} were trained on, and so count in place of the stated prior.")
    if schema.unmarked_changes:
        notes.append(
            f"The graph calls {quoted(schema.unmarked_changes)} constant, but a target's rows say otherwise. "
            "Mark as changing, and train again."
        )
    return notes


def on_targets(result: FitResult, schema: Schema) -> list[str]:
    """Where the readings of a shift disagree, and where a label prior was estimated."""
    shifts, notes = result.shifts, list[str]()
    targets = [index for index in schema.given_order if index in shifts.by_target and index not in shifts.stated]
    notes += filter(None, (schema.forks[index].note(schema.domains[index]) for index in targets))
    shifted = [schema.domains[index] for index in targets if shifts.by_target[index].prior_changed]
    if shifted and result.model.prior.is_root:
        notes.append(
            f"The label seems to be distributed differently in {quoted(shifted)} than in the sources. Its distribution "
            "there was estimated from the features, and predictions lean on that estimate."
        )
    return notes


def fork_of(domain: int, result: FitResult, label: Column) -> Fork:
    """A target's fork, in the label's own terms."""
    target = result.targets[domain]

    prior = result.model.prior
    first, second, followed = (level_in_words(level.numpy(), label) for level in target.levels)
    deviations = prior.levels - prior.pooled @ prior.levels
    spread = 0.0 if label.size else label.scale * float(prior.pooled @ deviations.square()) ** 0.5
    return Fork(first, second, followed, target.reliance, target.reason, domain in result.shifts.stated, spread)


def on_update(result: FitResult, schema: Schema) -> str:
    if result.retrained is None:
        return (
            "Every module was trained again. A model lends its modules only if it was trained to the end, on the same "
            "rows, and not as in the paper."
        )
    if not result.retrained:
        return "The edit touched no mechanism, so every module was kept."
    names = [schema.encoder.names[column] for column in result.retrained]
    return f"Trained again after the edit: {quoted(names, 12)}. The other modules were kept."
