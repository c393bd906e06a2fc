"""Reading a clean CSV against pandas, the cost of ten times the rows, and how soon too much is refused."""

import gzip
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from causalda_core.errors import InputError
from causalda_core.io.tables.reading import read_table

ROWS = 1_000_000


def table(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(50, 20, (rows, 10)).round(4)).add_prefix("number")
    frame["gappy"] = frame["number0"].mask(rng.random(rows) < 0.1)
    words = {"site": rng.choice(["north", "south", "west"], rows), "ill": rng.choice(["yes", "no"], rows)}
    return frame.assign(age=rng.integers(90, size=rows), visits=rng.poisson(3, rows), **words)


def _timed(path: Path, ours: bool) -> tuple[float, float, str]:
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    try:
        said = str((read_table(path).frame if ours else pd.read_csv(path)).shape)
    except InputError as error:
        said = str(error).replace(f"{path.parent}/", "")
    return time.perf_counter() - start, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 2**10, said


def measured(path: Path, ours: bool = True, tries: int = 3) -> tuple[float, float, str]:
    """The least seconds, with the added megabytes and the outcome, in fresh processes under a cap of 2 GB."""
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        return min(pool.map(_timed, [path] * tries, [ours] * tries))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        small, large, titled = (Path(name, f"{stem}.csv") for stem in ("small", "large", "titled"))
        table(ROWS // 10).to_csv(small, index=False)
        table(ROWS).to_csv(large, index=False)
        (seconds, memory, shape), plain, tenth = measured(large), measured(large, ours=False), measured(small)
        print(
            f"{large.stat().st_size / 1e6:.0f} MB {shape}: {seconds:.2f}s, {seconds / plain[0]:.2f} of pandas (goal 2)"
        )
        print(
            f"Ten times the rows: {seconds / tenth[0]:.1f} × the time, {memory / tenth[1]:.1f} × the memory (goal 12)"
        )
        titled.write_bytes(b"A title\n" + large.read_bytes() + b"Source: a footer\n")
        print(f"With a title and a footer: {measured(titled, tries=2)[0] / plain[0]:.1f} of pandas")
        titled.write_bytes(large.read_bytes().replace(b"yes\n", b"yes\n\n"))
        print(f"With blank lines among the rows: {measured(titled, tries=2)[0] / plain[0]:.1f} of pandas")
        titled.write_bytes(small.read_bytes() * 10)
        print(f"With ten files joined, each with its header: {measured(titled, tries=2)[0] / plain[0]:.1f} of pandas")
        titled.write_bytes(large.read_bytes().replace(b",,", b",NA,").replace(b",", b"  "))
        print(f"With runs of spaces between cells: {measured(titled, tries=2)[0] / plain[0]:.1f} of pandas")
        for encoding in ("utf-8", "cp1252"):
            titled.write_bytes(large.read_bytes() + ("1.5," * 11 + "30,2,Logroño,no\n").encode(encoding))
            print(f"With one late letter in {encoding}: {measured(titled, tries=2)[0] / plain[0]:.1f} of pandas")
        excessive = {
            "rows.csv": b"a,b\n" + b"1,2\n" * 6_000_000,
            "columns.csv": (b"1," * 200_000 + b"1\n") * 3,
            "cells.csv": b",".join(b"c%d" % n for n in range(1000)) + b"\n" + (b"1," * 999 + b"1\n") * 110_000,
            "bomb.csv.gz": gzip.compress(b"0" * 10**8) * 30,
            "bytes.csv": b"",
        }
        for file, content in excessive.items():
            with Path(name, file).open("wb") as stream:
                stream.write(content)
                stream.truncate(len(content) or 3 * 10**9)
            seconds, _, said = measured(Path(name, file), tries=1)
            print(f"{seconds:.1f} s: {said}")


if __name__ == "__main__":
    main()
