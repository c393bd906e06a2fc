"""Training a CAE (algorithm 1 of its paper). Z holds the codes and the label, and Â is a linear DAG over them.

    loss = reconstruction + λ1 ‖Z − ZÂ‖² + λ2 · the label's loss on its blanket + λ3 ‖weights‖²

Â starts as the identity, under which the second term is 0. Then each round has two parts:

1. Train the network with Â fixed.
2. Fit Â to the codes with the network fixed, and find the label's Markov blanket in it.

Last, a linear model is fitted on the codes in the blanket.
"""

import math
import warnings
from collections import defaultdict
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from torch import Tensor
from torch.nn import functional

from causalda_core.data.source_data import Sources
from causalda_core.errors import InputError
from causalda_core.models.cae.blanket import blanket_of, completed
from causalda_core.models.cae.dag import Dag, fit_dag
from causalda_core.models.cae.network import CAENetwork
from causalda_core.models.cae.recipe import CAERecipe
from causalda_core.progress import Progress, Step, goes_on
from causalda_core.settings import CAESettings
from causalda_core.stats.penalties import penalty

_BATCH, _WARM_UP_STEPS = 128, 30
_RATE_FOR_ONE_COLUMN, _HIGHEST_RATE = 0.03, 0.01
_DROPOUT, _COLUMNS_FOR_HALF_DROPOUT = 0.8, 40
"""The more inputs there are, the nearer their dropout rate comes to the first figure."""
_ENOUGH_COLUMNS, _MOST_DROPOUT = 250, 0.9
"""Of thousands of columns it is enough to keep this many, so the rate may rise further."""
_HIDDEN_DROPOUT = 0.65
"""The rate for the hidden units, as a share of that for the inputs."""
_MASKS = 512
"""Dropout masks are drawn once and reused, which is faster."""
_ROWS_FOR_THE_DAG = 2048
_DECODER_RIDGE = 0.01
_CONVERGED = 1e-8


