"""Targets whose labels hold a truth that no column shows."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

import causalda_core as cda

QUICK = {"steps": 60, "preset": "quick", "random_state": 0}


@dataclass(frozen=True, eq=False)
class Study:
    frame: pd.DataFrame

    @property
    def X(self):
        return self.frame[["a", "b"]]

    @property
    def new(self):
        return self.frame.site == "new"

    @property
    def X_new(self):
        return self.X[self.new]

    @property
    def truth(self):
        return self.frame.outcome[self.new]

    @cached_property
    def model(self):
        return cda.GDAN(**QUICK).fit(self.X, self.frame.outcome.mask(self.new), self.frame.site)

    def y(self, rows):
        return self.truth.where(np.isin(np.arange(len(self.truth)), rows))

    @cached_property
    def twenty(self):
        return self.y(self.model.suggest_labels(self.X_new, n=20, domain="new"))

    @cached_property
    def adapted(self):
        return self.model.adapt(self.X_new, self.twenty, domain="new")


@cache
def doses():
    """The outcome is higher by 4 in the target, with noise of 0.5, and the columns look as in the source."""
    rng, site = np.random.default_rng(0), np.repeat(["old", "new"], [200, 400])
    a, b = rng.normal(size=(2, 600)).round(3)
    outcome = (20 + 2 * a + b + 4 * (site == "new") + rng.normal(0, 0.5, 600)).round(2)
    return Study(pd.DataFrame({"a": a, "b": b, "outcome": outcome, "site": site}))


@cache
def swapped():
    """The two classes have swapped places in the target."""
    rng, site = np.random.default_rng(1), np.repeat(["old", "new"], [200, 400])
    ill = rng.random(600) < 0.5
    a = rng.normal(np.where(ill != (site == "new"), 1.4, -1.4)).round(3)
    outcome = np.where(ill, "ill", "healthy")
    return Study(pd.DataFrame({"a": a, "b": rng.normal(size=600).round(3), "outcome": outcome, "site": site}))
