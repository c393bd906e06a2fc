"""Is the app as quick as the last release? ``python -m benchmarks.beside_release``

Both servers run at once, each on a project that its own code trained, and one browser visits them in turn.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.clicks import clicks, home_slider
from benchmarks.shift_costs import CHECKOUT, released_code
from tests.browser import chromium
from tests.browser.driver import App, server, visitor

_ROUNDS, _VISITS = 4, 12
_PREPARE = "from benchmarks.classroom import prepared; print(prepared())"


def _python(code: Path, *arguments: str, **variables: str) -> str:
    environment = os.environ | {"PYTHONPATH": str(code)} | variables
    done = subprocess.run([sys.executable, *arguments], cwd=code, env=environment, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode().strip()


def pages(codes: dict[str, Path]) -> None:
    seconds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        page, links = stack.enter_context(visitor(chromium.find(), "", folder)).page, {}
        for name, code in codes.items():
            token = _python(code, "-c", _PREPARE, CAUSALDA_HOME=str(folder / name)).splitlines()[-1]
            with mock.patch.dict(os.environ, PYTHONPATH=str(code)):
                url = stack.enter_context(server(folder / name))[0]
            links[name] = App(page, url, folder / name), f"predict?copy={token}"
        for turn in range(1 + _ROUNDS):
            for name, (app, link) in list(links.items())[:: 1 if turn % 2 else -1]:
                app.open(link)
                found = clicks(app)
                seconds["A click" if turn else "A click, the first time"][name] += found.values()
                for title, own in found.items() if turn else ():
                    seconds[f"  {title}"][name].append(own)
        page.goto("about:blank")
        for turn in range(_VISITS):
            for name, (app, _) in list(links.items())[:: 1 if turn % 2 else -1]:
                seconds["Home's slider"][name].append(home_slider(app))
    for title, times in seconds.items():
        now, then = (np.median(times[name]) for name in codes)
        print(f"{title}: {now:.3f} s at the median, {now / then:.2f} of the release's {then:.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=4, help="of each classroom; 0 leaves them out")
    minutes = parser.parse_args().minutes
    with released_code() as release:
        pages(codes := {"now": CHECKOUT, "release": release})
        for name, code in codes.items() if minutes else ():
            print(f"The classroom, {name}:\n{_python(code, '-m', 'benchmarks.classroom', f'--minutes={minutes}')}")


if __name__ == "__main__":
    main()
