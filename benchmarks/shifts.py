"""Does adapting help on real tables? Our models and simple rivals on a suite of shifts, against one reference.

`shift_suite.py` defines the ratio, the score and harm. Each result is stored as soon as it is there, and a later run
goes on from the stored ones. So after a change to a model, run its part with --fresh.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import causalda_core as cda
from benchmarks.arrows import orders
from benchmarks.shift_costs import show_sizes, show_times
from benchmarks.shift_rivals import RIVALS
from benchmarks.shift_suite import RESULTS, Method, Result, Shift, Store, Suite, load, score
from benchmarks.tasks import DATA, data_folder

SHARE_OFF, SPREADS_OFF = 0.1, 0.25
"""How wrong a rough figure is: in class share, or in standard deviations of the sources' label."""
_ADAPTERS: dict[str, Any] = {"gdan": cda.GDAN, "cgdan": cda.CGDAN}


def untold(task: Shift, seed: int, kind: str) -> Result:
    """A default fit. C-GDAN discovers its graph in it, so that counts towards its time."""
    model, start = _ADAPTERS[kind](task=task.kind, random_state=seed), time.process_time()
    model.fit(task.X, task.y, task.domain)
    seconds = time.process_time() - start
    trust = cda.check_trust(model, task.X, task.y, task.domain, seeds=0, leave_out=False)[task.target]
    return {
        "losses": losses_of(model, task),
        "source-only losses": losses_of(model, task, adapted=False),
        "seconds": seconds,
        "reliance": float(model.reliance_[task.target]),
        "verdict": str(trust.verdict),
    }


def knowing_the_order(task: Shift, seed: int, folder: Path) -> Result:
    """C-GDAN on a graph that was discovered with the set's rows of ``order.csv`` as knowledge."""
    order = next(pairs for name, _, pairs in orders(folder) if name == task.set)
    knowledge = cda.Knowledge(forbidden=[(later, earlier) for earlier, later in order])
    graph = cda.discover(task.X, task.y, task.domain, knowledge=knowledge, task=task.kind, random_state=seed)
    model = cda.CGDAN(graph, task=task.kind, random_state=seed).fit(task.X, task.y, task.domain)
    return {"losses": losses_of(model, task)}


def told(task: Shift, seed: int, kind: str, rough: bool) -> Result:
    """A fit that is told the target's class shares or mean label. Even seeds err one way, and odd seeds the other."""
    prior = stated_prior(task, (-1) ** seed if rough else 0)
    model = _ADAPTERS[kind](task=task.kind, random_state=seed)
    return {"losses": losses_of(model.fit(task.X, task.y, task.domain, target_prior={task.target: prior}), task)}


def stated_prior(task: Shift, direction: int) -> dict[Any, float] | float:
    """The target's true shares or mean if ``direction`` is 0, and with 1 or -1 a figure that is off.

    Every second class gives in proportion to its share, at most all that it has, and the others gain equally.
    """
    if not task.classifies:
        return float(task.truth.mean() + direction * SPREADS_OFF * task.y.std())
    counts = task.truth.value_counts().reindex(sorted(task.y.dropna().unique()), fill_value=0)
    shares = counts / counts.sum()
    if direction:
        gives = np.arange(len(shares)) % 2 == (direction < 0)
        owned = shares[gives].sum()
        moved = min(SHARE_OFF, owned)
        shares[gives] *= 1 - moved / (owned or 1)
        shares[~gives] += moved / (~gives).sum()
    return shares.to_dict()


def cae(task: Shift, seed: int) -> Result:
    """Fitted on the sources' rows alone."""
    known = ~task.in_target
    model = cda.CAE(task=task.kind, random_state=seed).fit(task.X[known], task.y[known], task.domain[known])
    return {"losses": losses_of(model, task)}


def losses_of(model: Any, task: Shift, adapted: bool = True) -> list[float]:
    X, domain = task.X[task.in_target], task.domain[task.in_target]
    return task.losses(model.answer(X, domain, adapted=adapted, unreadable="guess").predictions)


def _told_methods(kind: str) -> dict[str, Method]:
    return {f"{kind}-told{'-roughly' * rough}": partial(told, kind=kind, rough=rough) for rough in (False, True)}


PARTS: dict[str, dict[str, Method]] = {
    "rivals": RIVALS,
    **{kind: {kind: partial(untold, kind=kind)} for kind in _ADAPTERS},
    "cae": {"cae": cae},
    "told": _told_methods("gdan"),
    "told-cgdan": _told_methods("cgdan"),
}
"""The parts that are scored, each with its methods by the names under which they are stored."""


def show_tasks(scored: dict[str, pd.DataFrame]) -> None:
    print("\n| Ratio (* harmed) |", " | ".join(scored), "|\n" + "|---" * (1 + len(scored)) + "|")
    for task in next(iter(scored.values())).index:
        cells = (f"{own.ratio[task]:.2f}" + "*" * int(own.harmed[task]) for own in scored.values())
        print(f"| {task} |", " | ".join(cells), "|")


