"""What changed between two domains, and what it cost: Shapley values over the modules and the label prior.

The generator can switch each module from one domain's θ to the other's on its own. Switching them one by one, in
many orders, shares out the whole difference. GDAN has a single module, so there each column is switched.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from causalda_core.errors import InputError
from causalda_core.evaluation.metrics import BALANCED_ACCURACY, is_share, written
from causalda_core.inspection.generated_losses import row_scores
from causalda_core.inspection.generated_metrics import leading_metric, score, scoring_shares
from causalda_core.models.domain_model import DomainModel
from causalda_core.models.protocols import TableGenerator, require
from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.generator.generative_model import chunk_rows
from causalda_core.models.tabular.model import TabularModel
from causalda_core.settings import require_whole
from causalda_core.stats.mmd import median_distance
from causalda_core.stats.seeds import seed_from
from causalda_core.stats.threads import one_thread

PRIOR = "label prior"
OTHERS = "all others"
_ROWS = 500
_WAVES = 128
_MOST_PARTS = 12
_SLIGHT = 0.15
"""The largest whole difference, as an MMD, that is put down to chance when no part of it stands out."""
_UNKNOWN_SIZE = 300
"""For a model from a release that did not keep its domains' sizes."""


@dataclass(frozen=True, eq=False)
class Changes:
    """The result of `what_changed`.

    Attributes:
        table: A row for each module and for the label prior, the largest part of the shift first. ``shift`` is its
            share of the difference between the domains. ``loss`` is its part of what the first domain's predictor
            loses in the second: accuracy, or a rise in the mean absolute error. Each has a ``_low`` and a
            ``_high``, two standard deviations to either side.
        distance: The whole difference, as an MMD: about 0.05 is slight, and 0.5 is large.
        metric, before, after: That predictor's score on generated rows of the two domains. The metric is balanced
            accuracy where one class is far commoner than the rest.
    """

    first: Any
    second: Any
    table: pd.DataFrame
    distance: float
    metric: str
    before: float
    after: float

    def __str__(self) -> str:
        top, pair = self.table.iloc[0], f"'{self.first}' and '{self.second}'"
        if top["shift_low"] > 0:
            # One part passes the whole where others partly undo it.
            share = "all" if top["shift"] >= 0.995 else f"{top['shift']:.0%}"
            found = (
                f"The largest change from '{self.first}' to '{self.second}' is in '{top.name}', "
                f"with {share} of the shift."
            )
        elif self.distance > _SLIGHT:
            found = f"{pair} differ, but their rows are too few to tell which module changed most."
        else:
            return f"No module stands out: {pair} differ by little more than chance."
        before, after = (written(value, self.metric) for value in (self.before, self.after))
        moves = f"stays at {before}" if before == after else f"goes from {before} to {after}"
        why = ", which is used because one class is far commoner than the rest" * (self.metric == BALANCED_ACCURACY)
        return f"{found} On generated rows, a predictor made for '{self.first}' {moves} in {self.metric.lower()}{why}."


def what_changed(
    model: DomainModel, first: Any, second: Any = None, *, rounds: int = 20, random_state: Any = 0
) -> Changes:
    """Share the shift between two domains, and the first one's predictor's loss, among the modules and the prior.

    ``second`` may be left out for the lone target. In each of the ``rounds``, every module's change and both priors
    are drawn anew within the error that the domains' numbers of rows leave. The intervals cover that error alone:
    they take the graph, and a target's estimated θ and prior, to be right in kind.
    """
    require_whole("rounds", rounds, least=2)
    require(model, TableGenerator, "what_changed")
    fitted, schema = model.tabular_, model.schema_
    pair = schema.index_of(first), schema.index_of(second)
    if pair[0] == pair[1]:
        raise InputError("Name two different domains to compare.")
    sizes = [schema.sizes[index] if schema.sizes else _UNKNOWN_SIZE for index in pair]
    with one_thread(), torch.no_grad():
        game = _Game(model, fitted, pair, sizes, seed_from(random_state))
        played = np.array([game.play() for _ in range(rounds)])
    parts, (distance, before), metric = played[:, :-1], played[:, -1].mean(0), game.metric
    columns: dict[str, np.ndarray] = {}
    for name, values in {
        "shift": parts[..., 0] / max(distance, 1e-12),
        "loss": parts[..., 1] * (-1 if is_share(metric) else 1),
    }.items():
        mean, error = values.mean(0), 2 * values.std(0, ddof=1)
        columns |= {name: mean, f"{name}_low": mean - error, f"{name}_high": mean + error}
    table = pd.DataFrame(columns, pd.Index(game.names, name="module")).sort_values(
        "shift", ascending=False, kind="stable"
    )
    after = before + parts[..., 1].sum(1).mean()
    return Changes(
        schema.domains[pair[0]], schema.domains[pair[1]], table, distance**0.5, metric, float(before), float(after)
    )


