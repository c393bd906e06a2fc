"""Orienting an edge between two changing modules by independent changes (Huang, Zhang et al., JMLR 2020).

P(cause) and P(effect | cause) are separate mechanisms, so they change independently from one domain to the next. In the
wrong direction, P(effect) and P(cause | effect) both inherit both changes, and so they change together.

1. For each direction, fit both modules, and summarise each in each domain by its level, its gain on the parents and its
   size of noise.
2. Prefer the direction in which the two modules' summaries are less dependent across the domains.
3. Add a bonus for the direction that fits the rows better. It is capped, and cannot overrule clear evidence of step 2.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc
from scipy.stats import differential_entropy, norm, rankdata

from causalda_core.discovery.independence.kernel_features import Variable

FEWEST_DOMAINS = 8
_FEWEST_ROWS = 15
_MOST_ROWS = 20_000
_WINDOWS = 20
_DECISIVE, _FIT_CAP = 2.0, 4.0
_CHANGE_LEVEL = 0.01

Summary = tuple[np.ndarray, np.ndarray]
"""An estimate for each domain, and its squared standard error."""


@dataclass(frozen=True)
class _ModuleFit:
    summaries: list[Summary]
    explained: float = math.nan
    """For a numeric node, the information that its parents and the domain give on it, in nats per row."""


class IndependentChanges:
    """Weighs the two directions of an edge. The domain is the last column; a continuous one is cut into windows."""

    def __init__(self, values: np.ndarray, categorical: Sequence[bool], seed: int) -> None:
        self._values, self._categorical, self._seed = values, categorical, seed
        index = values[:, -1]
        if not categorical[-1]:
            windows = min(_WINDOWS, len(index) // (2 * _FEWEST_ROWS))
            index = np.searchsorted(np.quantile(index, np.linspace(0, 1, windows + 1)[1:-1]), index)
        self._domain = index.astype(int)
        self._cache: dict[tuple[object, ...], float] = {}

    @property
    def possible(self) -> bool:
        """Whether enough domains have enough rows for the method."""
        return int(np.count_nonzero(np.bincount(self._domain) >= _FEWEST_ROWS)) >= FEWEST_DOMAINS

    def __call__(self, a: int, b: int, causes_of_a: set[int], causes_of_b: set[int]) -> float:
        """The evidence for a direction: above 0 for a → b, below 0 for b → a, and 0 if it is not decisive."""
        key = (a, b, frozenset(causes_of_a), frozenset(causes_of_b))
        if key not in self._cache:
            self._cache[key] = self._weigh(a, b, sorted(causes_of_a), sorted(causes_of_b)) if self.possible else 0.0
        return self._cache[key]

    def _weigh(self, a: int, b: int, causes_of_a: list[int], causes_of_b: list[int]) -> float:
        rng = np.random.default_rng(self._seed)
        rows = np.flatnonzero(~np.isnan(self._values[:, [a, b, *causes_of_a, *causes_of_b]]).any(axis=1))
        rows = rng.permutation(rows)[:_MOST_ROWS]
        rows = rows[np.bincount(self._domain[rows])[self._domain[rows]] >= _FEWEST_ROWS]
        domains, domain = np.unique(self._domain[rows], return_inverse=True)
        if len(domains) < FEWEST_DOMAINS:
            return 0.0
        columns = {i: self._values[rows, i] for i in sorted({a, b, *causes_of_a, *causes_of_b})}
        variables = {i: Variable.of(column, self._categorical[i]) for i, column in columns.items()}
        outputs = {i: v.values if v.categorical else _untied(columns[i], rng) for i, v in variables.items()}

        def module(node: int, parents: list[int]) -> _ModuleFit:
            terms = [row for parent in parents for row in _terms(variables[parent])]
            basis = np.array(terms, dtype=float).reshape(len(terms), len(domain)).T
            fit = _categorical_module if self._categorical[node] else _numeric_module
            return fit(outputs[node], basis, domain)

        forward = module(a, causes_of_a), module(b, [a, *causes_of_b])
        backward = module(b, causes_of_b), module(a, [b, *causes_of_a])
        fit = sum(m.explained for m in forward) - sum(m.explained for m in backward)
        evidence = _dependence(*backward) - _dependence(*forward)
        evidence += float(np.clip(np.nan_to_num(fit) * math.sqrt(len(rows)), -_FIT_CAP, _FIT_CAP))
        return evidence if abs(evidence) > _DECISIVE else 0.0


def _dependence(first: _ModuleFit, second: _ModuleFit) -> float:
    """The log likelihood ratio of correlated against independent summaries, less what chance would give."""
    a, b = ([estimate for estimate, error in m.summaries if _varies(estimate, error)] for m in (first, second))
    if not (a and b):
        return 0.0

    def log_volume(rows: list[np.ndarray]) -> float:
        return float(np.linalg.slogdet(np.atleast_2d(np.corrcoef(rows)) + 1e-9 * np.eye(len(rows)))[1])

    weight = len(a[0]) - 1 - (len(a) + len(b) + 1) / 2  # Bartlett's correction
    return (weight * (log_volume(a) + log_volume(b) - log_volume([*a, *b])) - len(a) * len(b)) / 2


def _varies(estimate: np.ndarray, error: np.ndarray) -> bool:
    """Whether an estimate differs between the domains by more than its errors explain (Cochran's Q test)."""
    error = error + 1e-12
    spread = np.square(estimate - np.average(estimate, weights=1 / error)) / error
    return bool(chdtrc(len(estimate) - 1, spread.sum()) < _CHANGE_LEVEL)


def _numeric_module(y: np.ndarray, basis: np.ndarray, domain: np.ndarray) -> _ModuleFit:
    """Fit a numeric node on its own scale and on its normal scores, and keep the fit that explains more.

    A skewed scale ties the size of the noise to the level, which would look like a dependence between modules.
    """
    scales = (y, norm.ppf(rankdata(y) / (len(y) + 1)))
    return max((_location_scale_fit(scale, basis, domain) for scale in scales), key=lambda module: module.explained)


def _location_scale_fit(y: np.ndarray, basis: np.ndarray, domain: np.ndarray) -> _ModuleFit:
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
            centre, true_variance = np.average(raw_gain, weights=1 / error), max(raw_gain.var(ddof=1) - error.mean(), 0)
            gain = centre + (raw_gain - centre) * true_variance / (true_variance + error)
        level, gains = mean(y) - gain * (mean(f) - f.mean()), [(raw_gain, error)]
    variance = mean(np.square(residual)) + 1e-9
    noise = residual / np.sqrt(variance[domain])
    size = (np.log(variance), np.square(np.square(noise) - 1).mean() / counts)
    explained = _entropy(y) - _entropy(noise) - np.log(variance[domain]).mean() / 2
    return _ModuleFit([(level, variance / counts), *gains, size], float(explained))


def _categorical_module(codes: np.ndarray, basis: np.ndarray, domain: np.ndarray) -> _ModuleFit:
    """Summarise a categorical node by each domain's log odds of its commonest categories, adjusted for the parents."""
    from sklearn.linear_model import LogisticRegression  # slow to load, and few searches come here

    counts = np.bincount(domain)
    design, summaries = np.hstack([np.eye(len(counts))[domain], basis]), []
    for code in range(min(int(codes.max()), 2)):
        model = LogisticRegression(C=10, solver="newton-cholesky").fit(design, codes == code)
        p = model.predict_proba(design)[:, 1]
        summaries.append((model.coef_[0, : len(counts)], 1 / (np.bincount(domain, p * (1 - p)) + 0.1)))
    return _ModuleFit(summaries)


def _terms(variable: Variable) -> list[np.ndarray]:
    return list(variable.features) if variable.categorical else [variable.values, *variable.features]


def _untied(numbers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Jitter rounded numbers within their spacing. The entropy estimate uses distances, and fails on ties."""
    spacings = np.diff(np.unique(numbers))
    return numbers + (np.median(spacings) if len(spacings) else 1.0) * rng.uniform(-0.5, 0.5, len(numbers))


def _entropy(numbers: np.ndarray) -> float:
    return float(differential_entropy(numbers, method="ebrahimi"))
