"""Fitting the two modules at the ends of an edge, once for each direction, to see which direction suits the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import differential_entropy

from causalda_core.discovery.independence.kernel_features import Variable

_FEWEST_ROWS = 15
_MOST_ROWS = 20_000
_WINDOWS = 20

Summary = tuple[np.ndarray, np.ndarray]
"""An estimate for each domain, and its squared standard error."""


@dataclass(frozen=True)
class ModuleFit:
    summaries: list[Summary]
    explained: float = math.nan
    """For a numeric node, the information that its parents and the domain give on it, in nats per row."""


@dataclass(frozen=True)
class BothWays:
    """The modules of the cause and of the effect, for a → b (``forward``) and for b → a.

    Attributes:
        ends: The values of a and b in the rows that were fitted, of shape (rows, 2).
        domains: The number of domains that have enough such rows.
    """

    forward: tuple[ModuleFit, ModuleFit]
    backward: tuple[ModuleFit, ModuleFit]
    ends: np.ndarray
    domains: int

    @property
    def gain(self) -> float:
        """How much more likely the rows are forwards, in nats per row times √rows. It is 0 if an end is a category."""
        per_row = sum(fit.explained for fit in self.forward) - sum(fit.explained for fit in self.backward)
        return float(np.nan_to_num(per_row)) * math.sqrt(len(self.ends))


class ModuleFitter:
    """Fits edges on one table. The domain, if any, is the last column, and a continuous one is cut into windows."""

    def __init__(self, values: np.ndarray, categorical: Sequence[bool], has_domain: bool, seed: int) -> None:
        self._values, self.categorical, self._seed = values, categorical, seed
        index = values[:, -1] if has_domain else np.zeros(len(values))
        if has_domain and not categorical[-1]:
            windows = min(_WINDOWS, len(index) // (2 * _FEWEST_ROWS))
            index = np.searchsorted(np.quantile(index, np.linspace(0, 1, windows + 1)[1:-1]), index)
        self._domain = index.astype(int)
        self._cache: dict[tuple[object, ...], BothWays | None] = {}

    @property
    def domains(self) -> int:
        """The number of domains that have enough rows for a fit."""
        return int(np.count_nonzero(np.bincount(self._domain) >= _FEWEST_ROWS))

    def both_ways(self, a: int, b: int, causes_of_a: set[int], causes_of_b: set[int]) -> BothWays | None:
        """Fit an edge, given the other causes of its ends. Returns None if too few rows are complete."""
        key = (a, b, frozenset(causes_of_a), frozenset(causes_of_b))
        if key not in self._cache:
            self._cache[key] = self._fit(a, b, sorted(causes_of_a), sorted(causes_of_b))
        return self._cache[key]

    def _fit(self, a: int, b: int, causes_of_a: list[int], causes_of_b: list[int]) -> BothWays | None:
        rng = np.random.default_rng(self._seed)
        rows = np.flatnonzero(~np.isnan(self._values[:, [a, b, *causes_of_a, *causes_of_b]]).any(axis=1))
        rows = rng.permutation(rows)[:_MOST_ROWS]
        rows = rows[np.bincount(self._domain[rows])[self._domain[rows]] >= _FEWEST_ROWS]
        if not len(rows):
            return None
        domains, domain = np.unique(self._domain[rows], return_inverse=True)
        columns = {i: self._values[rows, i] for i in sorted({a, b, *causes_of_a, *causes_of_b})}
        variables = {i: Variable.of(column, self.categorical[i]) for i, column in columns.items()}
        outputs = {i: variables[i].values if self.categorical[i] else _untied(columns[i], rng) for i in sorted((a, b))}

        def module(node: int, parents: list[int]) -> ModuleFit:
            terms = [row for parent in parents for row in terms_of(variables[parent])]
            basis = np.array(terms, dtype=float).reshape(len(terms), len(domain)).T
            fit = _categorical_module if self.categorical[node] else _numeric_module
            return fit(outputs[node], basis, domain)

        forward = module(a, causes_of_a), module(b, [a, *causes_of_b])
        backward = module(b, causes_of_b), module(a, [b, *causes_of_a])
        return BothWays(forward, backward, np.column_stack([columns[a], columns[b]]), len(domains))


def _numeric_module(y: np.ndarray, basis: np.ndarray, domain: np.ndarray) -> ModuleFit:
    """Fit y = level + gain · f(parents) + size · noise, with one f for all domains."""
    counts = np.bincount(domain)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(domain, values) / counts

    residual = within = y - mean(y)[domain]
    level, gain, gains = mean(y), np.ones(len(counts)), []
    variance = np.ones(len(counts))
    if basis.size:
        centred = basis - np.column_stack([mean(term) for term in basis.T])[domain]
        for _ in range(3):
            weights = 1 / np.sqrt(variance[domain])
            design = centred * (gain[domain] * weights)[:, None]
            f = basis @ np.linalg.solve(
                design.T @ design + 1e-3 * np.eye(basis.shape[1]), design.T @ (within * weights)
            )
            f_within = f - mean(f)[domain]
            power = mean(np.square(f_within)) + 1e-12
            raw_gain = mean(f_within * within) / power
            residual = within - raw_gain[domain] * f_within
            variance = mean(np.square(residual)) + 1e-9
            error = variance / (power * counts)
            # Shrunk towards the common gain, as far as the domains differ by chance alone.
            between = raw_gain.var(ddof=1) if len(counts) > 1 else 0.0
            centre, true_variance = np.average(raw_gain, weights=1 / error), max(between - error.mean(), 0)
            gain = centre + (raw_gain - centre) * true_variance / (true_variance + error)
        level, gains = mean(y) - gain * (mean(f) - f.mean()), [(raw_gain, error)]
    variance = mean(np.square(residual)) + 1e-9
    noise = residual / np.sqrt(variance[domain])
    size = (np.log(variance), np.square(np.square(noise) - 1).mean() / counts)
    explained = _entropy(y) - _entropy(noise) - np.log(variance[domain]).mean() / 2
    return ModuleFit([(level, variance / counts), *gains, size], float(explained))


def _categorical_module(codes: np.ndarray, basis: np.ndarray, domain: np.ndarray) -> ModuleFit:
    """Summarise a categorical node by each domain's log odds of its commonest categories, adjusted for the parents."""
    from sklearn.linear_model import LogisticRegression  # slow to load, and few searches come here

    from causalda_core.stats.penalties import penalty

    counts = np.bincount(domain)
    design, summaries = np.hstack([np.eye(len(counts))[domain], basis]), []
    for code in range(min(int(codes.max()), 2)):
        model = LogisticRegression(solver="newton-cholesky", **penalty(0.1)).fit(design, codes == code)
        p = model.predict_proba(design)[:, 1]
        summaries.append((model.coef_[0, : len(counts)], 1 / (np.bincount(domain, p * (1 - p)) + 0.1)))
    return ModuleFit(summaries)


def terms_of(variable: Variable) -> list[np.ndarray]:
    """The basis functions with which a parent enters a regression."""
    return list(variable.features) if variable.categorical else [variable.values, *variable.features]


def _untied(numbers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Jitter rounded numbers within their spacing. The entropy estimate uses distances, and fails on ties."""
    spacings = np.diff(np.unique(numbers))
    return numbers + (np.median(spacings) if len(spacings) else 1.0) * rng.uniform(-0.5, 0.5, len(numbers))


def _entropy(numbers: np.ndarray) -> float:
    return float(differential_entropy(numbers, method="ebrahimi"))
