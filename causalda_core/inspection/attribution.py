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

from causalda_core.display import Plotted
from causalda_core.errors import InputError
from causalda_core.evaluation.metrics import BALANCED_ACCURACY, is_share
from causalda_core.inspection.generated_scores import leading_metric, row_scores, score, scoring_shares
from causalda_core.models.protocols import CausalGenerator, TableGenerator, require
from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.calibration.margins import MarginsBetween
from causalda_core.models.tabular.generator.generative_model import chunk_rows
from causalda_core.settings import require_whole
from causalda_core.stats.mmd import median_distance
from causalda_core.stats.seeds import seed_from
from causalda_core.stats.threads import one_thread

_PRIOR = "label prior"
_OTHERS = "all others"
_ROWS = 500
_FREQUENCIES = 128
"""The random Fourier features that approximate the MMD's kernel."""
_MOST_PARTS = 12
_SLIGHT = 0.15
"""If no part stands out, a whole difference up to this MMD is put down to chance."""
_HARMLESS, _LEAST_ERROR = 0.1, 0.05
"""A change does little harm if it adds under this share of the usual error, which for classes counts as at least 5%."""
_UNKNOWN_SIZE = 300
"""The rows assumed for each domain, if a model does not know its domains' sizes."""


@dataclass(frozen=True, eq=False)
class Changes(Plotted):
    """The result of `what_changed`. As a string, it states the largest change and the most harmful.

    Attributes:
        first, second: The two domains.
        table: A row for each module and for the label prior, the largest part of the shift first. ``shift`` is its
            share of the difference between the domains. ``loss`` is its part of what the first domain's predictor
            loses on the second's generated rows: accuracy, or a rise in the mean absolute error. Each has a ``_low``
            and a ``_high``, two standard deviations to either side. Without a label there is no ``loss``.
        distance: The whole difference, as an MMD: about 0.05 is slight, and 0.5 is large.
        metric, before, after: That predictor's score on generated rows of the two domains, which is no estimate of its
            real one. The metric is balanced accuracy where one class is far commoner than the rest.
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
            # A share can exceed 100% if other parts undo some of it.
            share = "all" if top["shift"] >= 0.995 else f"{top['shift']:.0%}"
            finding = (
                f"The largest change from '{self.first}' to '{self.second}' is in '{top.name}', "
                f"with {share} of the shift."
            )
        elif self.distance > _SLIGHT:
            finding = f"{pair} differ, but their rows are too few to tell which module changed most."
        else:
            return f"No module stands out: {pair} differ by little more than chance."
        return f"{finding} {self._harm()}" if "loss" in self.table else finding

    @property
    def usual_error(self) -> float:
        """The first domain's predictor's error on its own generated rows, beside which a ``loss`` is large or small."""
        return max(1 - self.before, _LEAST_ERROR) if is_share(self.metric) else self.before

    def _harm(self) -> str:
        """Which change harms most. It gives no score, which would pass for a forecast of the real one."""
        predictor, losses = f"the predictor made for '{self.first}'", self.table["loss"]
        if losses.max() <= _HARMLESS * self.usual_error:
            return f"In simulation, no change does much harm to {predictor}."
        return f"In simulation, the change in '{losses.idxmax()}' does most harm to {predictor}."


def what_changed(
    model: TableGenerator, first: Any, second: Any = None, *, rounds: int = 20, random_state: Any = 0
) -> Changes:
    """Find which modules differ between two domains, and what each difference costs the first one's predictor.

    The intervals cover the sampling error of the two domains' rows. They assume that the graph is right, and that the
    model has found the right kind of shift in a target.

    Args:
        model: A GDAN or C-GDAN that was fitted on a table.
        first, second: The two domains' names. By default ``second`` is the lone target.
        rounds: How many random orders of the modules to average over. Each round also draws every module's change
            and both label priors anew, within their sampling error.
        random_state: A seed for the orders and the generated rows.

    Returns:
        The `Changes`, with a row for each module and for the label prior.

    Example:
        >>> import numpy as np, pandas as pd, causalda_core as cda
        >>> rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 150)
        >>> ill = pd.Series(rng.choice(["no", "yes"], 300), name="ill")
        >>> X = pd.DataFrame({"fever": rng.normal(37 + 2 * (ill == "yes") + 2 * (site == "new"), 0.3)})
        >>> model = cda.GDAN(steps=200, preset="quick", random_state=0).fit(X, ill.mask(site == "new"), site)
        >>> cda.what_changed(model, "old", "new", rounds=4).table.index.tolist()
        ['fever', 'label prior']
    """
    require_whole("rounds", rounds, least=2)
    require(model, TableGenerator, "what_changed", needs_label=False)
    schema = model.schema_
    pair = schema.index_of(first), schema.index_of(second)
    if pair[0] == pair[1]:
        raise InputError("Name two different domains to compare.")
    sizes = [schema.sizes[index] if schema.sizes else _UNKNOWN_SIZE for index in pair]
    with one_thread(), torch.no_grad():
        game = _Game(model, pair, sizes, seed_from(random_state))
        played = np.array([game.play() for _ in range(rounds)])
    parts = played[:, :-1]
    squared_mmd, before = played[:, -1].mean(0)
    shifts = parts[..., 0] / max(squared_mmd, 1e-12)
    losses = -parts[..., 1] if is_share(game.metric) else parts[..., 1]
    columns: dict[str, np.ndarray] = {}
    for name, values in [("shift", shifts), ("loss", losses)][: 1 + model.has_label_]:
        mean, error = values.mean(0), 2 * values.std(0, ddof=1)
        columns |= {name: mean, f"{name}_low": mean - error, f"{name}_high": mean + error}
    table = pd.DataFrame(columns, pd.Index(game.names, name="module"))
    table = table.sort_values("shift", ascending=False, kind="stable")
    after = before + parts[..., 1].sum(1).mean()
    first, second = (schema.domains[index] for index in pair)
    return Changes(first, second, table, squared_mmd**0.5, game.metric, float(before), float(after))


class _Game:
    """The cooperative game whose Shapley values are wanted.

    A *player* is a group of columns. The label prior is one more player, the last, unless the label has causes.
    A *coalition* is the set of players that have switched from the first domain to the second.
    """

    def __init__(self, model: TableGenerator, pair: tuple[int, int], sizes: list[int], seed: int) -> None:
        self.model, self.fitted, self.pair, self.sizes = model, model.tabular_, pair, sizes
        self.rng, self.numpy_rng = torch.Generator().manual_seed(seed), np.random.default_rng(seed)
        self.metric = leading_metric(model, pair, seed) if model.has_label_ else ""
        self.structure = structure = self.fitted.generator.structure
        groups = [list(module.columns) for module in structure.modules if module.theta_dim]
        if not isinstance(model, CausalGenerator):
            groups = [[column] for group in groups for column in group]
        self.names = [" + ".join(model.schema_.encoder.names[column] for column in group) for group in groups]
        self.members = torch.zeros(len(groups), len(structure.sizes))  # 1 where a player has a column
        for player, group in enumerate(groups):
            self.members[player, group] = 1
        self._measure()
        if len(groups) > _MOST_PARTS:
            kept, rest = self.moves.argsort(descending=True).tensor_split([_MOST_PARTS - 1])
            self.members = torch.cat([self.members[kept], self.members[rest].sum(0, keepdim=True)])
            self.names = [*(self.names[player] for player in kept), _OTHERS]
            self._measure()
        if structure.label_is_root and model.has_label_:
            self.names.append(_PRIOR)
        if not self.names:
            raise InputError("No module of this model's graph is marked as changing, so there is nothing to share out.")

    def play(self) -> np.ndarray:
        """Let the players switch in one random order, and in its reverse.

        Returns:
            Shape (players + 1, 2). A player's row has what it adds to the squared MMD and to the score. The last row
            has the whole squared MMD, and the score before any switch.
        """
        count, prior = len(self.names), self.fitted.prior
        # Each player switches by a little more or less than all the way, within its relative sampling error.
        error = sum(1 / size for size in self.sizes) ** 0.5 / self.moves.clamp_min(1e-3)
        reach = 1 + error.clamp_max(1) * torch.randn(len(error), generator=self.rng)
        shares = [
            torch.from_numpy(self.numpy_rng.dirichlet(size * prior.shares[index].numpy() + 1e-3))
            for index, size in zip(self.pair, self.sizes, strict=True)
        ]
        order = torch.randperm(count, generator=self.rng)
        joined = torch.ones(count + 1, count).tril(-1)
        coalitions = torch.cat([joined[:, order.argsort()], joined[:, order.flip(0).argsort()]])
        switched = coalitions[:, : len(reach)] * reach
        rows = self._rows(switched, coalitions[:, -1], shares)
        means = torch.stack([self._embedded(part) for part in rows])
        if not self.model.has_label_:
            scores = torch.zeros(len(rows)).double()
        elif self.metric == BALANCED_ACCURACY:  # it needs rows of the rare classes, and does not depend on the prior
            even = scoring_shares(prior.shares[list(self.pair)].sum(0), self.metric)
            rows = self._rows(switched, coalitions[:, -1], [even, even])
            scores = torch.tensor([score(self.model, part, self.pair[0], self.metric) for part in rows]).double()
        else:
            scores = row_scores(self.model, rows.flatten(0, 1), self.pair[0]).view(len(rows), -1).mean(1)
        values = torch.stack([(means - means[0]).square().sum(1).double(), scores], dim=1).view(2, count + 1, 2)
        forward, backward = values
        parts = (forward.diff(dim=0)[order.argsort()] + backward.diff(dim=0)[order.flip(0).argsort()]) / 2
        totals = torch.stack([forward[-1, 0], forward[0, 1]])
        return torch.cat([parts, totals[None]]).numpy()

    def _measure(self) -> None:
        """Set the kernel's scale, and find how far each player moves its own columns, in standard deviations."""
        players = len(self.members)
        switched = torch.cat([torch.zeros(1, players), torch.eye(players)])
        rows = self._rows(switched, torch.zeros(players + 1), [self.fitted.prior.shares[index] for index in self.pair])
        start = design_matrix.expand(rows[0], self.structure.sizes)
        self.spread = design_matrix.spread(start).clamp_min(0.3)
        frequencies = torch.randn(start.shape[1], _FREQUENCIES, generator=self.rng)
        self.frequencies = frequencies / median_distance(start / self.spread)
        moved = (rows[1:] - rows[0]).square().mean(1) / design_matrix.spread(rows[0]).clamp_min(0.1).square()
        self.moves = (moved * self.members).sum(1).sqrt()

    def _rows(self, switched: Tensor, prior_switched: Tensor, shares: list[Tensor]) -> Tensor:
        """Generate (coalitions, rows, columns) from the same noise, given how far each player has switched."""
        fitted, (first, second) = self.fitted, self.pair
        calibration = fitted.calibration
        distribution = calibration.noise if calibration else fitted.noise
        noise = distribution.draw(_ROWS, self.rng)
        labels_by_domain = torch.stack([fitted.prior.evenly(part, _ROWS) for part in shares])
        labels = labels_by_domain[prior_switched.long()].flatten()
        noise = distribution.shaped(noise.repeat(len(switched), 1), labels)
        amounts, size = (switched @ self.members).repeat_interleave(_ROWS, dim=0), chunk_rows(noise)
        start, end = fitted.theta[[first]], fitted.theta[[second]]

        def generated(labels: Tensor, noise: Tensor, amount: Tensor) -> Tensor:
            margins = None
            if calibration:
                margins = MarginsBetween(calibration.of_domain(first), calibration.of_domain(second), amount)
            return fitted.generator.generate(labels, noise, start, towards=(end, amount), adjustment=margins)[0]

        chunks = [
            generated(chunk_labels, chunk_noise, amount.T)
            for chunk_labels, chunk_noise, amount in zip(
                labels.split(size), noise.split(size), amounts.split(size), strict=True
            )
        ]
        return fitted.round_to_levels(torch.cat(chunks)).unflatten(0, (len(switched), _ROWS))

    def _embedded(self, rows: Tensor) -> Tensor:
        """The kernel mean embedding of the rows with their labels. The distance between two is their MMD."""
        angles = design_matrix.expand(rows, self.structure.sizes) / self.spread @ self.frequencies
        return torch.cat([angles.cos().mean(0), angles.sin().mean(0)]) / _FREQUENCIES**0.5
