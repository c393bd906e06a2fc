"""The kinds of evidence that can direct a single edge, in the order in which they are tried."""

from causalda_core.discovery.directions.independent_changes import FEWEST_DOMAINS, independent_changes
from causalda_core.discovery.directions.module_fits import ModuleFitter
from causalda_core.discovery.directions.noise_asymmetry import noise_asymmetry
from causalda_core.discovery.directions.orientation import Asymmetry
from causalda_core.discovery.table.columns import Columns

_CHANGES = "this way round, the two modules change independently across the domains, and the other way together"
_NOISE = "{1} as a curve of {0} plus noise fits the rows far better than the reverse"


def asymmetries(columns: Columns, seed: int) -> list[Asymmetry]:
    """Both kinds count rows as independent, so a table with a time or groups gets neither."""
    if columns.time is not None or columns.group is not None or len(columns.nodes) < 2:
        return []
    fitter = ModuleFitter(columns.values, columns.categorical, columns.domain is not None, seed)

    def by_changes(a: int, b: int, causes_of_a: set[int], causes_of_b: set[int]) -> float:
        fits = fitter.both_ways(a, b, causes_of_a, causes_of_b)
        return independent_changes(fits) if fits else 0.0

    def by_noise(a: int, b: int, causes_of_a: set[int], causes_of_b: set[int]) -> float:
        if columns.categorical[a] or columns.categorical[b]:
            return 0.0
        # The pair must point the same way on its own as it does given its other causes.
        if not (fits := fitter.both_ways(a, b, set(), set())) or not (alone := noise_asymmetry(fits)):
            return 0.0
        given_causes = noise_asymmetry(fits) if (fits := fitter.both_ways(a, b, causes_of_a, causes_of_b)) else 0.0
        return min(alone, given_causes, key=abs) if alone * given_causes > 0 else 0.0

    of_changes = [Asymmetry(by_changes, _CHANGES, of_changes=True)] if fitter.domains >= FEWEST_DOMAINS else []
    return [Asymmetry(by_noise, _NOISE), *of_changes]
