"""What each part adds, on WiFi's three period tasks: GDAN with one part taken away at a time.

What the graph adds is the difference between C-GDAN and GDAN in the other benchmarks.
"""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import torch

import causalda_core as cda
from benchmarks import wifi
from benchmarks.tasks import Row, Task, gather, options, show
from causalda_core.models.tabular.generator import objective
from causalda_core.models.tabular.generator.network import Generator
from causalda_core.models.tabular.prediction import synthetic_training as teaching
from causalda_core.models.tabular.prediction.synthetic_predictor import Predictor

_explain = Generator.abduct


def _without_likelihood(*arguments: Any) -> tuple[torch.Tensor, torch.Tensor]:
    loss, noise = _explain(*arguments)
    return 0 * loss, noise


def _no_theta(generator: Generator) -> torch.Tensor:
    return 0 * generator.raw_theta


NO_EM, NO_THETA = (teaching, "_ROUNDS", 0), (Generator, "theta", _no_theta)
VARIANTS: dict[str, list[tuple[Any, str, Any]]] = {
    "GDAN": [],
    "Without EM": [NO_EM],
    "Without θ": [NO_THETA],
    "Without θ and EM": [NO_THETA, NO_EM],
    "Without the likelihood": [(Generator, "explain", _without_likelihood), (objective, "_JOINT_EVERY", 1)],
}


def run(task: Task, seed: int, variant: str) -> list[Row]:
    with ExitStack() as stack:
        for change in VARIANTS[variant]:
            stack.enter_context(patch.object(*change))
        model = cda.GDAN(random_state=seed).fit(*task.fitted_on)
        scores = {variant: task.score(model.predict(task.X))}
    if variant == "GDAN":
        panels, target = model._table("ablation").panels, model._description.index_of(None)
        whole = panels[target]
        for name, share in {"Predictor: the network alone": 1.0, "Predictor: the trees alone": 0.0}.items():
            alone = Predictor({**whole.generated.tensors, "network_share": torch.tensor(share)})
            panels[target] = replace(whole, generated=alone, carried=None)
            scores[name] = task.score(model.predict(task.X))
        scores["Source only"] = task.score(model.predict(task.X, adapted=False))
    return task.rows(seed, scores)


def main() -> None:
    given = options(__doc__, [], seeds=3)
    tasks = [wifi.load(given.data, name) for name in wifi.PERIODS]
    show(gather(run, ((task, seed, name) for name in VARIANTS for task in tasks for seed in range(given.seeds))))


if __name__ == "__main__":
    main()
