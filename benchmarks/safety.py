"""Planted truths: no shift, a shift of the label prior, one changed module, and assumptions kept or broken."""

import pandas as pd

import causalda_core as cda
from benchmarks import scenarios
from benchmarks.tasks import SOURCE_ONLY, Row, Task, gather, options, show
from causalda_core.models.domain_model import DomainModel

DRIFTS = [(0, 0), (0, 2.4), (0, 0.4, 0.8, 2.4)]


def both_models(task: Task, seed: int) -> dict[str, DomainModel]:
    models = {"GDAN": cda.GDAN(random_state=seed), "C-GDAN": cda.CGDAN(random_state=seed)}
    return {name: model.fit(*task.fitted_on) for name, model in models.items()}


def unshifted(name: str, seed: int) -> list[Row]:
    task = scenarios.unshifted(name, seed)
    model = cda.GDAN(random_state=seed).fit(*task.fitted_on)
    return task.rows(seed, task.rivals(seed) | {"GDAN": task.score(model.predict(task.X))})


def label_shifted(drifts: tuple[float, ...], seed: int) -> list[Row]:
    task = scenarios.label_shifted(drifts, seed)
    scores = task.rivals(seed)
    for name, model in both_models(task, seed).items():
        scores[name] = task.score(model.predict(task.X))
        scores[f"{name}: error of the prior"] = 100 * abs(model.label_prior_.loc["target", "ill"] - 0.85)
    return task.rows(seed, scores)


def ranked(seed: int) -> list[Row]:
    task, graph, changed = scenarios.one_of_eight(seed)
    model = cda.CGDAN(graph, random_state=seed).fit(*task.fitted_on)
    found = cda.what_changed(model, "source").table
    scores = {"C-GDAN": task.score(model.predict(task.X)), "first": found.index[0] == changed}
    return task.rows(seed, task.rivals(seed) | scores | {"share": found.loc[changed, "shift"]})


def warned(kind: str, sources: int, seed: int, deep: bool) -> list[Row]:
    task = scenarios.with_assumptions(kind, sources, seed)
    model = cda.GDAN(random_state=seed).fit(*task.fitted_on)
    (trust,) = cda.check_trust(model, *task.fitted_on, seeds=2 * deep, leave_out=deep).values()
    return task.rows(seed, task.rivals(seed) | {"GDAN": task.score(model.predict(task.X)), "warned": trust.warns})


def warnings(seeds: range, counts: tuple[int, ...], deep: bool) -> None:
    """The seeds take turns with these counts of sources."""
    kinds = [*scenarios.KEPT, *scenarios.BROKEN, *scenarios.INVISIBLE * (not deep)]
    results = gather(warned, ((kind, counts[seed % len(counts)], seed, deep) for kind in kinds for seed in seeds))
    warns = results[results.method == "warned"].groupby("task", sort=False).score.agg(["sum", "count"]).astype(int)
    show(results[results.method != "warned"])
    print(f"\nWarnings of the {'deeper' if deep else 'quick'} checks:\n{warns.to_string()}")
    false, runs = warns.loc[list(scenarios.KEPT)].sum()
    print(f"False alarms: {false} of {runs} (goal: at most 20%).")


def main() -> None:
    given = options(__doc__, ["unshifted", "prior", "ranking", "warning", "deeper"])
    seeds = range(given.seeds)
    if "unshifted" in given.parts:
        results = gather(unshifted, ((name, seed) for name in scenarios.UNSHIFTED for seed in seeds))
        for higher, part in results.groupby("higher"):
            means = show(part, 1 if higher else 2)
            best = means.loc[SOURCE_ONLY].max() if higher else means.loc[SOURCE_ONLY].min()
            print("\nGDAN less the best source-only model:", (means.loc["GDAN"] - best).round(2).to_dict())
    if "prior" in given.parts:
        results = gather(label_shifted, ((drifts, seed) for drifts in DRIFTS for seed in seeds))
        show(results)
        errors = results[results.method.str.endswith("prior")].groupby("task").score.max()
        print("\nThe largest error of the prior, in points (goal: 5):", errors.round(1).to_dict())
    if "ranking" in given.parts:
        results = gather(ranked, ((seed,) for seed in range(4 * given.seeds)))
        runs: pd.DataFrame = results.pivot_table("score", "seed", "method")
        show(results[~results.method.isin(["first", "share"])].assign(task="accuracy"))
        print(f"\nFirst in {runs['first'].sum():.0f} of {len(runs)} (goal: 90%); mean share {runs.share.mean():.0%}.")
    if "warning" in given.parts:
        warnings(seeds, (1, 3), deep=False)
    if "deeper" in given.parts:
        warnings(seeds, (2,), deep=True)


if __name__ == "__main__":
    main()
