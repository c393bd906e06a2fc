"""What a fit costs: its CPU time beside an earlier release's, and the size of its file."""

import io
import json
import os
import pickle
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import causalda_core as cda
from benchmarks.shift_suite import Result, Shift, Suite

RELEASE = "bbefe62"
CHECKOUT = Path(__file__).resolve().parents[1]
_DOMAINS, _ROWS = 50, 60
_TIMED_FITS = """
import json, pickle, sys, time
from pathlib import Path
import numpy as np
import causalda_core as cda

assert Path(cda.__file__).resolve().is_relative_to(Path.cwd()), f"{cda.__file__} is not the code to be timed"
X, y, domain, kind, seed = pickle.load(sys.stdin.buffer)
rows, seconds = np.random.default_rng(0).normal(size=(80, 3)), {}
for model in (cda.GDAN, cda.CGDAN):
    # A first, tiny fit pays for the imports.
    model(steps=5).fit(rows[:, 1:], np.r_[rows[:40].sum(1), [np.nan] * 40], np.arange(80) // 40)
    start = time.process_time()
    model(task=kind, random_state=seed).fit(X, y, domain)
    seconds[model.__name__] = time.process_time() - start
print(json.dumps(seconds))
"""
"""Run in a process of its own, whose working folder holds the code to be timed."""


def timed(task: Shift, seed: int, release: Path) -> Result:
    """Each model's CPU seconds with the present code and straight afterwards with the release, on one thread."""
    given = pickle.dumps((task.X, task.y, task.domain, task.kind, seed))
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    result = {}
    for name, code in {"now": CHECKOUT, "release": release}.items():
        command = [sys.executable, "-c", _TIMED_FITS]
        done = subprocess.run(command, input=given, cwd=code, env=environment, stdout=subprocess.PIPE, check=True)
        result[name] = json.loads(done.stdout.splitlines()[-1])
    return result


@contextmanager
def released_code() -> Iterator[Path]:
    archive = subprocess.run(["git", "archive", RELEASE], cwd=CHECKOUT, stdout=subprocess.PIPE, check=True).stdout
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        yield Path(folder)


def show_times(suite: Suite) -> None:
    with released_code() as release:
        results = suite.run("time", partial(timed, release=release))
    now, then = (pd.DataFrame([one[code] for seeds in results for one in seeds]) for code in ("now", "release"))
    print(f"\n| CPU seconds of all fits | Now | {RELEASE} | Ratio |\n|---|---|---|---|")
    for name, models in {"GDAN": ["GDAN"], "C-GDAN": ["CGDAN"], "Both": ["GDAN", "CGDAN"]}.items():
        own, other = (seconds[models].to_numpy().sum() for seconds in (now, then))
        print(f"| {name} | {own:.0f} | {other:.0f} | {own / other:.2f} |")
    own, other = ((seconds["CGDAN"] / seconds["GDAN"]).max() for seconds in (now, then))
    print(f"\nOn one task, C-GDAN takes at most {own:.1f} times as long as GDAN. In {RELEASE}: {other:.1f} times.")


def file_size(targets: int, steps: int | None = None) -> float:
    """The megabytes of a GDAN for 50 domains, each with 60 rows and its own offsets in 5 columns."""
    rng, domain = np.random.default_rng(0), np.repeat(np.arange(_DOMAINS), _ROWS)
    label = rng.integers(2, size=len(domain))
    X = np.outer(label, rng.normal(size=5)) + rng.normal(size=(_DOMAINS, 5))[domain] + rng.normal(size=(len(label), 5))
    y = pd.Series(np.where(label, "yes", "no"), name="label").mask(domain < targets)
    model = cda.GDAN(steps=steps, random_state=0).fit(pd.DataFrame(X).add_prefix("x"), y, domain)
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder) / "model.cda")
        return path.stat().st_size / 1e6


def show_sizes() -> None:
    one, most = file_size(1), file_size(_DOMAINS - 1)
    print(f"\nThe file of {_DOMAINS} domains: {one:.1f} MB with one target, and {most:.1f} MB with {_DOMAINS - 1}.")
