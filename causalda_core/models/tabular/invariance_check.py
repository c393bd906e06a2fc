"""The invariance check: are the modules that the graph calls constant also constant in each target?

Real target rows are pooled with rows generated for that target. If a module is constant, then given its parents, its
column is independent of whether a row is real. A kernel test checks that, under Bonferroni's correction.
"""

import numpy as np
import torch

from causalda_core.discovery.independence.kernel_test import KernelTest
from causalda_core.discovery.independence.protocol import FEWEST_ROWS
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.fit import FitResult
from causalda_core.stats.blas import one_blas_thread

_LEVEL = 0.001
_MOST_ROWS = 1500


def unmarked_changes(fit: FitResult, context: FitContext) -> list[int]:
    """The columns of constant modules that fail the check.

    The label is unknown in a target, so the test cannot condition on it. A change in the label's own distribution can
    therefore show up as a change in its children.
    """
    # The paper's networks, like a stopped fit, miss too much of every column for a test to single out a changed one.
    if context.recipe.perceptrons or context.reporter.stopped:
        return []
    structure = fit.model.generator.structure
    parents_of = {
        column: [parent for parent in module.parents if parent != structure.label]
        for module in structure.modules
        for column in module.columns
        if not module.theta_dim and column != structure.label
    }
    if not parents_of:
        return []
    targets = fit.rows.targets
    changed: set[int] = set()
    for target in targets:
        rows = fit.rows.exact.of(target)
        real = rows[torch.randperm(len(rows), generator=context.rng)[:_MOST_ROWS], :-1].double().numpy()
        generated = _counterfactual_rows(fit, target, context.rng)[:, :-1].double().numpy()
        is_real = np.repeat([1.0, 0.0], [len(real), len(generated)])
        table = np.column_stack([snapped(real, generated), is_real])
        with one_blas_thread():
            test = KernelTest(table, [size > 0 for size in structure.sizes[:-1]] + [True])
            changed.update(
                column
                for column, parents in parents_of.items()
                if np.isfinite(real[:, column]).sum() >= FEWEST_ROWS
                and test(column, structure.label, parents) < _LEVEL / len(parents_of) / len(targets)
            )
    return sorted(changed)


@torch.no_grad()
def _counterfactual_rows(fit: FitResult, domain: int, rng: torch.Generator) -> torch.Tensor:
    """Some labelled rows, as they would be in a domain."""
    model, bank = fit.model, fit.bank
    rows = model.prior.resample(bank.labels, domain, min(_MOST_ROWS, len(bank.labels)), rng).unique()
    return model.round_to_levels(model.generate(bank.labels[rows], bank.noise[rows], model.theta[domain]))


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
