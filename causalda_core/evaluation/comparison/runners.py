"""Where trials run: here, in joblib's processes, or on a Dask cluster. Each runner yields results as they come."""

import warnings
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress

from joblib import Parallel, delayed

from causalda_core.errors import InputError
from causalda_core.evaluation.comparison.trials import LabelledDomains, Trial, TrialResult, run_trial

Outcomes = Generator[TrialResult, None, None]
_DIED = "Its process died, most likely for lack of memory."
_PATIENCE_SECONDS = 20


def in_turn(data: LabelledDomains, trials: list[Trial], wanted: Callable[[], bool]) -> Outcomes:
    """Run the trials in this process. A model stops training once ``wanted`` returns False."""
    for trial in trials:
        yield run_trial(data, trial, lambda step: wanted())


def on_joblib(data: LabelledDomains, trials: list[Trial], n_jobs: int) -> Outcomes:
    """Run the trials in a pool of processes.

    A process that dies takes the pool with it. The trials that were under way are then the suspects, and are tried
    one by one, so that only the one at fault fails.
    """
    left, suspects = list(trials), 0
    while left:
        batch = left[:1] if suspects else list(left)
        parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        try:
            calls = (delayed(run_trial)(data, trial) for trial in batch)
            with warnings.catch_warnings(), closing(parallel(calls)) as done:
                warnings.filterwarnings("ignore", module="joblib")  # of trials that a stop cancels
                for outcome in done:
                    left.remove(outcome.trial)
                    yield outcome
        except BrokenExecutor:
            if suspects:
                yield TrialResult(left.pop(0), error=_DIED)
            suspects = suspects or n_jobs + 1
        suspects = max(suspects - 1, 0)


def on_dask(data: LabelledDomains, trials: list[Trial], address: str, wanted: Callable[[], bool]) -> Outcomes:
    """Run the trials on a Dask cluster. Its scheduler hands a lost worker's trials to another."""
    try:
        import distributed
    except ImportError:
        raise InputError("A cluster needs Dask. Install it with: pip install 'causalda[dask]'") from None
    try:
        distributed.comm.registry.get_backend(distributed.comm.parse_address(address)[0])
        distributed.comm.get_address_host_port(address)
        client = distributed.Client(address, timeout=_PATIENCE_SECONDS / 4, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at '{address}'. Start one with 'dask scheduler', and give the address that "
            "it prints."
        ) from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # Scattered data die with the worker that holds them. The result of a task can be computed again.
        remote_data = client.submit(_identity, data, pure=False)
        futures = {client.submit(run_trial, remote_data, trial, pure=False): trial for trial in trials}
        idle = 0
        while futures and wanted():
            with client.as_current(), suppress(TimeoutError, distributed.client.FuturesCancelledError):
                distributed.wait(list(futures), timeout=1, return_when="FIRST_COMPLETED")
            if client.status != "running" or any(future.cancelled() for future in futures):
                raise InputError(f"The Dask scheduler at '{address}' is gone. Start it again, and run this again.")
            for future in [future for future in futures if future.done()]:
                trial, error = futures.pop(future), future.exception()
                yield TrialResult(trial, error=f"{type(error).__name__}: {error}") if error else future.result()
            idle = 0 if client.nthreads() else idle + 1
            if idle > _PATIENCE_SECONDS:
                raise InputError(
                    f"The cluster has no worker. Start one with 'dask worker {address}', and run this again."
                )


def _identity(data: LabelledDomains) -> LabelledDomains:
    return data
