"""The checks that train the model again: with other seeds, and with each source in a target's place."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from causalda_core.evaluation.scores import SOURCE_ONLY, TargetScore, score_against
from causalda_core.models.domain_model import DomainModel
from causalda_core.progress import Progress, Step, Stopped, goes_on

MOST_LEFT_OUT = 4
ADAPTED = "Adapted"
_FEWEST_LABELS = 20
_PARTS = 100


@dataclass
class Refits:
    """``domain`` is each row's index into the model's domains."""

    model: DomainModel
    X: Any
    y: pd.Series
    domain: np.ndarray
    seeds: int
    leave_out: bool
    seed: int
    progress: Progress | None
    _done: int = 0

    @property
    def sources(self) -> list[int]:
        """Those to leave out: the largest few, if there are two."""
        schema = self.model.schema_
        labels = np.bincount(self.domain, self.y.notna(), len(schema.domains)) * ~np.array(schema.is_target)
        large = [int(index) for index in np.argsort(-labels, kind="stable") if labels[index] >= _FEWEST_LABELS]
        return large[:MOST_LEFT_OUT] if len(large) > 1 and self.leave_out else []

    def other_seeds(self) -> Iterator[DomainModel]:
        for number in range(self.seeds):
            yield self._fit(np.full(len(self.y), True), self.y, "Training with another seed", number)

    def left_out(self) -> dict[str, TargetScore]:
        """The real targets take no part, so each source is scored as the only target."""
        schema, found = self.model.schema_, {}
        rows = ~np.array(schema.is_target)[self.domain]
        for source in self.sources:
            model = self._fit(rows, self.y.mask(self.domain == source), "Treating each source as the target", 0)
            scored = (self.domain == source) & self.y.notna().to_numpy()
            guesses = {
                ADAPTED: model.predict(self.X[scored], source, unreadable="guess"),
                SOURCE_ONLY: model.predict(self.X[scored], adapted=False, unreadable="guess"),
            }
            found[str(schema.domains[source])] = score_against(self.y[scored], guesses, model.task_ == "classification")
        return found

    def _fit(self, rows: np.ndarray, y: pd.Series, stage: str, number: int) -> DomainModel:
        model = clone(self.model).set_params(task=self.model.task_, random_state=(self.seed + 7919 * (number + 1)))
        if (graph := getattr(self.model, "graph_", None)) is not None:
            model.set_params(graph=graph)
        total = _PARTS * (self.seeds + len(self.sources))

        def report(step: Step) -> bool:
            done = _PARTS * self._done + _PARTS * step.done // step.total
            if not goes_on(self.progress, replace(step, stage=stage, done=done, total=total, figures={})):
                raise Stopped
            return True

        model.fit(self.X[rows], y[rows], self.domain[rows], progress=report)
        self._done += 1
        return model
