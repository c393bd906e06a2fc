"""What a fit has to tell its user, in sentences."""

from causalda_core.errors import counted, quoted
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.fit import Fit
from causalda_core.models.tabular.prediction.blending import LOST


def on_prior(names: list[object]) -> str:
    return (
        f"The label seems to be distributed differently in {quoted(names)} than in the sources. Its distribution "
        "there was estimated from the features, and predictions lean on that estimate."
    )


def on_reliance(name: object, weight: float, rehearsed: float) -> str:
    reason = (
        "adapting did not pay when each source played the target"
        if rehearsed < LOST
        else "it may simply hold other cases than the sources, which needs no adapting"
    )
    return f"In '{name}', the source-only prediction has a weight of {1 - weight:.0%}, because {reason}."


def on_fit(fit: Fit, schema: Schema) -> list[str]:
    notes = []
    if fit.setbacks:
        notes.append(
            f"Training broke down {counted(fit.setbacks, 'time')}, and went on from earlier weights with smaller "
            "steps. A lower learning rate may give a better model."
        )
    if fit.ran_out:
        notes.append(f"The losses were still falling after {fit.steps:,} steps. Asking for more may help.")
    targets = [index for index in schema.given_order if index in fit.shifts]
    for index in targets:
        shift, weight = fit.shifts[index], fit.fitted.panels[index].reliance
        if weight == 0 and not (shift.prior_changed or shift.modules_changed):
            notes.append(f"'{schema.domains[index]}' looks like the sources, so its prediction is the source-only one.")
        elif weight < 1:
            notes.append(on_reliance(schema.domains[index], weight, fit.fitted.rehearsed))
    shifted = [schema.domains[index] for index in targets if fit.shifts[index].prior_changed]
    if shifted and fit.structure.label_is_root:
        notes.append(on_prior(shifted))
    return notes
