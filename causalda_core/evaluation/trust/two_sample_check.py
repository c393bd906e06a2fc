"""The two-sample check: how far generated rows are from real ones, overall and column by column."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score

from causalda_core.models.protocols import TableGenerator
from causalda_core.models.tabular import design_matrix, sampling
from causalda_core.models.tabular.invariance_check import snapped
from causalda_core.stats.threads import one_thread

_MOST_ROWS = 1500
_GENERATED = 1500
_FEWEST_CELLS = 10


@dataclass(frozen=True)
class TwoSampleCheck:
    """How well one domain's generated rows match its real ones.

    Attributes:
        rows: How many real rows were compared.
        separability: The AUC of a forest that tells real rows from generated ones: 0.5 if they look alike, up to 1.
        distances: For each column, the distance between its two distributions, from 0 to 1.
        chance: For each column, a distance that chance alone hardly ever exceeds.
    """

    rows: int
    separability: float
    distances: dict[str, float]
    chance: dict[str, float]


def two_sample_check(model: TableGenerator, values: np.ndarray, domain: int, seed: int) -> TwoSampleCheck:
    """Compare a domain's real rows with rows generated at its θ. ``values`` are encoded, and may lack the label.

    The rows come from the mechanisms alone, which the predictors rest on. Calibrated ones would always look right.
    """
    fitted, schema, rng = model.tabular_, model.schema_, np.random.default_rng(seed)
    # The forest would recognise a repeated row, however good the generator is.
    distinct = np.unique(np.nan_to_num(values, nan=np.inf), axis=0, return_index=True)[1]
    rows = distinct if len(distinct) > 0.7 * len(values) else np.lexsort(values.T)
    real = values[rng.permutation(rows)[:_MOST_ROWS]]
    with one_thread():
        drawn = sampling.draw(
            fitted,
            _GENERATED,
            fitted.theta[domain],
            domain,
            None,
            torch.Generator().manual_seed(seed),
            calibrated=False,
        )
    generated = schema.encoder.encode(schema.decode(drawn.numpy()))[:, : real.shape[1]]
    # Missing values and rounding must not give the real rows away, so the generated rows get the same.
    generated[np.isnan(real[rng.integers(len(real), size=len(generated))])] = np.nan
    both = np.where(np.isnan(np.vstack([real, generated])), np.nan, snapped(real, generated))
    real, generated = np.split(both, [len(real)])
    distances, chance = {}, {}
    for column, *pair in zip(schema.encoder.columns, real.T, generated.T, strict=False):
        real_cells, generated_cells = (cells[np.isfinite(cells)] for cells in pair)
        if min(len(real_cells), len(generated_cells)) >= _FEWEST_CELLS:
            distances[column.name] = _distance(real_cells, generated_cells, column.size)
            error = np.sqrt(1 / len(real_cells) + 1 / len(generated_cells))
            chance[column.name] = float((2 + 0.2 * column.size**0.5) * error)
    design = design_matrix.expand(torch.from_numpy(both), fitted.generator.structure.sizes[: real.shape[1]])
    return TwoSampleCheck(len(real), _separability(design.numpy(), len(real), seed), distances, chance)


def _distance(real: np.ndarray, generated: np.ndarray, categories: int) -> float:
    """The Kolmogorov-Smirnov distance for a number, and the total variation distance for categories."""
    if not categories:
        return float(stats.ks_2samp(real, generated, method="asymp").statistic)
    first, second = (np.bincount(part.astype(int), minlength=categories) / len(part) for part in (real, generated))
    return float(np.abs(first - second).sum() / 2)


def _separability(design: np.ndarray, real_rows: int, seed: int) -> float:
    """The out-of-bag AUC of a forest, for a design matrix whose first ``real_rows`` rows are the real ones."""
    design = np.nan_to_num(design).clip(-100, 100)
    design = (design - design.mean(0)) / design.std(0).clip(1e-6)
    if real_rows > 10 * design.shape[1]:
        # Trees cut along single columns. A new link between columns shows better along the principal axes.
        axes = np.linalg.svd(design[:real_rows], full_matrices=False)[2]
        design = np.hstack([design, design @ np.vstack([axes[:3], axes[-3:]]).T])
    is_real = np.arange(len(design)) < real_rows
    forest = ExtraTreesClassifier(100, min_samples_leaf=5, bootstrap=True, oob_score=True, random_state=seed)
    return float(roc_auc_score(is_real, forest.fit(design, is_real).oob_decision_function_[:, 1]))
