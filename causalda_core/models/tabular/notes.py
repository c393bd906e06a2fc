"""What a fit has to tell its user: the fork of each target, and notes in sentences."""

import numpy as np
from torch import Tensor

from causalda_core.data.encoding import Column
from causalda_core.errors import counted, quoted
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.fit import FitResult
from causalda_core.models.targets.fork import Fork, Level
from causalda_core.names import spelling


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
    """Where the readings of a shift disagree, and where a label prior was estimated."""
    shifts, notes = result.shifts, []
    targets = [index for index in schema.given_order if index in shifts.by_target and index not in shifts.stated]
    for index in targets:
        name, fork = schema.domains[index], schema.forks[index]
        if fork.reason == "unchanged":
            notes.append(f"'{name}' looks like the sources, so its prediction is the source-only one.")
        elif fork.disagrees and fork.reason == "cannot tell":
            notes.append(f"The shift in '{name}' can be read in two ways. {fork}")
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

    def in_words(level: Tensor) -> Level:
        if label.categories:
            return dict(zip(map(spelling, label.categories), level.tolist(), strict=True))
        return float(np.ravel(label.predictions(level[None].numpy()))[0])

    prior, (first, second, followed) = result.model.prior, map(in_words, target.levels)
    deviations = prior.levels - prior.pooled @ prior.levels
    spread = 0.0 if label.size else label.scale * float(prior.pooled @ deviations.square()) ** 0.5
    return Fork(first, second, followed, target.reliance, target.reason, domain in result.shifts.stated, spread)