def show_scores(scored: dict[str, pd.DataFrame]) -> None:
    print("\n| | Score | Harmed | Harmed, by seed | Worst ratio | One source | Several |\n" + "|---" * 7 + "|")
    for name, tasks in scored.items():
        by_seed = ", ".join(map(str, np.sum(tasks["harms"].tolist(), axis=0)))
        parts = (
            f"{score(part):.2f}; {part.harmed.sum()} of {len(part)} harmed" if len(part) else "–"
            for part in (tasks[tasks.sources == 1], tasks[tasks.sources > 1])
        )
        figures = f"{score(tasks):.3f} | {tasks.harmed.sum()} | {by_seed} | {tasks.ratio.max():.2f}"
        print(f"| {name} | {figures} |", " | ".join(parts), "|")


def show_verdicts(name: str, tasks: pd.DataFrame, results: list[list[Result]]) -> None:
    """A verdict belongs to one fit, so each seed's verdicts are set beside that seed's ratios and harms."""
    fits = tasks[["set", "ratios", "harms"]].explode(["ratios", "harms"]).infer_objects()
    fits = fits.rename(columns={"ratios": "ratio"}).assign(
        seed=np.tile(range(len(results[0])), len(results)),
        **{field: [one[field] for seeds in results for one in seeds] for field in ("verdict", "reliance")},
    )
    print(f"\n| {name}'s verdict | Tasks, by seed | Harmed, by seed | Score | Mean reliance |\n" + "|---" * 5 + "|")
    for verdict, own in fits.groupby("verdict"):
        counts = own.groupby("seed")["harms"].agg(["size", "sum"]).reindex(fits.seed.unique(), fill_value=0)
        given, harmed = (", ".join(map(str, counts[column])) for column in counts)
        print(f"| {verdict} | {given} | {harmed} | {score(own):.2f} | {own.reliance.mean():.2f} |")


def show_methods(suite: Suite, methods: dict[str, Method]) -> None:
    results = {name: suite.run(name, method) for name, method in methods.items()}
    scored = {name: suite.scored(own) for name, own in results.items()}
    ours = [name for name in _ADAPTERS if name in results]
    scored |= {f"{name}, not adapted": suite.scored(results[name], "source-only losses") for name in ours}
    show_tasks(scored)
    show_scores(scored)
    for name in ours:
        show_verdicts(name, scored[name], results[name])
    seconds = pd.DataFrame({name: [np.mean([one["seconds"] for one in t]) for t in results[name]] for name in ours})
    for name in ours:
        print(f"\n{name}: {seconds[name].sum():.0f} CPU seconds for one fit of every task.")
    if len(ours) == 2:
        slower = seconds["cgdan"] / seconds["gdan"]
        print(f"\ncgdan takes at most {slower.max():.1f} times as long as gdan ({suite.tasks[slower.idxmax()].name}).")


def _options() -> argparse.Namespace:
    parser, parts = argparse.ArgumentParser(description=__doc__), [*PARTS, "order", "time", "size"]
    parser.add_argument("parts", nargs="*", help=f"by default all of: {', '.join(parts)}")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the data sets")
    parser.add_argument("--suite", default="shifts", help="the folder with tasks.csv: its name in --data, or its path")
    parser.add_argument("--only", nargs="+", metavar="TEXT", help="only the tasks whose names hold one of these")
    parser.add_argument("--seeds", type=int, default=3, help="the part 'time' always takes one")
    parser.add_argument("--jobs", type=int, default=2, help="how many processes run at once")
    parser.add_argument("--results", type=Path, default=RESULTS, help="the folder of the stored results")
    parser.add_argument("--fresh", action="store_true", help="first drop all stored results of the chosen parts")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(parts):
        parser.error(f"there is no part {', '.join(sorted(unknown))}; choose from {', '.join(parts)}")
    if min(given.seeds, given.jobs) < 1:
        parser.error("--seeds and --jobs must be at least 1")
    given.parts = given.parts or parts
    return given


def _folder(given: argparse.Namespace) -> Path:
    return Path(given.suite) if Path(given.suite, "tasks.csv").exists() else data_folder(given.data, given.suite)


def _tasks(given: argparse.Namespace) -> list[Shift]:
    tasks = [task for task in load(_folder(given)) if any(text in task.name for text in given.only or [""])]
    if not tasks:
        raise SystemExit("No task has such a name. A name looks like 'cars: america → japan'.")
    return tasks


def main() -> None:
    given = _options()
    store = Store(given.results)
    methods = {name: method for part in given.parts for name, method in PARTS.get(part, {}).items()}
    if given.fresh:
        for name in [*methods, *{"time", "order"} & set(given.parts)]:
            store.drop(name)
    if methods:
        show_methods(Suite(_tasks(given), given.seeds, store, given.jobs), methods)
    if "order" in given.parts and (_folder(given) / "order.csv").exists():
        sets = {name for name, _, _ in orders(_folder(given))}
        ordered = Suite([task for task in _tasks(given) if task.set in sets], given.seeds, store, given.jobs)
        show_methods(ordered, PARTS["gdan"] | {"order": partial(knowing_the_order, folder=_folder(given))})
    if "time" in given.parts:
        show_times(Suite(_tasks(given), 1, store, given.jobs))
    if "size" in given.parts:
        show_sizes()


if __name__ == "__main__":
    main()