class CAETraining:
    """One fit. After `run`, ``network``, ``dag`` and ``history`` hold its result."""

    def __init__(self, data: Sources, settings: CAESettings, recipe: CAERecipe, seed: int) -> None:
        self.settings, self.recipe, self.classes = settings, recipe, data.label.size
        self.rng = torch.Generator().manual_seed(seed)
        self.rows = torch.from_numpy(data.rows)
        # Classes are numbered as they first occur, so that their names have no say in the result.
        numbered, first_seen = pd.factorize(data.labels)
        self.labels = torch.tensor(numbered if self.classes else data.labels.astype(np.float32))
        self.output_order = np.argsort(first_seen).tolist() if self.classes else [0]
        self.label_columns = self._label_columns(data.labels)
        width, outputs = self.rows.shape[1], self.classes or 1
        self.steps = settings.steps_for(len(self.rows))
        self.rate = recipe.learning_rate or min(_RATE_FOR_ONE_COLUMN / width**0.5, _HIGHEST_RATE)
        self.codes = settings.n_codes or recipe.n_codes or min(50, max(width, self.classes, 4))
        self.network = CAENetwork(width, self.codes, settings.n_layers, outputs, recipe.sigmoids, self.rng)
        rates = _dropout_rates(self.rows, data.matrix.scaling == "counts") if recipe.dropout else torch.zeros(width)
        self.masks = (torch.rand(_MASKS, width, generator=self.rng) >= rates) / (1 - rates)
        self.dropout = float(rates.mean())
        self.node_of = np.minimum(np.arange(self.codes + self.label_columns.shape[1]), self.codes)
        self.dag_weights = torch.eye(len(self.node_of))
        self.dag: Dag | None = None
        self.history: list[dict[str, float]] = []
        self.stopped = False

    def run(self, progress: Progress | None) -> Self:
        """Train until the rounds are over, the loss has converged, or ``progress`` says to stop."""
        settings, network = self.settings, self.network
        autoencoder = [*network.encoder.parameters(), *network.decoder.parameters()]
        # Adam's weight decay is the gradient of λ3's term, at less cost.
        groups: list[dict[str, Any]] = [
            {"params": autoencoder, "weight_decay": 2 * settings.weight_decay},
            {"params": network.classifier.parameters()},
        ]
        optimiser, previous_loss = torch.optim.Adam(groups, fused=True), math.inf
        for round_number in range(1, settings.rounds + 1):
            terms = self._train_network(optimiser, round_number, progress)
            terms["weights"] = sum(float(weight.detach().square().sum()) for weight in autoencoder)
            loss = self._weighted_sum(terms) + settings.weight_decay * terms["weights"]
            if not math.isfinite(loss):
                raise InputError("Training diverged. Lower structure_weight or label_weight, and try again.")
            dag = self._find_blanket()
            self.history.append(terms | {"acyclicity": dag.acyclicity, "blanket": float(self.blanket.sum())})
            step = self._progress_step(round_number, self.steps, {"round": round_number} | self.history[-1])
            self.stopped = (not goes_on(progress, step) and round_number < settings.rounds) or self.stopped
            if self.stopped or abs(loss - previous_loss) < _CONVERGED:
                break
            previous_loss = loss
        self._fit_classifier()
        if self.recipe.refits_decoder:
            self._refit_decoder()
        return self

    @property
    def blanket(self) -> np.ndarray:
        """For each code, whether it is in the label's Markov blanket."""
        assert self.dag is not None
        return blanket_of(self.dag.edges)

    def _train_network(
        self, optimiser: torch.optim.Optimizer, round_number: int, progress: Progress | None
    ) -> dict[str, float]:
        """Line 6 of the algorithm: one round on equation 10, with Â fixed. Returns each term's mean."""
        values_of = defaultdict(list)
        for index in range(self.steps):
            step = self._progress_step(round_number, index, {})
            for group in optimiser.param_groups:
                group["lr"] = self.rate * min((step.done + 1) / _WARM_UP_STEPS, 1 - step.done / step.total)
            terms = self._terms(torch.randint(len(self.rows), (_BATCH,), generator=self.rng))
            optimiser.zero_grad()
            self._weighted_sum(terms).backward()
            optimiser.step()
            for name, term in terms.items():
                values_of[name].append(term.item())
            if not goes_on(progress, step):
                self.stopped = True
                break
        return {name: float(np.mean(values)) for name, values in values_of.items()}

    def _progress_step(self, round_number: int, index: int, figures: dict[str, float]) -> Step:
        rounds, steps = self.settings.rounds, self.steps
        return Step(f"Round {round_number} of {rounds}", (round_number - 1) * steps + index, rounds * steps, figures)

    def _terms(self, batch: Tensor) -> dict[str, Tensor]:
        """The reconstruction, structure and label losses of a batch (equations 3, 8 and 9)."""
        rows, labels = self.rows[batch], self.labels[batch]
        codes = self._noisy_codes(rows)
        nodes, answers = self._nodes(codes, batch), self.network.answer(codes)
        reconstruction = functional.mse_loss(self.network.decode(codes), rows)
        structure = (nodes - nodes @ self.dag_weights).square().mean()
        if not self.recipe.averages_columns:
            reconstruction, structure = reconstruction * rows.shape[1] / 2, structure * nodes.shape[1]
        loss = functional.cross_entropy(answers, labels) if self.classes else functional.mse_loss(answers[:, 0], labels)
        return {"reconstruction": reconstruction, "structure": structure, "label": loss}

    def _weighted_sum(self, terms: dict[str, Any]) -> Any:
        """Equation 10, without the weight decay."""
        structure, label = self.settings.structure_weight, self.settings.label_weight
        return terms["reconstruction"] + structure * terms["structure"] + label * terms["label"]

    def _noisy_codes(self, rows: Tensor) -> Tensor:
        """The codes of these rows under dropout."""
        masks = self.masks[torch.randint(_MASKS, (len(rows),), generator=self.rng)]
        return self.network.encode(rows * masks, _HIDDEN_DROPOUT * self.dropout, self.rng)

    def _nodes(self, codes: Tensor, batch: Tensor) -> Tensor:
        """Z for a batch: its codes and its label's columns, centred."""
        codes = codes - codes.mean(0)
        if self.recipe.standardises_codes:
            codes = codes / (codes.square().mean(0) + 1e-6).sqrt()
        return torch.cat([codes, self.label_columns[batch]], 1)

    def _label_columns(self, labels: np.ndarray) -> Tensor:
        """The label's part of Z: one centred number, or a whitened one-hot block."""
        if not (self.classes and self.recipe.one_hot_label):
            return torch.tensor(labels - labels.mean(), dtype=torch.float32)[:, None]
        one_hot = functional.one_hot(self.labels).double()[:, 1:]
        return (torch.linalg.qr(one_hot - one_hot.mean(0)).Q * len(one_hot) ** 0.5).float()

    @torch.no_grad()
    def _draw(self, count: int) -> tuple[Tensor, Tensor]:
        """Draw ``count`` rows. Returns their indices and noisy codes. Without dropout, each row comes just once."""
        count = count if self.recipe.dropout else len(self.rows)
        batch = torch.randperm(len(self.rows), generator=self.rng).repeat(1 + count // len(self.rows))[:count]
        return batch, torch.cat([self._noisy_codes(self.rows[part]) for part in batch.split(512)])

    def _find_blanket(self) -> Dag:
        """Lines 7 and 8 of the algorithm: fit the DAG, and let the classifier read the label's blanket.

        It reads all codes if the blanket is empty or, as in the paper's ablation, if there is no structure loss.
        """
        batch, codes = self._draw(_ROWS_FOR_THE_DAG)
        nodes = self._nodes(codes, batch).double().numpy()
        covariance = nodes.T @ nodes / len(nodes)
        dag = fit_dag(covariance, self.node_of, self.recipe.sparsity)
        self.dag = completed(dag, covariance) if self.recipe.completes_blanket else dag
        self.dag_weights = torch.tensor(self.dag.weights, dtype=torch.float32)
        reads_all = self.settings.structure_weight == 0 or not self.blanket.any()
        self.network.blanket = torch.ones(self.codes) if reads_all else torch.tensor(self.blanket, dtype=torch.float32)
        return self.dag

    def _fit_classifier(self) -> None:
        """Fit a logistic or ridge regression on the blanket, and make it the network's classifier."""
        batch, codes = self._draw(_BATCH * self.steps)
        used, labels = self.network.blanket.bool(), self.labels[batch]
        if self.classes:  # a rare class may have missed the draw
            first = torch.tensor(np.unique(self.labels.numpy(), return_index=True)[1])
            codes = torch.cat([codes, self.network.encode(self.rows[first]).detach()])
            labels = torch.cat([labels, self.labels[first]])
        centre, spread = codes[:, used].mean(0), codes[:, used].std(0) + 1e-6
        model = LogisticRegression(max_iter=200, **penalty(10)) if self.classes else Ridge()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(((codes[:, used] - centre) / spread).double().numpy(), labels.numpy())
        weight = torch.zeros(np.size(model.intercept_), self.codes)
        weight[:, used] = torch.tensor(model.coef_, dtype=torch.float32) / spread
        bias = torch.tensor(model.intercept_, dtype=torch.float32).reshape(-1) - weight[:, used] @ centre
        if self.classes == 2:  # scikit-learn has one logit for two classes
            weight, bias = torch.cat([-weight, weight]) / 2, torch.cat([-bias, bias]) / 2
        order = self.output_order  # back to the order of the user's classes
        self.network.classifier.load_state_dict({"weight": weight[order], "bias": bias[order]})

    @torch.no_grad()
    def _refit_decoder(self) -> None:
        """Fit the decoder's last layer again, by ridge regression on codes without dropout."""
        rows = self.rows[:: 1 + len(self.rows) // 5000]
        hidden = self.network.last_hidden(self.network.encode(rows)).double()
        centre = hidden.mean(0)
        gram = (hidden - centre).T @ (hidden - centre)
        gram += (_DECODER_RIDGE * gram.diagonal().mean() + 1e-9) * torch.eye(len(gram))
        weight = torch.linalg.solve(gram, (hidden - centre).T @ rows.double()).T
        self.network.decoder[-1].load_state_dict({"weight": weight, "bias": rows.mean(0) - weight @ centre})


def _dropout_rates(rows: Tensor, counts: bool) -> Tensor:
    """Each column's dropout rate, which is the higher, the better the other columns predict it.

    All get the highest rate if they are counts, which are noisy by nature, or if the rows are too few to tell.
    """
    rows = rows[:: 1 + len(rows) // 5000].double()
    count, width = rows.shape
    most = max(_DROPOUT * width / (width + _COLUMNS_FOR_HALF_DROPOUT), min(1 - _ENOUGH_COLUMNS / width, _MOST_DROPOUT))
    if counts or 2 * width > count:
        return torch.full((width,), most)
    correlations = torch.corrcoef(rows.T).reshape(width, width).nan_to_num().fill_diagonal_(1.001)
    unexplained = count / (count - width) / torch.linalg.inv(correlations).diagonal()
    return most * (1 - unexplained).clamp(0, 1).float()
