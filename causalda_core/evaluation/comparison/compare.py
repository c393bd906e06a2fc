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
    seeds: int = COMPARED_SEEDS,
    task: str = "auto",
    folder: files.PathLike | None = None,
    n_jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Score methods with each labelled domain as the target in turn, whose labels then serve only for scoring.

    Args:
        methods: Names such as "cae" and "linear". Ours take settings, as in "cae:n_codes=10". "ablation" and
            "sensitivity" stand for the paper's studies of CAE.
        tasks: "leave-one-out" learns from all other domains, and "pairs" from each other one.
        seeds: How many, counted from 0.
        folder: Where each finished run is kept. Runs that are there already are not repeated, unless they failed.
        n_jobs: How many runs at once. -1 uses every core.
        scheduler: The address of a Dask scheduler, whose workers then do the runs.
        progress: If it returns False, the sweep ends, and the results have the runs that were finished.
    """
    require_whole("seeds", seeds, least=1)
    if n_jobs != -1:
        require_whole("n_jobs", n_jobs, least=1)
    study, names = LabelledDomains.of(X, y, domain, task), _expanded(methods)
    planned = itertools.product(range(seeds), study.tasks(tasks), names)
    trials = [Trial(name, sources, target, seed) for seed, (sources, target), name in planned]
    paths = {trial: Path(folder, f"{study.key(trial)}.json") for trial in trials} if folder is not None else {}
    if folder is not None:
        files.make_folder(Path(folder))
    found = {trial: outcome for trial, path in paths.items() if (outcome := _stored(path))}
    left, stopped = [trial for trial in trials if trial not in found], False

    def wanted() -> bool:
        nonlocal stopped
        step = Step(f"{len(found)} of {counted(len(trials), 'run')} done", len(found), len(trials))
        stopped = stopped or not goes_on(progress, step)
        return not stopped

    if left and wanted():
        if scheduler is not None:
            outcomes = runners.on_dask(study, left, scheduler, wanted)
        elif (workers := effective_n_jobs(n_jobs)) > 1:
            outcomes = runners.on_joblib(study, left, workers)
        else:
            outcomes = runners.in_turn(study, left, wanted)
        with suppress(Stopped), closing(outcomes):
            for outcome in outcomes:
                found[outcome.trial] = outcome
                if paths and outcome.error is None:
                    files.write_document(paths[outcome.trial], "trial", asdict(outcome))
                if not wanted():
                    break
    return Results(study.task, [found.get(trial, TrialResult(trial)) for trial in trials], study.label_notes)


def _expanded(methods: Iterable[str]) -> list[str]:
    given = [methods] if isinstance(methods, str) else methods
    named = {method_named(name): name for item in given for name in STUDIES.get(item, [item])}
    if not named:
        raise InputError("Choose at least one method to compare.")
    if not all(method.installed for method in named):
        raise InputError("Some of these methods need skada. Install it with: pip install 'causalda[skada]'")
    return list(named.values())


def _stored(path: Path) -> TrialResult | None:
    """A damaged run is simply made again."""
    with suppress(InputError), files.reading("trial", path):
        return TrialResult.from_dict(files.read_document(path, "trial"))
    return None
