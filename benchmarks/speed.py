"""The fast paths against plain ones, and the cost of ten times the rows. Everything runs on one thread."""

import resource
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import torch
from torch import Tensor

import causalda_core as cda
from benchmarks.simulators import random_dag, simulate
from causalda_core.data.dataset import prepare_domains
from causalda_core.models.optimisation import Descent
from causalda_core.models.recipe import Recipe
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.network import Generator
from causalda_core.models.tabular.generator.objective import Objective
from causalda_core.models.tabular.generator.schedule import Schedule
from causalda_core.models.tabular.generator.structure import structure_from_graph
from causalda_core.models.tabular.reporter import Reporter
from causalda_core.models.tabular.rows import Rows, as_tensor
from causalda_core.models.tabular.shift.prior import LabelPrior
from causalda_core.settings import TrainingSettings
from causalda_core.stats.mmd import mmd


class Looped(Generator):
    """The same generator with a bank for each module, so that they run one after another."""

    def _groups(self) -> list[dict[int, list[int]]]:
        return [{module: columns} for group in super()._groups() for module, columns in group.items()]


def five_kernels(real: Tensor, generated: Tensor, width: float) -> Tensor:
    def mean(a: Tensor, b: Tensor) -> Tensor:
        distances = torch.cdist(a, b).square()
        kernel = torch.stack([(-distances / (2 * (width * f) ** 2)).exp() for f in (0.25, 0.5, 1, 2, 4)]).mean(0)
        return (kernel.sum() - kernel.diagonal().sum()) / (len(a) * (len(a) - 1)) if a is b else kernel.mean()

    return mean(real, real) - 2 * mean(real, generated) + mean(generated, generated)


def quickest(*calls: Callable[[], object], number: int) -> list[float]:
    """Seconds for one call of each. They take turns, so that a busy moment hits all alike."""
    return list(np.min([[timeit.timeit(call, number=number) / number for call in calls] for _ in range(9)], axis=0))


def of_mmd(rows: int, columns: int = 67) -> None:
    rng = torch.Generator().manual_seed(0)
    real, generated = torch.randn(2, rows, columns, generator=rng)
    generated, width = (generated + 0.3).requires_grad_(), float(torch.pdist(real).median())

    def with_gradient(function: Callable[[Tensor, Tensor, float], Tensor]) -> tuple[Tensor, Tensor]:
        value = function(real, generated, width)
        return value, torch.autograd.grad(value, generated)[0]

    torch.testing.assert_close(with_gradient(mmd), with_gradient(five_kernels), rtol=1e-3, atol=1e-6)
    fast, plain = quickest(lambda: with_gradient(mmd), lambda: with_gradient(five_kernels), number=30)
    print(f"MMD with its gradient, {rows} rows: {1000 * fast:.2f} ms, {plain / fast:.1f} times as fast (goal: 3)")


def of_a_step(seed: int) -> float:
    """A whole step late in training: likelihood, MMDs, gradients and Adam."""
    rng = np.random.default_rng(seed)
    dag = random_dag(31, 45, rng)
    label = min(node for node in dag if not dag.in_degree(node) and dag.out_degree(node))
    study = simulate(dag, list(dag), 2, 500, rng)
    data = prepare_domains(study.X.drop(columns=label), study.X[label].mask(study.domain == 1), study.domain, "auto")
    structure = structure_from_graph(cda.CausalGraph(dag, dag.edges, label=label), data.encoder, 1, None)
    rows, targets = Rows(as_tensor(data.values), torch.tensor(data.domain)), data.is_target.nonzero()[0].tolist()
    context = FitContext(Recipe(), TrainingSettings(), torch.Generator().manual_seed(seed), Reporter(None, None))

    def stepper(kind: type[Generator]) -> Callable[[], None]:
        generator = kind(structure, 2, context.rng)
        objective = Objective(generator, LabelPrior.of(rows.values[:, -1], rows.domain), rows, targets, context, 1.0)
        descent, schedule = Descent(generator.parameters()), Schedule(600, 600, False, step=400)

        def step() -> None:
            descent.step(objective(schedule)[0], 1e-3)
            schedule.step += 1

        return step

    fast, plain = quickest(stepper(Generator), stepper(Looped), number=4)
    print(f"30 modules at {1 + max(structure.depths())} depths: {1000 * fast:.1f} ms, {plain / fast:.1f} times as fast")
    return plain / fast


def of_a_fit(rows: int) -> tuple[float, float]:
    """Seconds, and the process's peak memory in GB."""
    rng = np.random.default_rng(0)
    y, target = rng.integers(2, size=(2, rows))
    X = pd.DataFrame(
        rng.normal(size=(rows, 50)) + np.outer(y, rng.normal(0, 0.4, 50)) + np.outer(target, rng.normal(size=50))
    )
    model, start = cda.GDAN(random_state=0), time.perf_counter()
    model.fit(X, np.where(target, np.nan, y), target).predict(X[target == 1])
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main() -> None:
    torch.set_num_threads(1)
    for rows in (TrainingSettings.batch_size, 512):
        of_mmd(rows)
    print(f"The mean over five graphs is {np.mean([of_a_step(seed) for seed in range(5)]):.1f} (goal: 3)")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        (small, _), (large, memory) = pool.map(of_a_fit, (10_000, 100_000))
    print(f"10,000 and 100,000 rows: {small:.0f} s and {large:.0f} s, {large / small:.1f} times as long (goal: 10)")
    print(f"Peak memory of the larger: {memory:.2f} GB (goal: 2)")


if __name__ == "__main__":
    main()
