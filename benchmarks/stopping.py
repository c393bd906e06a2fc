"""The seconds from Stop until a training job's model can be used, while other programs keep every core busy.

With ``--against FOLDER``, the code in that folder takes turns with this checkout, and the ratio is printed.
Each timing is appended to ``--results``, and a second call does only those that are missing.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES = ("table", "table of a visitor", "images")
_STEPS_BEFORE_THE_STOP = 100


def time_one_stop(case: str, load: int, limit: float) -> float:
    """Runs in a process of its own, with the code to be timed on its path. Gives ``limit`` if it takes longer."""
    from benchmarks.kills import worker_of
    from causalda_core.workspace.jobs import job
    from causalda_core.workspace.runs.run import Run
    from causalda_core.workspace.store import made_domains
    from causalda_core.workspace.store.project import Project

    if case == "images":
        project = made_domains.new_project("mnist", {"rotation": (0, 45)})
    else:
        project = Project.from_demo("hospitals")
    project.update(owner="a visitor" if "visitor" in case else None)
    run = Run(job.launch(job.create(project, "train", "gdan", {"steps": 20_000, "random_state": 0})))
    started = [worker_of(run.job)]
    try:
        while not any(points[-1][0] >= _STEPS_BEFORE_THE_STOP for points in run.job.status().history.values()):
            assert run.job.status().active, run.job.status().error
            time.sleep(0.1)
        spin = f"import time\nend = time.time() + {limit}\nwhile time.time() < end: pass"
        started += [subprocess.Popen([sys.executable, "-c", spin], start_new_session=True) for _ in range(load)]
        start = time.monotonic()
        run.job.stop()
        while not run.finished and time.monotonic() - start < limit:
            time.sleep(0.05)
        return min(time.monotonic() - start, limit)
    finally:
        for process in started:
            if process.pid != started[0].pid or started[0].is_running():
                process.kill()


def timed_in(code: Path, case: str, load: int, limit: float) -> float:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        command = [sys.executable, "-P", __file__, "--one", case, "--load", str(load), "--limit", str(limit)]
        variables = os.environ | {"CAUSALDA_HOME": home, "PYTHONPATH": str(code)}
        return float(subprocess.run(command, cwd=code, env=variables, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="another checkout that has the modules that this one imports")
    parser.add_argument("--results", type=Path, default=Path(tempfile.gettempdir()) / "causalda-stopping.jsonl")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--load", type=int, default=os.cpu_count(), help="busy processes, from the stop on")
    parser.add_argument("--limit", type=float, default=60, help="the most seconds to wait")
    parser.add_argument("--one", choices=CASES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        print(time_one_stop(options.one, options.load, options.limit))
        return

    codes = {"this": Path(__file__).resolve().parents[1]}
    codes |= {"other": options.against.resolve()} if options.against else {}
    options.results.touch()
    known = dict(map(json.loads, options.results.read_text().splitlines()))
    for case in options.cases:
        seconds: dict[str, list[float]] = {name: [] for name in codes}
        for repeat in range(options.repeats):
            for name, code in codes.items():
                key = f"{code}, {case}, load {options.load}, limit {options.limit}, repeat {repeat}"
                if key not in known:
                    known[key] = timed_in(code, case, options.load, options.limit)
                    with options.results.open("a") as file:
                        print(json.dumps([key, known[key]]), file=file)
                seconds[name].append(known[key])
        medians = {name: statistics.median(timings) for name, timings in seconds.items()}
        parts = [f"{name} {medians[name]:.1f} s ({min(s):.1f} to {max(s):.1f})" for name, s in seconds.items()]
        if options.against:
            bound = "at least " if medians["other"] >= options.limit else ""
            parts.append(f"other / this: {bound}{medians['other'] / medians['this']:.1f}")
        print(f"{case}: {', '.join(parts)}", flush=True)


if __name__ == "__main__":
    main()
