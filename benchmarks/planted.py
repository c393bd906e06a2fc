"""A planted shift in the simulated hospital study: is the truth found?

Three labelled hospitals and one unlabelled differ by a known drift in two modules. The target lies well
past the sources, and no hospital has the drift halfway between the two ends.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.spatial.distance import cdist, pdist

import causalda_core as cda
from causalda_core.data.roles import Roles, Split, split
from causalda_core.datasets.simulation import hospital_study
from causalda_core.evaluation.baselines import source_only
from causalda_core.evaluation.metrics import row_losses
from causalda_core.io.tables.reading import Table
from causalda_core.models.domain_model import DomainModel

DRIFTS = {"first": 0.0, "second": 0.4, "third": 0.8, "target": 2.4}
FRESH_ROWS = 2000


@dataclass(frozen=True)
class Trial:
    seed: int
    graded: bool = False

    def data(self) -> Split:
        study = hospital_study(DRIFTS, graded=self.graded, seed=self.seed)
        return split(Table(study.frame, []), Roles(study.label, study.domain, ("target",)))

    def fresh(self, drift: float, rows: int = FRESH_ROWS) -> tuple[pd.DataFrame, pd.Series]:
        """Rows that no model has seen."""
        study = hospital_study(
            {"new": drift}, rows, graded=self.graded, seed=1000 * (self.seed + 1) + round(100 * drift)
        )
        return study.frame.drop(columns=[study.label, study.domain]), study.frame[study.label]

    def errors(self, model: DomainModel) -> tuple[float, float, float]:
        """On fresh target rows: the best source-only baseline's, the model's, and the best's with target labels."""
        data, (X, y) = self.data(), self.fresh(DRIFTS["target"])

        def error(predicted: np.ndarray) -> float:
            return float(row_losses(y, predicted, not self.graded).mean())

        floor, ceiling = (
            min(map(error, source_only(data.X, labels, X).values())) for labels in (data.y, data.held_out)
        )
        return floor, error(model.predict(X)), ceiling

    def middle_ratio(self, model: DomainModel) -> float:
        """The MMD (not squared) to the true middle domain: the middle θ's, over that of a mixture of the ends."""
        first, last = DRIFTS["first"], DRIFTS["target"]
        truth = self.fresh((first + last) / 2)[0]
        mixture = pd.concat([self.fresh(drift, FRESH_ROWS // 2)[0] for drift in (first, last)])
        theta = model.theta_.loc[["first", "target"]].mean()
        generated = model.sample(FRESH_ROWS, theta=theta, random_state=self.seed)[0]
        return mmd(generated, truth) / mmd(mixture, truth)


def is_monotone(model: DomainModel) -> bool:
    """Whether the leading coordinate of every module's θ orders the hospitals by their drift."""
    leading = {nodes: name for name, nodes in reversed(model.theta_modules_.items())}
    steps = model.theta_.loc[list(DRIFTS), list(leading.values())].diff().dropna()
    return bool(leading) and bool(((steps > 0).all() | (steps < 0).all()).all())


def mmd(rows: pd.DataFrame, truth: pd.DataFrame) -> float:
    """The unbiased MMD under one RBF kernel at the median distance. It shares no code with training."""
    truth = truth.astype(float)
    a, b = (((table[truth.columns].astype(float) - truth.mean()) / truth.std()).to_numpy() for table in (rows, truth))
    within_a, within_b, across = pdist(a, "sqeuclidean"), pdist(b, "sqeuclidean"), cdist(a, b, "sqeuclidean")
    k_a, k_b, k_across = (np.exp(-d / (2 * np.median(within_b))).mean() for d in (within_a, within_b, across))
    return float(np.sqrt(max(k_a + k_b - 2 * k_across, 0)))


def run(trial: Trial) -> dict[str, float]:
    data = trial.data()
    graph = cda.discover(data.X, data.y, data.domain, random_state=trial.seed)
    row: dict[str, float] = {"changing modules exact": set(graph.changing or ()) == {"fever", "marker"}}
    for name, model in {
        "GDAN": cda.GDAN(random_state=trial.seed),
        "C-GDAN": cda.CGDAN(graph, random_state=trial.seed),
    }.items():
        floor, own, ceiling = trial.errors(model.fit(data.X, data.y, data.domain))
        recovered, ratio = (floor - own) / (floor - ceiling), trial.middle_ratio(model)
        row |= {"error, source only": floor, "error, target labels": ceiling, f"error, {name}": own}
        row |= {f"{name} gap recovered": recovered, f"{name} recovers ≥ 70%": recovered >= 0.7}
        row |= {
            f"{name} θ monotone": is_monotone(model),
            f"{name} MMD ratio": ratio,
            f"{name} MMD ratio ≤ 0.5": ratio <= 0.5,
        }
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--graded", action="store_true", help="a numeric label in place of two classes")
    options = parser.parse_args()
    table = pd.DataFrame(Parallel(n_jobs=2)(delayed(run)(Trial(seed, options.graded)) for seed in range(options.seeds)))
    checks = table.select_dtypes(bool)
    print(table.select_dtypes(float).agg(["mean", "min", "max"]).T.round(3).to_string(), end="\n\n")
    for name, passed in checks.assign(**{"all at once": checks.all(axis=1)}).items():
        print(f"{name}: {passed.sum()} of {len(passed)} seeds")


if __name__ == "__main__":
    main()
