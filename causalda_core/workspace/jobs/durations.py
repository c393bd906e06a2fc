"""About how long a job will take, before it starts. The rates are from the benchmarks, on one core."""

from collections.abc import Iterable

from causalda_core.data.roles import Split
from causalda_core.models.catalogue import MODEL_KINDS
from causalda_core.settings import IMAGE_STEPS, TYPICAL_STEPS, CAESettings

_STARTING_SECONDS = 5


def of_discovery(data: Split, test: str = "kernel") -> float:
    rows, columns = len(data.X) if data.y is None else data.y.count(), data.X.shape[1]
    seconds = 2.4e-5 * rows * columns * max(1, columns / 20)
    return seconds * rows if test == "kci" else seconds


def of_training(data: Split, model: str, steps: int | None = None) -> float:
    rows, columns = len(data.X), data.X.shape[1] if data.images is None else data.images[0].size
    kind = MODEL_KINDS[model]
    if not kind.adapts:
        return 1.5 + CAESettings.rounds * CAESettings(steps=steps).steps_for(rows) * (0.003 + 5.5e-6 * columns)
    if data.images is not None:
        return (steps or IMAGE_STEPS) / IMAGE_STEPS * (100 + 0.006 * rows)
    length = (steps or TYPICAL_STEPS) / TYPICAL_STEPS
    return (length * (2 + 0.06 * columns) + 4e-6 * min(rows, 100_000) * columns) * (1.3 if kind.uses_graph else 1)


def of_a_task(data: Split, methods: Iterable[str]) -> float:
    """One trial of each method of a comparison."""
    columns = data.X.shape[1] if data.images is None else data.images[0].size
    plain = 0.2 + 1e-6 * min(len(data.X), 20_000) * columns
    ours = {name: of_training(data, name) for name in MODEL_KINDS}
    costs = ours | {"cgdan": ours["cgdan"] + of_discovery(data), "ceiling": 5 * plain}
    return sum(costs.get(method.partition(":")[0], plain) for method in methods)


def in_words(seconds: float) -> str:
    seconds += _STARTING_SECONDS
    if seconds < 45:
        return "Takes well under a minute."
    if seconds >= 5400:
        return f"Takes roughly {round(seconds / 3600)} hours."
    minutes = round(seconds / 60)
    return f"Takes roughly {minutes} minutes." if minutes > 1 else "Takes roughly a minute."
