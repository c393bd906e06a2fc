"""The GDAN paper's six WiFi localisation tasks, with default settings.

Each model is fitted on all labelled source rows and all unlabelled target rows. The score is the share of
target rows placed within 3 m (periods) or 6 m (hallways). Target labels are used for that score alone.
Each task's graph is discovered once, and serves every seed.
"""

import time
from pathlib import Path

import pandas as pd

import causalda_core as cda
from benchmarks.tasks import SOURCE_ONLY, Row, Task, data_folder, gather, options, show
from causalda_core.data.roles import Roles

# File, domain column, source, target, tolerance in metres.
TASKS = {
    "t1→t2": ("t1_t2.csv", "period", "t1", "t2", 3),
    "t1→t3": ("t1_t3.csv", "period", "t1", "t3", 3),
    "t2→t3": ("t2_t3.csv", "period", "t2", "t3", 3),
    "hall 1": ("hallway1.csv", "device", "A", "B", 6),
    "hall 2": ("hallway2.csv", "device", "A", "B", 6),
    "hall 3": ("hallway3.csv", "device", "A", "B", 6),
}
PERIODS = list(TASKS)[:3]
BEST_PUBLISHED = pd.Series([91.7, 95.0, 89.0, 87.0, 87.7, 82.0], list(TASKS))


def load(data: Path, name: str, swapped: bool = False) -> Task:
    file, domain, source, target, metres = TASKS[name]
    frame = cda.read_table(data_folder(data, "wifi") / file).frame
    return Task.of("wifi", name, frame, Roles("position", domain, (source if swapped else target,)), metres)


def discovered(task: Task) -> list[Row]:
    return [{"task": task.name, "graph": cda.discover(*task.fitted_on, random_state=0)}]


def run(task: Task, seed: int, preset: str, graph: cda.CausalGraph | None) -> list[Row]:
    """GDAN if there is no graph."""
    name = ("C-GDAN" if graph else "GDAN") + ', `preset="paper"`' * (preset == "paper")
    scores = task.rivals(seed) if name == "GDAN" else {}
    model = cda.CGDAN(graph, preset=preset, random_state=seed) if graph else cda.GDAN(preset=preset, random_state=seed)
    start = time.process_time()
    model.fit(*task.fitted_on)
    scores |= {name: task.score(model.predict(task.X)), "CPU seconds for a fit": time.process_time() - start}
    return task.rows(seed, scores | ({"Columns in the blanket": len(graph.markov_blanket())} if graph else {}))


def main() -> None:
    given = options(__doc__, ["gdan", "swapped", "cgdan", "cgdan-halls", "paper", "paper-cgdan"])
    tasks, seeds = [load(given.data, name) for name in TASKS], range(given.seeds)
    if "gdan" in given.parts:
        means = show(gather(run, ((task, seed, "default", None) for task in tasks for seed in seeds)))
        reached = (means.loc["GDAN", list(TASKS)] >= BEST_PUBLISHED).sum()
        print(f"\nGDAN reaches the best published figure on {reached} of 6 tasks (goal: all, and a mean of 92).")
    if "swapped" in given.parts:
        swapped = [load(given.data, name, swapped=True) for name in TASKS]
        means = show(gather(run, ((task, seed, "default", None) for task in swapped for seed in seeds)))
        wins = (means.loc["GDAN"] > means.loc[SOURCE_ONLY].max())[list(TASKS)].sum()
        print(f"\nWith source and target swapped, GDAN beats every source-only model on {wins} of 6 (goal: all).")
    if "paper" in given.parts:
        show(gather(run, ((task, seed, "paper", None) for task in tasks for seed in seeds)))
    # As in the paper, its own C-GDAN runs on the periods only.
    causal = {
        "cgdan": (tasks[:3], "default"),
        "cgdan-halls": (tasks[3:], "default"),
        "paper-cgdan": (tasks[:3], "paper"),
    }
    for chosen, preset in (causal[part] for part in given.parts if part in causal):
        graphs = gather(discovered, ((task,) for task in chosen))["graph"]
        show(
            gather(
                run, ((task, seed, preset, graph) for task, graph in zip(chosen, graphs, strict=True) for seed in seeds)
            )
        )


if __name__ == "__main__":
    main()
