"""`compare`: every method on every task with every seed."""

import itertools
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from joblib import effective_n_jobs

from causalda_core import files
from causalda_core.errors import InputError, counted
from causalda_core.evaluation.comparison import runners
from causalda_core.evaluation.comparison.catalogue import STUDIES, USUAL, method_named
from causalda_core.evaluation.comparison.results import Results
from causalda_core.evaluation.comparison.trials import LabelledDomains, Trial, TrialResult
from causalda_core.progress import Progress, Step, Stopped, goes_on
from causalda_core.settings import COMPARED_SEEDS, require_whole


def compare(
    X: Any,
    y: Any,
    domain: Any,
    *,
    methods: Iterable[str] = USUAL,
    tasks: str = "leave-one-out",
    ordered: Any = None,
    seeds: int = COMPARED_SEEDS,
    task: str = "auto",
    folder: files.PathLike | None = None,
    n_jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Score methods with each labelled domain as the target in turn, whose labels then serve only for scoring.

    A *task* is one choice of sources and a target. A *trial* is one method on one task with one seed.

    Args:
        X, y, domain: The rows or images, and each one's label and domain. At least two domains need labels.
        methods: Names such as "cae" and "linear". Our models take settings, as in "cae:n_codes=10". "ablation" and
            "sensitivity" stand for the paper's studies of CAE.
        tasks: "leave-one-out" learns from all other domains together, and "pairs" from each other one in turn.
        ordered: As for `GDAN.fit`. A period is then predicted from earlier ones only.
        seeds: How many seeds to try, counted from 0.
        task: "classification", "regression" or "auto", as for the models.
        folder: Where each finished trial is kept. Trials that are there already are not repeated.
        n_jobs: How many trials run at once. -1 uses every core.
        scheduler: The address of a Dask scheduler, whose workers then run the trials.
        progress: If it returns False, the comparison ends, and the results have the trials that were finished.

    Returns:
        The `Results`, with a table, a rank test and each method's mistakes.

    Example:
        >>> import numpy as np, pandas as pd, causalda_core as cda
        >>> rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 150)
        >>> ill = pd.Series(rng.choice(["no", "yes"], 300), name="ill")
        >>> X = pd.DataFrame({"fever": rng.normal(37 + 2 * (ill == "yes") + 2 * (site == "new"), 0.3)})
        >>> results = cda.compare(X, ill, site, methods=["linear", "coral"], seeds=1)
        >>> results.means["Mean"].idxmax()
        'CORAL'
    """
    require_whole("seeds", seeds, least=1)
    if n_jobs != -1:
        require_whole("n_jobs", n_jobs, least=1)
    data, names = LabelledDomains.of(X, y, domain, task, ordered), _expanded(methods)
    planned = itertools.product(range(seeds), data.tasks(tasks), names)
    trials = [Trial(name, sources, target, seed) for seed, (sources, target), name in planned]
    paths = {}
    if folder is not None:
        files.make_folder(Path(folder))
        paths = {trial: Path(folder, f"{data.key(trial)}.json") for trial in trials}
    finished = {trial: outcome for trial, path in paths.items() if (outcome := _stored(path))}
    left, stopped = [trial for trial in trials if trial not in finished], False

    def wanted() -> bool:
        nonlocal stopped
        step = Step(f"{len(finished)} of {counted(len(trials), 'run')} done", len(finished), len(trials))
        stopped = stopped or not goes_on(progress, step)
        return not stopped

    if left and wanted():
        if scheduler is not None:
            outcomes = runners.on_dask(data, left, scheduler, wanted)
        elif (workers := effective_n_jobs(n_jobs)) > 1:
            outcomes = runners.on_joblib(data, left, workers)
        else:
            outcomes = runners.in_turn(data, left, wanted)
        with suppress(Stopped), closing(outcomes):
            for outcome in outcomes:
                finished[outcome.trial] = outcome
                if paths and outcome.error is None:
                    files.write_document(paths[outcome.trial], "trial", asdict(outcome))
                if not wanted():
                    break
    return Results(data.task, [finished.get(trial, TrialResult(trial)) for trial in trials], data.label_notes)


def _expanded(methods: Iterable[str]) -> list[str]:
    """The methods' names, without repeats, and with each study replaced by its methods."""
    given = [methods] if isinstance(methods, str) else methods
    named = {method_named(name): name for item in given for name in STUDIES.get(item, [item])}
    if not named:
        raise InputError("Choose at least one method to compare.")
    if not all(method.installed for method in named):
        raise InputError("Some of these methods need skada. Install it with: pip install 'causalda[skada]'")
    return list(named.values())


def _stored(path: Path) -> TrialResult | None:
    """A stored trial's result, or None if its file is missing or damaged."""
    with suppress(InputError), files.reading("trial", path):
        return TrialResult.from_dict(files.read_document(path, "trial"))
    return None
