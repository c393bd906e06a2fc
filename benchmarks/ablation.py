"""What each part adds, on WiFi's three period tasks: GDAN with one part taken away at a time.

What the graph adds is the difference between C-GDAN and GDAN in the other benchmarks.
"""

from dataclasses import replace

import torch

import causalda_core as cda
from benchmarks import wifi
from benchmarks.tasks import Row, Task, gather, options, show
from causalda_core.models.recipe import Recipe
from causalda_core.models.tabular.prediction.domain_predictor import DomainPredictor
from causalda_core.models.tabular.prediction.synthetic_predictor import SyntheticPredictor

VARIANTS = {
    "GDAN": Recipe(),
    "Without EM": Recipe(em_rounds=0),
    "Without θ": Recipe(uses_theta=False),
    "Without θ and EM": Recipe(uses_theta=False, em_rounds=0),
    "Without the likelihood": Recipe(likelihood_weight=0.0, joint_mmd_every=1),
}
NETWORK_SHARES = {"Predictor: the network alone": 1.0, "Predictor: the trees alone": 0.0}


def run(task: Task, seed: int, variant: str) -> list[Row]:
    model = cda.GDAN(preset=VARIANTS[variant], random_state=seed).fit(*task.fitted_on)
    scores = {variant: task.score(model.predict(task.X))}
    if variant == "GDAN":
        whole = model.tabular_.predictors
        for name, share in NETWORK_SHARES.items():
            model.tabular_.predictors = tuple(_with_network_share(predictor, share) for predictor in whole)
            scores[name] = task.score(model.predict(task.X))
        scores["Source only"] = task.score(model.predict(task.X, adapted=False))
    return task.rows(seed, scores)


def _with_network_share(predictor: DomainPredictor, share: float) -> DomainPredictor:
    """The predictor of generated rows alone, with this weight for its network beside its trees."""
    tensors = {**predictor.synthetic.tensors, "network_share": torch.tensor(share)}
    return replace(predictor, synthetic=SyntheticPredictor(tensors), counterfactual=None)


def main() -> None:
    given = options(__doc__, [], seeds=3)
    tasks = [wifi.load(given.data, name) for name in wifi.PERIODS]
    show(gather(run, ((task, seed, name) for name in VARIANTS for task in tasks for seed in range(given.seeds))))


if __name__ == "__main__":
    main()
