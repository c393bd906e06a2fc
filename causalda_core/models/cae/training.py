"""Algorithm 1 of the CAE paper: the network and the DAG over its codes and the label, trained in turns."""

import math
import warnings
from collections import defaultdict
from typing import Any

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
from causalda_core.models.cae.dag import SPARSITY, Dag, fit_dag
from causalda_core.models.cae.network import Network
from causalda_core.progress import Progress, Step, goes_on
from causalda_core.settings import CAESettings

_BATCH, _WARM_UP = 128, 30
_RATE, _MOST_RATE, _PAPER_RATE = 0.03, 0.01, 0.001
"""The default's learning rate is the first over the root of the columns, since each step moves all their weights."""
_DROPOUT, _HALF_DROPOUT_SLOTS, _HIDDEN_SHARE = 0.8, 40, 0.65
_ENOUGH_SLOTS, _MOST_DROPOUT = 250, 0.9
"""Of thousands of columns, so many are plenty to leave in view."""
_MASKS, _DRAWS = 512, 2048
_DECODER_RIDGE = 0.01
_CONVERGED = 1e-8


class Training:
    def __init__(self, data: Sources, settings: CAESettings, seed: int) -> None:
        self.settings, self.paper, self.classes = settings, settings.preset == "paper", data.label.size
        self.rng = torch.Generator().manual_seed(seed)
        self.rows = torch.from_numpy(data.rows)
        # Classes are numbered as they first occur, so that their names have no say in the result.
        numbered, met = pd.factorize(data.labels)
        self.labels = torch.tensor(numbered if self.classes else data.labels.astype(np.float32))
        self.output_order = np.argsort(met).tolist() if self.classes else [0]
        self.block = self._label_block(data.labels)
        slots = self.rows.shape[1]
        self.steps = settings.steps_for(len(self.rows))
        self.rate = _PAPER_RATE if self.paper else min(_RATE / slots**0.5, _MOST_RATE)
        self.codes = settings.n_codes or (50 if self.paper else min(50, max(slots, self.classes, 4)))
        self.network = Network(slots, self.codes, settings.n_layers, self.classes or 1, self.paper, self.rng)
        rates = torch.zeros(slots) if self.paper else _dropout_rates(self.rows, data.matrix.scaling == "counts")
        self.masks = (torch.rand(_MASKS, slots, generator=self.rng) >= rates) / (1 - rates)
        self.dropout = float(rates.mean())
        self.node_of = np.minimum(np.arange(self.codes + self.block.shape[1]), self.codes)
        self.weights = torch.eye(len(self.node_of))
        self.dag: Dag | None = None
        self.history: list[dict[str, float]] = []
        self.stopped = False

    def run(self, progress: Progress | None) -> "Training":
        settings, network = self.settings, self.network
        autoencoder = [*network.encoder.parameters(), *network.decoder.parameters()]
        # Adam's weight decay is the gradient of λ3's term, at less cost.
        groups: list[dict[str, Any]] = [
            {"params": autoencoder, "weight_decay": 2 * settings.weight_decay},
            {"params": network.classifier.parameters()},
        ]
        optimiser, before = torch.optim.Adam(groups, fused=True), math.inf
        for number in range(1, settings.rounds + 1):
            terms = self._descend(optimiser, number, progress)
            terms["weights"] = sum(float(weight.detach().square().sum()) for weight in autoencoder)
            loss = self._weighed(terms) + settings.weight_decay * terms["weights"]
            if not math.isfinite(loss):
                raise InputError("Training diverged. Lower structure_weight or label_weight, and try again.")
            dag = self._find_blanket()
            self.history.append(terms | {"acyclicity": dag.acyclicity, "blanket": float(self.blanket.sum())})
            step = self._step(number, self.steps, {"round": number} | self.history[-1])
            self.stopped = (not goes_on(progress, step) and number < settings.rounds) or self.stopped
            if self.stopped or abs(loss - before) < _CONVERGED:
                break
            before = loss
        self._fit_classifier()
        if not self.paper:
            self._sharpen_decoder()
        return self

    @property
    def blanket(self) -> np.ndarray:
        assert self.dag is not None
        return blanket_of(self.dag.edges)

    def _descend(self, optimiser: torch.optim.Optimizer, number: int, progress: Progress | None) -> dict[str, float]:
        """Step 6: one round on equation 10, with Â fixed. Gives each term's mean."""
        seen = defaultdict(list)
        for index in range(self.steps):
            step = self._step(number, index, {})
            for group in optimiser.param_groups:
                group["lr"] = self.rate * min((step.done + 1) / _WARM_UP, 1 - step.done / step.total)
            terms = self._terms(torch.randint(len(self.rows), (_BATCH,), generator=self.rng))
            optimiser.zero_grad()
            self._weighed(terms).backward()
            optimiser.step()
            for name, term in terms.items():
                seen[name].append(term.item())
            if not goes_on(progress, step):
                self.stopped = True
                break
        return {name: float(np.mean(values)) for name, values in seen.items()}

    def _step(self, number: int, index: int, figures: dict[str, float]) -> Step:
        rounds, steps = self.settings.rounds, self.steps
        return Step(f"Round {number} of {rounds}", (number - 1) * steps + index, rounds * steps, figures)

    def _terms(self, batch: Tensor) -> dict[str, Tensor]:
        """Equations 3, 8 and 9, for each row. The default also divides by the columns, to suit any width."""
        rows, labels = self.rows[batch], self.labels[batch]
        codes = self._noisy_codes(rows)
        nodes, answers = self._nodes(codes, batch), self.network.answer(codes)
        misfit = functional.mse_loss(self.network.decode(codes), rows)
        unexplained = (nodes - nodes @ self.weights).square().mean()
        return {
            "reconstruction": misfit * rows.shape[1] / 2 if self.paper else misfit,
            "structure": unexplained * nodes.shape[1] if self.paper else unexplained,
            "label": functional.cross_entropy(answers, labels)
            if self.classes
            else functional.mse_loss(answers[:, 0], labels),
        }

    def _weighed(self, terms: dict[str, Any]) -> Any:
        structure, label = self.settings.structure_weight, self.settings.label_weight
        return terms["reconstruction"] + structure * terms["structure"] + label * terms["label"]

    def _noisy_codes(self, rows: Tensor) -> Tensor:
        masks = self.masks[torch.randint(_MASKS, (len(rows),), generator=self.rng)]
        return self.network.encode(rows * masks, _HIDDEN_SHARE * self.dropout, self.rng)

    def _nodes(self, codes: Tensor, batch: Tensor) -> Tensor:
        """Z, centred. The default standardises the codes, so that the cut means the same for each."""
        codes = codes - codes.mean(0)
        return torch.cat(
            [codes if self.paper else codes / (codes.square().mean(0) + 1e-6).sqrt(), self.block[batch]], 1
        )

    def _label_block(self, given: np.ndarray) -> Tensor:
        """The paper takes a class as one number. The default has a whitened one-hot block, which has no order."""
        if self.paper or not self.classes:
            return torch.tensor(given - given.mean(), dtype=torch.float32)[:, None]
        one_hot = functional.one_hot(self.labels).double()[:, 1:]
        return (torch.linalg.qr(one_hot - one_hot.mean(0)).Q * len(one_hot) ** 0.5).float()

    @torch.no_grad()
    def _draw(self, count: int) -> tuple[Tensor, Tensor]:
        """Rows and their codes under training's noise. Without it, codes know the labels of these rows by heart."""
        count = len(self.rows) if self.paper else count
        batch = torch.randperm(len(self.rows), generator=self.rng).repeat(1 + count // len(self.rows))[:count]
        return batch, torch.cat([self._noisy_codes(self.rows[part]) for part in batch.split(512)])

    def _find_blanket(self) -> Dag:
        """Steps 7 and 8. With no structure loss, as in the paper's ablation, the codes are not split either."""
        batch, codes = self._draw(_DRAWS)
        nodes = self._nodes(codes, batch).double().numpy()
        covariance = nodes.T @ nodes / len(nodes)
        dag = fit_dag(covariance, self.node_of, 0.0 if self.paper else SPARSITY)
        self.dag = dag if self.paper else completed(dag, covariance)
        self.weights = torch.tensor(self.dag.weights, dtype=torch.float32)
        splits = self.settings.structure_weight > 0 and self.blanket.any()
        self.network.blanket = torch.tensor(self.blanket | (not splits), dtype=torch.float32)
        return self.dag

    def _fit_classifier(self) -> None:
        """On the last blanket. Its outputs are then put in the order of the user's classes."""
        batch, codes = self._draw(_BATCH * self.steps)
        read, labels = self.network.blanket.bool(), self.labels[batch]
        if self.classes:  # a rare class may have missed the draw
            first = torch.tensor(np.unique(self.labels.numpy(), return_index=True)[1])
            codes, labels = (
                torch.cat([codes, self.network.encode(self.rows[first]).detach()]),
                torch.cat([labels, self.labels[first]]),
            )
        centre, spread = codes[:, read].mean(0), codes[:, read].std(0) + 1e-6
        model = LogisticRegression(C=0.1, max_iter=200) if self.classes else Ridge()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(((codes[:, read] - centre) / spread).double().numpy(), labels.numpy())
        weight = torch.zeros(np.size(model.intercept_), self.codes)
        weight[:, read] = torch.tensor(model.coef_, dtype=torch.float32) / spread
        bias = torch.tensor(model.intercept_, dtype=torch.float32).reshape(-1) - weight[:, read] @ centre
        if self.classes == 2:
            weight, bias = torch.cat([-weight, weight]) / 2, torch.cat([-bias, bias]) / 2
        order = self.output_order
        self.network.classifier.load_state_dict({"weight": weight[order], "bias": bias[order]})

    @torch.no_grad()
    def _sharpen_decoder(self) -> None:
        """It learned from noisy codes, and so blurs. Its last layer is fitted again on clean ones."""
        rows = self.rows[:: 1 + len(self.rows) // 5000]
        read = self.network.unfold(self.network.encode(rows)).double()
        centre = read.mean(0)
        gram = (read - centre).T @ (read - centre)
        gram += (_DECODER_RIDGE * gram.diagonal().mean() + 1e-9) * torch.eye(len(gram))
        weight = torch.linalg.solve(gram, (read - centre).T @ rows.double()).T
        self.network.decoder[-1].load_state_dict({"weight": weight, "bias": rows.mean(0) - weight @ centre})


def _dropout_rates(rows: Tensor, counts: bool) -> Tensor:
    """A column is hidden the more often, the better the others can stand in for it. Counts are noisy by nature."""
    rows = rows[:: 1 + len(rows) // 5000].double()
    count, slots = rows.shape
    most = max(_DROPOUT * slots / (slots + _HALF_DROPOUT_SLOTS), min(1 - _ENOUGH_SLOTS / slots, _MOST_DROPOUT))
    if counts or 2 * slots > count:
        return torch.full((slots,), most)
    correlations = torch.corrcoef(rows.T).reshape(slots, slots).nan_to_num().fill_diagonal_(1.001)
    unexplained = count / (count - slots) / torch.linalg.inv(correlations).diagonal()
    return most * (1 - unexplained).clamp(0, 1).float()