class _Game:
    """The players are groups of columns, and last the prior, if the label has one of its own."""

    def __init__(
        self, model: DomainModel, fitted: TabularModel, pair: tuple[int, int], sizes: list[int], seed: int
    ) -> None:
        self.model, self.fitted, self.pair, self.sizes = model, fitted, pair, sizes
        self.rng, self.chance = torch.Generator().manual_seed(seed), np.random.default_rng(seed)
        self.metric = leading_metric(model, pair, seed)
        self.structure = structure = fitted.generator.structure
        groups = [list(module.columns) for module in structure.modules if module.theta_dim]
        groups = groups if model.kind == "cgdan" else [[column] for group in groups for column in group]
        names = [" + ".join(model.schema_.encoder.names[column] for column in group) for group in groups]
        self.members = torch.zeros(len(groups), len(structure.sizes))
        for player, group in enumerate(groups):
            self.members[player, group] = 1
        self._measure()
        if len(groups) > _MOST_PARTS:
            kept, rest = self.moves.argsort(descending=True).tensor_split([_MOST_PARTS - 1])
            self.members = torch.cat([self.members[kept], self.members[rest].sum(0, keepdim=True)])
            names = [*(names[player] for player in kept), OTHERS]
            self._measure()
        self.names = names + [PRIOR] * structure.label_is_root
        if not self.names:
            raise InputError("No module of this model's graph is marked as changing, so there is nothing to share out.")

    def play(self) -> np.ndarray:
        """One order and its reverse: each player's part of the squared MMD and of the score. Then the whole squared
        MMD, and the score at the start."""
        count, prior = len(self.names), self.fitted.prior
        error = sum(1 / size for size in self.sizes) ** 0.5 / self.moves.clamp_min(1e-3)
        reach = 1 + error.clamp_max(1) * torch.randn(len(error), generator=self.rng)
        shares = [
            torch.from_numpy(self.chance.dirichlet(size * prior.shares[index].numpy() + 1e-3))
            for index, size in zip(self.pair, self.sizes, strict=True)
        ]
        order = torch.randperm(count, generator=self.rng)
        joined = torch.ones(count + 1, count).tril(-1)
        coalitions = torch.cat([joined[:, order.argsort()], joined[:, order.flip(0).argsort()]])
        switched = coalitions[:, : len(reach)] * reach
        rows = self._rows(switched, coalitions[:, -1], shares)
        means = torch.stack([self._embedded(part) for part in rows])
        if self.metric == BALANCED_ACCURACY:  # which needs rows of the rare classes, and does not depend on the prior
            even = scoring_shares(prior.shares[list(self.pair)].sum(0), self.metric)
            rows = self._rows(switched, coalitions[:, -1], [even, even])
            scores = torch.tensor([score(self.model, part, self.pair[0], self.metric) for part in rows]).double()
        else:
            scores = row_scores(self.model, rows.flatten(0, 1), self.pair[0]).view(len(rows), -1).mean(1)
        values = torch.stack([(means - means[0]).square().sum(1).double(), scores], dim=1).view(2, count + 1, 2)
        parts = (values[0].diff(dim=0)[order.argsort()] + values[1].diff(dim=0)[order.flip(0).argsort()]) / 2
        return torch.cat([parts, torch.stack([values[0, -1, 0], values[0, 0, 1]])[None]]).numpy()

    def _measure(self) -> None:
        """Set the kernel's scale, and find how far each player moves its own columns, in standard deviations."""
        players = len(self.members)
        switched = torch.cat([torch.zeros(1, players), torch.eye(players)])
        rows = self._rows(switched, torch.zeros(players + 1), [self.fitted.prior.shares[index] for index in self.pair])
        start = design_matrix.expand(rows[0], self.structure.sizes)
        self.spread = design_matrix.spread(start).clamp_min(0.3)
        waves = torch.randn(start.shape[1], _WAVES, generator=self.rng)
        self.frequencies = waves / median_distance(start / self.spread)
        moved = (rows[1:] - rows[0]).square().mean(1) / design_matrix.spread(rows[0]).clamp_min(0.1).square()
        self.moves = (moved * self.members).sum(1).sqrt()

    def _rows(self, switched: Tensor, prior_switched: Tensor, shares: list[Tensor]) -> Tensor:
        """Rows (coalitions, rows, columns), all from the same noise, given how far each player has switched."""
        fitted, (first, second) = self.fitted, self.pair
        noise, ends = fitted.noise.draw(_ROWS, self.rng), [fitted.prior.evenly(part, _ROWS) for part in shares]
        labels = torch.stack(ends)[prior_switched.long()].flatten()
        noise = fitted.noise.shaped(noise.repeat(len(switched), 1), labels)
        amounts, size = (switched @ self.members).repeat_interleave(_ROWS, dim=0), chunk_rows(noise)
        made = [
            fitted.generator.generate(
                some, their_noise, fitted.theta[[first]], towards=(fitted.theta[[second]], amount.T)
            )[0]
            for some, their_noise, amount in zip(
                labels.split(size), noise.split(size), amounts.split(size), strict=True
            )
        ]
        return fitted.on_levels(torch.cat(made)).unflatten(0, (len(switched), _ROWS))

    def _embedded(self, rows: Tensor) -> Tensor:
        """The kernel's mean embedding of the rows with their label, by random waves."""
        angles = design_matrix.expand(rows, self.structure.sizes) / self.spread @ self.frequencies
        return torch.cat([angles.cos().mean(0), angles.sin().mean(0)]) / _WAVES**0.5
