"""How far generated rows are from real ones, overall and column by column. It needs no labels."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score

from causalda_core.models.domain_model import DomainModel
from causalda_core.models.tabular import design_matrix, sampling
from causalda_core.models.tabular.invariance_check import snapped
from causalda_core.stats.threads import one_thread

_MOST_ROWS = 1500
_GENERATED = 1500
_FEWEST_CELLS = 10


@dataclass(frozen=True)
class Likeness:
    rows: int
    separability: float
    """How often a forest ranks a real row as more real than a generated one: 0.5 if they look alike, up to 1."""
    columns: dict[str, float]
    """The largest gap between the two distributions of each column, as a share of the rows."""
    chance: dict[str, float]
    """The gap that chance alone hardly ever passes."""


def likeness(model: DomainModel, values: np.ndarray, domain: int, seed: int) -> Likeness:
    """``values`` are the domain's real features, encoded."""
    fitted, schema, rng = model.tabular_, model.schema_, np.random.default_rng(seed)
    # A row that stands twice would be recognised, whatever the generator does.
    distinct = np.unique(np.nan_to_num(values, nan=np.inf), axis=0, return_index=True)[1]
    rows = distinct if len(distinct) > 0.7 * len(values) else np.lexsort(values.T)
    real = values[rng.permutation(rows)[:_MOST_ROWS]]
    with one_thread():
        drawn = sampling.draw(
            fitted, _GENERATED, fitted.theta[domain], domain, None, torch.Generator().manual_seed(seed)
        )
    made = schema.encoder.encode(schema.decode(drawn.numpy()))[:, :-1]
    made[np.isnan(real[rng.integers(len(real), size=len(made))])] = np.nan
    real, made = np.split(np.where(np.isnan(np.vstack([real, made])), np.nan, snapped(real, made)), [len(real)])
    columns, chance = {}, {}
    for column, ours, theirs in zip(schema.encoder.columns, real.T, made.T, strict=False):
        ours, theirs = ours[np.isfinite(ours)], theirs[np.isfinite(theirs)]
        if min(len(ours), len(theirs)) >= _FEWEST_CELLS:
            columns[column.name] = _gap(ours, theirs, column.size)
            chance[column.name] = float((2 + 0.2 * column.size**0.5) * np.sqrt(1 / len(ours) + 1 / len(theirs)))
    slots = design_matrix.expand(torch.from_numpy(np.vstack([real, made])), fitted.generator.structure.sizes[:-1])
    return Likeness(len(real), _separability(slots.numpy(), len(real), seed), columns, chance)


def _gap(real: np.ndarray, made: np.ndarray, categories: int) -> float:
    if not categories:
        return float(stats.ks_2samp(real, made, method="asymp").statistic)
    ours, theirs = (np.bincount(part.astype(int), minlength=categories) / len(part) for part in (real, made))
    return float(np.abs(ours - theirs).sum() / 2)


def _separability(slots: np.ndarray, real_rows: int, seed: int) -> float:
    """Trees cut along the columns, so they also get the real rows' principal axes, where a new tie shows."""
    slots = np.nan_to_num(slots).clip(-100, 100)
    slots = (slots - slots.mean(0)) / slots.std(0).clip(1e-6)
    axes = np.linalg.svd(slots[:real_rows], full_matrices=False)[2]
    inputs = (
        np.hstack([slots, slots @ np.vstack([axes[:3], axes[-3:]]).T]) if real_rows > 10 * slots.shape[1] else slots
    )
    is_real = np.arange(len(slots)) < real_rows
    forest = ExtraTreesClassifier(100, min_samples_leaf=5, bootstrap=True, oob_score=True, random_state=seed)
    return float(roc_auc_score(is_real, forest.fit(inputs, is_real).oob_decision_function_[:, 1]))
