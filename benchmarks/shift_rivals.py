"""Simple ways to adapt, for the suite of real shifts. Each moves or weighs the rows for the reference's learner."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.shift_suite import Method, Result, Shift, learn
from causalda_core.evaluation.comparison.methods import coral
from causalda_core.stats.penalties import penalty


def by_domain(task: Shift, seed: int, scales: bool) -> Result:
    """Centre each domain's columns, and with ``scales`` give them a spread of 1."""
    design = pd.DataFrame(task.design())
    domains = design.groupby(task.domain)
    spreads = domains.transform("std", ddof=0).where(domains.transform("nunique") > 1, 1) if scales else 1
    return learn(task, ((design - domains.transform("mean")) / spreads).round(9).to_numpy(), seed)


def our_coral(task: Shift, seed: int) -> Result:
    design, target = task.design().copy(), task.in_target
    design[~target], design[target] = coral(design[~target], design[target])
    return learn(task, design, seed)


def by_skada(task: Shift, seed: int, adapter: str) -> Result:
    """The sources are pooled. The settings are skada's own, or where those cannot serve, those of `cda.compare`."""
    import skada

    design, target = task.design().copy(), task.in_target
    components = min(max(1, design.shape[1] * 3 // 4), target.sum(), (~target).sum())
    chosen = {
        "coral": lambda: skada.CORALAdapter(),
        "transport": lambda: skada.LinearOTMappingAdapter(reg=0.1),
        "subspace": lambda: skada.SubspaceAlignmentAdapter(int(components), random_state=seed),
        "reweighting": lambda: skada.DiscriminatorReweightAdapter(LogisticRegression(**penalty(100))),
    }[adapter]()
    moved = chosen.fit_transform(design, sample_domain=np.where(target, -2, 1))  # a target has a negative number
    if adapter == "reweighting":
        weights = moved[1]["sample_weight"][~target]
        return learn(task, design, seed, weights / weights.mean())
    return learn(task, np.real(moved), seed)


RIVALS: dict[str, Method] = {
    "centred": partial(by_domain, scales=False),
    "standardised": partial(by_domain, scales=True),
    "coral": our_coral,
    **{f"skada-{name}": partial(by_skada, adapter=name) for name in ("coral", "transport", "subspace", "reweighting")},
}
