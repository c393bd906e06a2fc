"""What each stage adds: GDAN with one taken away at a time, on the real shifts and on WiFi's three periods.

The results on the real shifts are stored as `benchmarks.shifts` stores its own, so a run can resume.
"""

from functools import partial

import causalda_core as cda
from benchmarks import wifi
from benchmarks.shift_suite import Result, Shift, Suite, load
from benchmarks.shifts import losses_of, show_scores, untold
from benchmarks.tasks import Row, Task, data_folder, gather, options, show
from causalda_core.models.recipe import Recipe

VARIANTS = {
    "Without weighing: generated rows alone": Recipe(weighs_readings=False),
    "Without the estimate of the prior": Recipe(estimates_prior=False),
    "Without leaving sources out": Recipe(leaves_sources_out=False),
    "Without generated rows": Recipe(joins_generated_rows=False),
    "Without EM": Recipe(em_rounds=0),
}


def on_a_shift(task: Shift, seed: int, recipe: Recipe) -> Result:
    model = cda.GDAN(preset=recipe, task=task.kind, random_state=seed)
    return {"losses": losses_of(model.fit(task.X, task.y, task.domain), task)}


def on_wifi(task: Task, seed: int, name: str, recipe: Recipe) -> list[Row]:
    model = cda.GDAN(preset=recipe, random_state=seed).fit(*task.fitted_on)
    return task.rows(seed, {name: task.score(model.predict(task.X))})


def main() -> None:
    given = options(__doc__, ["shifts", "wifi"], seeds=1)
    if "shifts" in given.parts:
        suite = Suite(load(data_folder(given.data, "shifts")), given.seeds, jobs=2)
        whole = suite.run("gdan", partial(untold, kind="gdan"))
        scored = {"GDAN": suite.scored(whole), "Without adapting": suite.scored(whole, "source-only losses")}
        for name, recipe in VARIANTS.items():
            stored_as = "gdan-" + "-".join(name.lower().replace(":", "").split())
            scored[name] = suite.scored(suite.run(stored_as, partial(on_a_shift, recipe=recipe)))
        show_scores(scored)
    if "wifi" in given.parts:
        tasks, recipes = [wifi.load(given.data, name) for name in wifi.PERIODS], {"GDAN": Recipe()} | VARIANTS
        calls = ((task, seed, *named) for named in recipes.items() for task in tasks for seed in range(given.seeds))
        show(gather(on_wifi, calls))


if __name__ == "__main__":
    main()
