"""Time and memory for reading large CSV files, clean and untidy, against pandas, and how soon too much is refused."""

import gzip
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from causalda_core.errors import InputError
from causalda_core.io.tables.reading import read_table

ROWS = 1_000_000


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    outcome: str
    """The table's shape, or the message that refused the file."""

    def against(self, pandas: "Cost") -> str:
        cpu = self.cpu_seconds / pandas.cpu_seconds
        return f"{self.seconds / pandas.seconds:.2f} of pandas' time, {cpu:.2f} of its CPU, {self.megabytes:.0f} MB"


def table(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(50, 20, (rows, 10)).round(4)).add_prefix("number")
    frame["gappy"] = frame["number0"].mask(rng.random(rows) < 0.1)
    words = {"site": rng.choice(["north", "south", "west"], rows), "ill": rng.choice(["yes", "no"], rows)}
    return frame.assign(age=rng.integers(90, size=rows), visits=rng.poisson(3, rows), **words)


def _timed(path: Path, ours: bool) -> Cost:
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start, cpu_start = time.perf_counter(), time.process_time()
    try:
        outcome = str((read_table(path).frame if ours else pd.read_csv(path)).shape)
    except InputError as error:
        outcome = str(error).replace(f"{path.parent}/", "")
    megabytes = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 2**10
    return Cost(time.perf_counter() - start, time.process_time() - cpu_start, megabytes, outcome)


def measured(path: Path, ours: bool = True, tries: int = 3) -> Cost:
    """The quickest of several readings, each in a fresh process under a memory cap of 2 GB."""
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        return min(pool.map(_timed, [path] * tries, [ours] * tries))


def untidy_files(small: bytes, large: bytes) -> Iterator[tuple[str, bytes]]:
    """The large table as files that are not clean rectangles, but still take the fast path."""
    yield "a title and a footer", b"A title\n" + large + b"Source: a footer\n"
    yield "blank lines among the rows", large.replace(b"yes\n", b"yes\n\n")
    yield "ten files joined, each with its header", small * 10
    yield "runs of spaces between cells", large.replace(b",,", b",NA,").replace(b",", b"  ")
    for encoding in ("utf-8", "cp1252"):
        yield f"one late letter in {encoding}", large + ("1.5," * 11 + "30,2,Logroño,no\n").encode(encoding)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        small, large, untidy = (Path(name, f"{stem}.csv") for stem in ("small", "large", "untidy"))
        table(ROWS // 10).to_csv(small, index=False)
        table(ROWS).to_csv(large, index=False)
        clean, pandas, tenth = measured(large), measured(large, ours=False), measured(small)
        megabytes = large.stat().st_size / 1e6
        print(f"{megabytes:.0f} MB {clean.outcome}: {clean.seconds:.2f}s, {clean.against(pandas)} (goal 2 of the time)")
        time_growth, memory_growth = clean.seconds / tenth.seconds, clean.megabytes / tenth.megabytes
        print(f"Ten times the rows: {time_growth:.1f} × the time, {memory_growth:.1f} × the memory (goal 12)")
        for title, content in untidy_files(small.read_bytes(), large.read_bytes()):
            untidy.write_bytes(content)
            print(f"With {title}: {measured(untidy, tries=2).against(pandas)}")
        untidy.write_bytes(small.read_bytes().replace(b"north", b'"far\nnorth"'))
        slow = measured(untidy, tries=1)
        print(f"The slow path, on a tenth of the rows: {slow.seconds:.1f} s, {slow.megabytes:.0f} MB")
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
            refusal = measured(Path(name, file), tries=1)
            print(f"{refusal.seconds:.1f} s: {refusal.outcome}")


if __name__ == "__main__":
    main()
