import numpy as np
import pytest

from causalda_core.discovery.independence.kernel_features import Variable
from causalda_core.discovery.independence.kernel_test import KernelTest
from causalda_core.discovery.independence.regression import Smoother
from causalda_core.stats.blas import one_blas_thread

N = 300


def _with_missing_values(z, e, f, rng):
    columns = np.column_stack([z + e, z**2 + f, z])
    return np.where(rng.random(columns.shape) < 0.1, np.nan, columns).T


NULLS = {
    "linear": lambda z, e, f, rng: (z + e, z + f, z),
    "nonlinear": lambda z, e, f, rng: (np.sin(2 * z) + e / 2, z**2 + f / 2, z),
    "nearly determined": lambda z, e, f, rng: (z + e / 100, np.tanh(z) + f / 100, z),
    "missing values": _with_missing_values,
}


@pytest.mark.parametrize("kind", NULLS)
@pytest.mark.slow
def test_false_positives_stay_near_the_level(kind):
    rng = np.random.default_rng(0)
    tables = (np.column_stack(NULLS[kind](*rng.normal(size=(3, N)), rng)) for _ in range(200))
    p_values = np.array([KernelTest(table, [False] * 3)(0, 1, [2]) for table in tables])
    assert 0.01 <= np.mean(p_values < 0.05) <= 0.1


@pytest.mark.parametrize("shares", [[0.5, 0.3, 0.2], [0.94, 0.04, 0.02]])
def test_categories_keep_the_level_where_cells_are_nearly_empty(shares):
    rng = np.random.default_rng(0)
    tables = (np.column_stack([*rng.choice(3, (2, N), p=shares), rng.integers(20, size=N)]) for _ in range(400))
    p_values = np.array([KernelTest(table.astype(float), [True] * 3)(0, 1, [2]) for table in tables])
    assert 0.02 <= np.mean(p_values < 0.05) <= 0.09


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.slow
def test_effects_whose_strength_differs_by_domain_fake_no_link(continuous):
    rng, p_values = np.random.default_rng(0), []
    domain = np.arange(3000.0) // (1 if continuous else 75)
    for _ in range(30):
        z, e, f = rng.normal(size=(3, 3000))
        gains = 1 + 0.7 * np.sin(rng.uniform(5, 12, (2, 1)) * domain / domain.max())
        table = np.column_stack([gains[0] * z + e / 2, gains[1] * np.logaddexp(0, 2 * z) + f / 2, z, domain])
        p_values.append(
            KernelTest(table, [False] * 3 + [not continuous], index=3 if continuous else None)(0, 1, [2, 3])
        )
    assert np.mean(np.array(p_values) < 0.05) < 0.2


def test_a_rare_pair_of_categories_is_seen_and_overwhelming_links_can_be_ranked():
    rng = np.random.default_rng(0)
    x = rng.random(5000) < 0.01
    assert KernelTest(np.column_stack([x, rng.random(5000) < 0.005 + 0.15 * x]).astype(float), [True] * 2)(0, 1) < 1e-6
    x, e = rng.normal(size=(2, 20_000))
    strong, stronger = KernelTest(np.column_stack([x, x + e, x + e / 3]), [False] * 3).log_p_values(
        [(0, 1), (0, 2)], []
    )
    assert -np.inf < stronger < strong < -700


def test_dependence_without_correlation_is_found():
    rng = np.random.default_rng(0)
    x, z, e = rng.normal(size=(3, N))
    group = rng.integers(2, size=N)
    assert KernelTest(np.column_stack([x, x**2 + e]), [False] * 2)(0, 1) < 1e-4
    assert KernelTest(np.column_stack([x, x * z + e / 2, z]), [False] * 3)(0, 1, [2]) < 1e-4
    assert KernelTest(np.column_stack([x, x * (2 * group - 1) + e, group]), [False, False, True])(0, 1, [2]) < 1e-4


def test_the_codes_of_categories_do_not_matter():
    rng = np.random.default_rng(0)
    group, (x, y) = rng.integers(5, size=N), rng.normal(size=(2, N))
    tests = [KernelTest(np.column_stack([x, y, codes]), [False, False, True]) for codes in (group, (3 * group + 2) % 5)]
    for question in ((0, 2, [1]), (0, 1, [2])):
        assert tests[0](*question) == pytest.approx(tests[1](*question), rel=1e-3)


@one_blas_thread()
def test_rounding_never_makes_the_regression_overshoot():
    """With values heaped near a floor, the landmarks' kernels are all but equal."""
    rng = np.random.default_rng(0)
    for _ in range(30):
        spot = rng.random(1100)
        heaped = [np.exp(-np.square(6 * (spot - rng.random()))) + 0.01 * rng.random(1100) for _ in range(3)]
        smoother = Smoother([Variable.of(z, False) for z in heaped], np.full(1100, True), rng.permutation(1100))
        assert np.linalg.eigvalsh(smoother._whitened @ smoother._whitened.T)[-1] < 1.02
