"""A column whose link to the label differs between two sources, and reverses in the target."""

import numpy as np

import causalda_core as cda
from benchmarks.simulators import spurious_study
from benchmarks.tasks import Row, Task, gather, options, show
from causalda_core.data.roles import Roles
from causalda_core.evaluation.comparison.catalogue import METHODS
from causalda_core.evaluation.comparison.methods import Case, answer

LINKS = {"mild": (1.0, 0.3, -0.6), "strong": (2.0, 1.0, -1.5)}
RIVALS = ("linear", "kernel", "trees", "mrmr", "blanket", "coral")


def run(strength: str, seed: int) -> list[Row]:
    frame = spurious_study(dict(zip("abc", LINKS[strength], strict=True)), 500, np.random.default_rng(seed))
    task = Task.of("spurious", strength, frame, Roles("label", "domain", ("c",)))
    (X, y, domain), sources = task.fitted_on, ~task.in_target
    case = Case(X[sources], y[sources], domain[sources].to_numpy(), task.X, "classification", seed)
    scores = {METHODS[name].title: task.score(answer(METHODS[name], case)[0]) for name in RIVALS}
    cae = cda.CAE(random_state=seed).fit(X, y, domain)
    mended = cda.CAE(random_state=seed).fit(X.drop(columns=cae.unstable_columns_), y)
    cgdan = cda.CGDAN(random_state=seed).fit(X, y, domain)
    scores |= {
        "CAE": task.score(cae.predict(task.X)),
        "CAE, without the columns that it calls unstable": task.score(mended.predict(task.X)),
        "Fits in which that is just the spurious one, %": 100 * (cae.unstable_columns_ == ["spurious"]),
        "C-GDAN": task.score(cgdan.predict(task.X)),
        "Fits in which it warns, %": 100 * cda.check_trust(cgdan, X, y, domain, seeds=0, leave_out=False)["c"].warns,
    }
    return task.rows(seed, scores)


if __name__ == "__main__":
    given = options(__doc__, LINKS, seeds=3)
    show(gather(run, [(strength, seed) for strength in given.parts for seed in range(given.seeds)]))
