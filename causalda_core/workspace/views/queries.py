"""The analyses of a run that Explore and Evaluate show. A run never changes, so the slow ones are cached."""

import pandas as pd

from causalda_core.data.audit.summary import most_shifted
from causalda_core.errors import quoted
from causalda_core.inspection.attribution import Changes, what_changed
from causalda_core.inspection.codes import CodeView
from causalda_core.inspection.curves import moved_by
from causalda_core.inspection.stress_test import Stress, stress_test
from causalda_core.io.numeric import is_numeric
from causalda_core.models.protocols import CausalGenerator
from causalda_core.settings import SEED
from causalda_core.workspace.runs.model_cache import once
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.views.explore import real_rows

_MOST_DESCRIBED = 3


def changes(run: Run, first: str, second: str) -> Changes:
    return once(run, ("changes", first, second), lambda: what_changed(run.model(), first, second, random_state=SEED))


def stress(run: Run, first: str, second: str) -> Stress:
    return once(run, ("stress", first, second), lambda: stress_test(run.model(), first, second, random_state=SEED))


@cached(2)
def code_view(run: Run) -> CodeView:
    return CodeView.of(run.model(), run.job.data())


@cached(4)
def ranked_columns(run: Run) -> list[str]:
    """The generated columns, those that differ most between the domains first."""
    data = run.job.data()
    assert data.domain is not None
    return most_shifted(data.X[run.model().schema_.encoder.names[:-1]], data.domain)


def holdable(run: Run) -> list[str]:
    """The variables that an intervention can hold, with those that cause something first."""
    model = run.model()
    modules = model.graph_.modules() if isinstance(model, CausalGenerator) else []
    alone = [module[0] for module in modules if len(module) == 1 and module[0] != model.label_]
    return sorted([*alone, *[model.label_] * model.has_label_], key=lambda name: len(moved_by(model, [name])) == 1)


def beyond_the_values(run: Run, name: str, value: object) -> str | None:
    """A sentence if a number is held outside all its real values."""
    values = real_rows(run)[name]
    if not is_numeric(values) or values.min() <= value <= values.max():
        return None
    return f"The real '{name}' runs from {values.min():.4g} to {values.max():.4g}, so this is an extrapolation."


def effects_of(run: Run, name: str, before: pd.DataFrame, after: pd.DataFrame) -> list[str]:
    """The descendants of a held variable, with those that holding it moved most first."""
    columns = [column for column in moved_by(run.model(), [name]) if column != name]
    side = pd.Series([False] * len(before) + [True] * len(after))
    return most_shifted(pd.concat([before, after], ignore_index=True)[columns], side)


def describe_effects(name: str, moved: list[str], before: pd.DataFrame, after: pd.DataFrame) -> str:
    if not moved:
        return f"'{name}' causes nothing in this model, so every other column stays as it was."

    def change(column: str) -> str:
        if is_numeric(before[column]):
            return f"the mean of '{column}' goes from {before[column].mean():.4g} to {after[column].mean():.4g}"
        level = after[column].mode().iloc[0]
        shares = [(rows[column] == level).mean() for rows in (before, after)]
        return f"'{column}' is '{level}' in {shares[1]:.0%} of the rows, not {shares[0]:.0%}"

    text = f"With '{name}' held, {'; '.join(map(change, moved[:_MOST_DESCRIBED]))}."
    unmoved = [column for column in before if column not in (name, *moved)]
    return f"{text} Unmoved: {quoted(unmoved)}." if unmoved else text
