"""What a fit has to tell its user, in sentences."""

from causalda_core.errors import counted, quoted
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.fit import FitResult
from causalda_core.models.tabular.prediction.blending import ADAPTING_LOST


def on_fit(result: FitResult, schema: Schema) -> list[str]:
    notes, training = [], result.training
    if training.breakdowns:
        notes.append(
            f"Training broke down {counted(training.breakdowns, 'time')}, and went on from earlier weights with "
            "smaller steps. A lower learning rate may give a better model."
        )
    if training.ran_out:
        notes.append(f"The losses were still falling after {training.steps:,} steps. Asking for more may help.")
    notes += on_targets(result, schema)
    if schema.unmarked_changes:
        notes.append(
            f"The graph calls {quoted(schema.unmarked_changes)} constant, but a target's rows say otherwise. "
            "Mark as changing, and train again."
        )
    return notes


def on_targets(result: FitResult, schema: Schema) -> list[str]:
    """Where a prediction is partly the source-only one, and where a label prior was estimated."""
    model, shifts, notes = result.model, result.shifts.by_target, []
    targets = [index for index in schema.given_order if index in shifts]
    reason = (
        "adapting did not pay when each source played the target"
        if model.adapting_log_odds < ADAPTING_LOST
        else "it may simply hold other cases than the sources, which needs no adapting"
    )
    for index in targets:
        name, shift, weight = schema.domains[index], shifts[index], model.predictors[index].reliance
        if weight == 0 and not (shift.prior_changed or shift.modules_changed):
            notes.append(f"'{name}' looks like the sources, so its prediction is the source-only one.")
        elif weight < 1:
            notes.append(f"In '{name}', the source-only prediction has a weight of {1 - weight:.0%}, because {reason}.")
    shifted = [schema.domains[index] for index in targets if shifts[index].prior_changed]
    if shifted and model.prior.is_root:
        notes.append(
            f"The label seems to be distributed differently in {quoted(shifted)} than in the sources. Its distribution "
            "there was estimated from the features, and predictions lean on that estimate."
        )
    return notes
