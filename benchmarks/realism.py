"""Do generated rows look real, in every domain? ``python -m benchmarks.realism [PART...]``"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

import causalda_core as cda
from benchmarks.arrows import read_sachs
from benchmarks.tasks import data_folder, run_parts

SETS = ("houses", "wine", "electricity", "weather", "income")
MODELS = {"GDAN": cda.GDAN, "C-GDAN": cda.CGDAN}
Sampler = Callable[[str, int], pd.DataFrame]


def copula(table: pd.DataFrame, seed: int) -> Sampler:
    """A Gaussian copula for each domain, with each column's own values as its distribution."""
    rng = np.random.default_rng(seed)

    def sample(domain: str, count: int) -> pd.DataFrame:
        own = table[table.domain == domain].drop(columns="domain")
        scores = stats.norm.ppf((own.sample(frac=1, random_state=seed).rank(method="first") - 0.5) / len(own))
        levels = stats.norm.cdf(rng.multivariate_normal(np.zeros(own.shape[1]), np.corrcoef(scores.T), count))
        places = (levels * len(own)).astype(int).clip(0, len(own) - 1)
        return pd.DataFrame({name: np.sort(own[name].to_numpy())[at] for name, at in zip(own, places.T, strict=True)})

    return sample


def fitted(kind: type[cda.GDAN | cda.CGDAN], table: pd.DataFrame, seed: int) -> Sampler:
    model = kind(random_state=seed).fit(table.drop(columns=["label", "domain"]), table.label, table.domain)
    return lambda domain, count: pd.concat(model.sample(count, domain=domain, random_state=seed), axis=1)


def judged(sample: Sampler, seen: pd.DataFrame, unseen: pd.DataFrame, seed: int) -> np.ndarray:
    """Over the domains: the AUC of telling generated rows from unseen ones, and their nearness to the training rows.

    Nearness is the generated rows' median distance from the nearest training row, divided by the unseen rows'.
    """
    found = []
    for domain, real in unseen.groupby("domain"):
        rows = pd.concat([real, sample(str(domain), len(real)), seen[seen.domain == domain]]).drop(columns="domain")
        design = pd.get_dummies(rows).to_numpy(dtype=float)
        asked, trained = np.split(design / (design.std(0) + 1e-9), [2 * len(real)])
        is_real = np.arange(len(asked)) < len(real)
        forest = ExtraTreesClassifier(100, min_samples_leaf=2, bootstrap=True, oob_score=True, random_state=seed)
        distances = NearestNeighbors(n_neighbors=1).fit(trained).kneighbors(asked)[0][:, 0]
        auc = roc_auc_score(is_real, forest.fit(asked, is_real).oob_decision_function_[:, 1])
        found.append((auc, np.median(distances[~is_real]) / np.median(distances[is_real])))
    return np.asarray(np.mean(found, axis=0))


def tables(data: Path, seeds: int) -> None:
    """Fit on half of each domain's complete rows, and judge against the other half."""
    rows = []
    for name in SETS:
        whole = pd.read_csv(data_folder(data, "shifts") / f"{name}.csv").dropna()
        for seed in range(seeds):
            shuffled = whole.sample(frac=1, random_state=seed)
            first = shuffled.groupby("domain").cumcount() % 2 == 0
            seen, unseen = shuffled[first], shuffled[~first]
            samplers = {title: fitted(kind, seen, seed) for title, kind in MODELS.items()} | {
                "copula": copula(seen, seed)
            }
            rows += [(title, name, *judged(sample, seen, unseen, seed)) for title, sample in samplers.items()]
    found = pd.DataFrame(rows, columns=["method", "set", "AUC", "distance"])
    for figure in ("AUC", "distance"):
        print(found.pivot_table(figure, "method", "set", margins=True, margins_name=figure)[:-1].round(3).to_string())


def sachs(data: Path, seeds: int) -> None:
    """Without a label: each generated median's distance from the real one, in that condition's standard deviations."""
    raw, domain, truth = read_sachs(data)
    models = {title: kind() for title, kind in MODELS.items()} | {
        "C-GDAN, true graph": cda.CGDAN(cda.CausalGraph(raw, truth))
    }
    for scale, X in (("logged", np.log(raw)), ("raw", raw)):
        for title, model in models.items():
            worst = []
            for seed in range(seeds):
                model.set_params(random_state=seed).fit(X, None, domain)
                for name, real in X.groupby(domain):
                    made = model.sample(3000, domain=name, random_state=seed)[0]
                    worst.append(((made.median() - real.median()) / real.std()).abs().max())
            print(f"Sachs, {scale}, {title}: the worst median is off by {max(worst):.3f}.")


if __name__ == "__main__":
    run_parts(__doc__, tables, sachs, seeds=2)
