"""The invariance check: are the modules that the graph calls constant also constant in each target?

Real target rows are pooled with rows that show what the target would be like if they were. If a module is constant,
then given its parents, its column is independent of which sample a row is from. A kernel test checks that, under
Bonferroni's correction.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from causalda_core.discovery.independence.kernel_test import KernelTest
from causalda_core.discovery.independence.protocol import FEWEST_ROWS
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.generative_model import GenerativeModel
from causalda_core.models.tabular.generator.noise_bank import NoiseBank
from causalda_core.models.tabular.generator.structure import Structure
from causalda_core.models.tabular.rows import TrainingRows

MOST_ROWS = 1500
_LEVEL = 0.001


def constant_columns(structure: Structure) -> list[int]:
    """The features whose modules have no θ."""
    columns = (column for module in structure.modules if not module.theta_dim for column in module.columns)
    return sorted(set(columns) - {structure.label})


def unmarked_changes(
    columns: list[int], model: GenerativeModel, rows: TrainingRows, bank: NoiseBank, context: FitContext
) -> list[int]:
    """Those of the constant ``columns`` that differ between a target and the rows generated for it."""
    # The paper's networks, like a stopped fit, miss too much of every column for a test to single out a changed one.
    if context.recipe.perceptrons or context.reporter.stopped:
        return []

    def counterfactual_rows(target: int) -> Tensor:
        chosen = model.prior.resample(bank.labels, target, min(MOST_ROWS, len(bank.labels)), context.rng).unique()
        return model.round_to_levels(model.generate(bank.labels[chosen], bank.noise[chosen], model.theta[target]))

    return differing_columns(columns, model.generator.structure, rows, counterfactual_rows, context.rng)


def differing_columns(
    columns: list[int],
    structure: Structure,
    rows: TrainingRows,
    expected: Callable[[int], Tensor],
    rng: torch.Generator,
) -> list[int]:
    """Those of the ``columns`` that, given their parents, differ between a target and the rows ``expected`` there.

    The label is unknown in a target, so the test cannot condition on it. A change in the label's own distribution can
    therefore show up as a change in its children.
    """
    parents_of = {c: [p for p in m.parents if p != structure.label] for m in structure.modules for c in m.columns}
    changed: set[int] = set()
    for target in rows.targets:
        if not (left := [column for column in columns if column not in changed]):
            break
        own = rows.exact.of(target)
        real = own[torch.randperm(len(own), generator=rng)[:MOST_ROWS], :-1].double().numpy()
        other = expected(target)[:, :-1].double().numpy()
        table = np.column_stack([snapped(real, other), np.repeat([1.0, 0.0], [len(real), len(other)])])
        test = KernelTest(table, [size > 0 for size in structure.sizes[:-1]] + [True])
        changed.update(
            column
            for column in left
            if np.isfinite(real[:, column]).sum() >= FEWEST_ROWS
            and test(column, structure.label, parents_of[column]) < _LEVEL / len(columns) / len(rows.targets)
        )
    return sorted(changed)


def snapped(real: np.ndarray, generated: np.ndarray) -> np.ndarray:
    """Stack both samples, with each generated value moved to the nearest real one.

    Real values are often rounded, or pile up at a few values, and that alone must not tell the two apart.
    """
    real, generated = real.copy(), generated.copy()
    for index, column in enumerate(real.T):
        if len(levels := np.unique(column[np.isfinite(column)])) > 1:
            generated[:, index] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, generated[:, index])]
        else:
            real[:, index], generated[:, index] = column.round(1), generated[:, index].round(1)
    return np.vstack([real, generated])
