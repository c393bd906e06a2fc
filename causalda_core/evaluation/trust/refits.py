"""The checks that train the model again: with other seeds, and with each source in a target's place."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.base import clone

from causalda_core.evaluation.scores import SOURCE_ONLY, TargetScore, score_against
from causalda_core.models.protocols import CausalGenerator, TableGenerator
from causalda_core.models.targets.stated_prior import StatedPrior
from causalda_core.progress import Progress, Step, Stopped, goes_on

_MOST_LEFT_OUT = 4
ADAPTED = "Adapted"
_FEWEST_LABELS = 20
_PARTS = 100
"""The steps of progress that one fit counts for."""


@dataclass
class Refits:
    """Fits copies of a model, and reports their progress as one. ``domain`` is each row's index among its domains."""

    model: TableGenerator
    X: pd.DataFrame
    y: pd.Series
    domain: np.ndarray
    seeds: int
    leave_out: bool
    seed: int
    progress: Progress | None
    _done: int = 0

    @property
    def sources(self) -> list[int]:
        """The sources to leave out in turn: those with the most labels, provided that at least two have enough."""
        schema = self.model.schema_
        labels = np.bincount(self.domain, self.y.notna(), len(schema.domains)) * ~np.array(schema.is_target)
        large = [int(index) for index in np.argsort(-labels, kind="stable") if labels[index] >= _FEWEST_LABELS]
        if schema.ordered:  # the latest, and never the first, which has no past to learn from
            return [index for index in schema.given_order if index in large][:0:-1][: _MOST_LEFT_OUT * self.leave_out]
        return large[:_MOST_LEFT_OUT] if len(large) > 1 and self.leave_out else []

    def other_seeds(self) -> list[TableGenerator]:
        everything = np.full(len(self.y), True)
        stage, stated = "Training with another seed", self.model.schema_.stated
        return [self._fit(everything, self.y, stage, number, stated) for number in range(self.seeds)]

    def left_out(self) -> dict[str, TargetScore]:
        """Hide each source's labels in turn, fit again without the real targets, and score on the hidden labels.

        Of ordered periods, only the earlier ones are learned from.
        """
        schema, scores = self.model.schema_, {}
        for source in self.sources:
            known = schema.given_order[: schema.given_order.index(source) + 1] if schema.ordered else schema.given_order
            rows = np.isin(self.domain, [index for index in known if not schema.is_target[index]])
            model = self._fit(rows, self.y.mask(self.domain == source), "Treating each source as the target", 0, {})
            scored = (self.domain == source) & self.y.notna().to_numpy()
            guesses = {
                ADAPTED: model.predict(self.X[scored], source, unreadable="guess"),
                SOURCE_ONLY: model.predict(self.X[scored], adapted=False, unreadable="guess"),
            }
            scores[str(schema.domains[source])] = score_against(self.y[scored], guesses, bool(schema.label.size))
        return scores

    def _fit(
        self, rows: np.ndarray, y: pd.Series, stage: str, number: int, stated: Mapping[int, StatedPrior]
    ) -> TableGenerator:
        model = clone(self.model).set_params(task=self.model.task_, random_state=(self.seed + 7919 * (number + 1)))
        if isinstance(self.model, CausalGenerator):
            model.set_params(graph=self.model.graph_)
        total = _PARTS * (self.seeds + len(self.sources))

        def report(step: Step) -> bool:
            done = _PARTS * self._done + _PARTS * step.done // step.total
            if not goes_on(self.progress, replace(step, stage=stage, done=done, total=total, figures={})):
                raise Stopped
            return True

        here = {index: prior for index, prior in stated.items() if index in self.domain[rows]}
        model.fit(
            self.X[rows],
            y[rows],
            self.domain[rows],
            ordered=self.model.schema_.given_order if self.model.ordered_ else False,
            target_prior=here,
            progress=report,
        )
        self._done += 1
        return model
