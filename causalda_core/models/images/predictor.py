"""The predictor: one convolutional network that reads every domain in the common frame, and its training."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from causalda_core.models.images.augmentation import augment
from causalda_core.models.images.generator import GeneratorNetwork
from causalda_core.models.images.networks import Classifier, Shape, seeded
from causalda_core.models.images.real_images import UNLABELLED, RealImages, as_tensor, at_most, pick
from causalda_core.models.images.recipe import ImageRecipe
from causalda_core.models.images.warp import Views
from causalda_core.models.optimisation import Report, minimise

_ROUND = 250
"""Batches between two rounds of guessing."""
_MOST_GUESSES = 8000
SMOOTHING = 0.05


class ImagePredictor(nn.Module):
    batches: Tensor
    """How long it has trained, which a fair baseline matches."""

    def __init__(self, shape: Shape, classes: int, views: Views, rng: torch.Generator) -> None:
        super().__init__()
        self.views, self.network = views, seeded(lambda: Classifier(shape, classes), rng).eval()
        self.register_buffer("batches", torch.tensor(0))

    @torch.no_grad()
    def forward(self, pixels: np.ndarray, domain: Tensor) -> Tensor:
        """Bytes of shape (n, h, w, c), and each image's domain → a smoothed probability for each class."""
        answers = [torch.empty(0, self.network.head.out_features)]
        for start in range(0, len(pixels), 128):
            rows = slice(start, start + 128)
            answers.append(self.network(self.views.undo(as_tensor(pixels[rows]), domain[rows])).softmax(1))
        return torch.cat(answers)

    def probabilities(self, pixels: np.ndarray, domain: Tensor) -> Tensor:
        """Training spreads a little of every label over all classes. This takes most of that back."""
        smoothed = self(pixels, domain)
        return functional.normalize(torch.maximum(smoothed - SMOOTHING / smoothed.shape[1], smoothed / 50), p=1)

    def guesses(self, real: RealImages, share: float, rng: torch.Generator) -> Tensor:
        """The labels, with the surest ``share`` of each class's guesses filled in, domain by domain.

        One bar for all classes would favour the easy ones, which then swallow the rest.
        """
        labels = real.labels.clone()
        unlabelled = [rows for rows in real.by_domain(real.labels == UNLABELLED) if len(rows)]
        for rows in unlabelled:
            rows = at_most(rows, _MOST_GUESSES // len(unlabelled), rng)
            sureness, guess = self(real.pixels[rows.numpy()], real.domain[rows]).max(1)
            for label in guess.unique():
                ranked = rows[guess == label][sureness[guess == label].argsort(descending=True, stable=True)]
                labels[ranked[: max(1, round(share * len(ranked)))]] = label
        return labels


@dataclass
class PredictorTraining:
    """Each batch mixes labelled images, generated target images, and unlabelled images under guessed labels."""

    predictor: ImagePredictor
    real: RealImages
    generator: GeneratorNetwork | None
    recipe: ImageRecipe
    rng: torch.Generator

    def run(self, batches: int, share: Callable[[float], float], report: Report | None) -> None:
        """``share`` gives, for the part of the batches that is done, how many of the guesses to trust."""
        real, recipe, network = self.real, self.recipe, self.predictor.network
        labelled = real.chances(real.labels != UNLABELLED)
        guessing = recipe.self_training and bool((real.labels == UNLABELLED).any())
        labels, guessed = real.labels, None
        period = max(1, min(_ROUND, batches // 4))

        def objective(batch: int) -> tuple[Tensor, dict[str, float]]:
            nonlocal labels, guessed
            if guessing and batch % period == 0 and (trusted := share(batch / batches)) > 0:
                network.eval()
                labels = self.predictor.guesses(real, trusted, self.rng)
                guessed = real.chances(labels != real.labels)
            made = round(recipe.batch * recipe.generated_share) if self.generator else 0
            own = 0 if guessed is None else (recipe.batch - made) // 2
            rows = labelled.draw(recipe.batch - made - own, self.rng)
            rows = rows if guessed is None else torch.cat([rows, guessed.draw(own, self.rng)])
            images, truth = self._batch(rows, labels[rows], made)
            loss = functional.cross_entropy(network.train()(images), truth, label_smoothing=SMOOTHING)
            self.predictor.batches += 1
            return loss, {"predictor": loss.item()}

        network.requires_grad_(True)
        minimise(objective, network.parameters(), batches, recipe.predictor_rate, report)
        network.requires_grad_(False).eval()

    @torch.no_grad()
    def _batch(self, rows: Tensor, labels: Tensor, made: int) -> tuple[Tensor, Tensor]:
        real, views, rng = self.real, self.predictor.views, self.rng
        domain = real.domain[rows]
        images = [views.undo(real[rows], domain)] if len(rows) else []
        if self.generator is not None and made:
            targets = pick((real.is_target | ~real.is_target.any()).nonzero()[:, 0], made, rng)
            wanted = pick(real.labels[real.labels != UNLABELLED], made, rng)
            images.append(self.generator.common(wanted, self.generator.noise(made, rng), self.generator.theta[targets]))
            labels, domain = torch.cat([labels, wanted]), torch.cat([domain, targets])
        batch = torch.cat(images)
        return (augment(batch, views.tones(domain)[2], rng) if self.recipe.augmentation else batch), labels
