"""The predictor: one convolutional network that reads every domain in the common frame, and its training.

It learns from a target in two ways: from images generated at the target's θ, and by *self-training*, in which its
surest guesses for unlabelled images serve as labels (*pseudo-labels*).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from causalda_core.models.images.generator import GeneratorNetwork
from causalda_core.models.images.networks import Classifier, Shape, seeded
from causalda_core.models.images.real_images import UNLABELLED, RealImages, as_tensor, at_most, pick
from causalda_core.models.images.recipe import ImageRecipe
from causalda_core.models.images.warp import Views, augment
from causalda_core.models.optimisation import Report, minimise

_BATCHES_BETWEEN_GUESSES = 250
_MOST_GUESSES = 8000
"""The most unlabelled images in one round of guessing, over all domains. It bounds the round's cost."""
_CHUNK, _MOST_FEATURES = 128, 384
SMOOTHING = 0.05
"""Label smoothing: the share of each label that training spreads evenly over all classes."""


class ImagePredictor(nn.Module):
    batches: Tensor
    """The number of batches it was trained on. The source-only baseline gets as many."""

    def __init__(self, shape: Shape, classes: int, views: Views, rng: torch.Generator) -> None:
        super().__init__()
        self.views, self.network = views, seeded(lambda: Classifier(shape, classes), rng).eval()
        self.register_buffer("batches", torch.tensor(0))

    @torch.no_grad()
    def forward(self, pixels: np.ndarray, domain: Tensor) -> Tensor:
        """Bytes of shape (n, h, w, c), and each image's domain → a smoothed probability for each class."""
        answers = [torch.empty(0, self.network.head.out_features)]
        for start in range(0, len(pixels), _CHUNK):
            rows = slice(start, start + _CHUNK)
            answers.append(self.network(self.views.undo(as_tensor(pixels[rows]), domain[rows])).softmax(1))
        return torch.cat(answers)

    def probabilities(self, pixels: np.ndarray, domain: Tensor) -> Tensor:
        """Each class's probability, with most of the label smoothing undone."""
        return _unsmoothed(self(pixels, domain))

    @torch.no_grad()
    def with_features(self, pixels: np.ndarray, domain: Tensor) -> tuple[Tensor, Tensor]:
        """The `probabilities` of at least one image, and the network's last features, pooled to a few hundred."""
        logits, pooled = [], []
        for start in range(0, len(pixels), _CHUNK):
            rows = slice(start, start + _CHUNK)
            features = self.network.features(self.views.undo(as_tensor(pixels[rows]), domain[rows]))[1]
            logits.append(self.network.head(features))
            pooled.append(functional.adaptive_avg_pool1d(features, min(_MOST_FEATURES, features.shape[1])))
        return _unsmoothed(torch.cat(logits).softmax(1)), torch.cat(pooled)

    def pseudo_labels(self, real: RealImages, share: float, rng: torch.Generator) -> Tensor:
        """The labels of all images, with the surest ``share`` of the guesses filled in.

        That share is taken within each class and domain. One threshold for all would favour the easy classes, which
        then swallow the rest.
        """
        labels = real.labels.clone()
        unlabelled = [rows for rows in real.by_domain(real.labels == UNLABELLED) if len(rows)]
        for rows in unlabelled:
            rows = at_most(rows, _MOST_GUESSES // len(unlabelled), rng)
            confidence, guess = self(real.pixels[rows.numpy()], real.domain[rows]).max(1)
            for label in guess.unique():
                ranked = rows[guess == label][confidence[guess == label].argsort(descending=True, stable=True)]
                labels[ranked[: max(1, round(share * len(ranked)))]] = label
        return labels


def _unsmoothed(smoothed: Tensor) -> Tensor:
    return functional.normalize(torch.maximum(smoothed - SMOOTHING / smoothed.shape[1], smoothed / 50), p=1)


@dataclass
class PredictorTraining:
    """Each batch mixes labelled images, generated target images, and unlabelled images under guessed labels."""

    predictor: ImagePredictor
    real: RealImages
    generator: GeneratorNetwork | None
    recipe: ImageRecipe
    rng: torch.Generator

    def run(self, batches: int, share: Callable[[float], float], report: Report | None) -> None:
        """Train for so many batches. ``share`` maps the share of them that is done to the share of guesses to trust."""
        real, recipe, network = self.real, self.recipe, self.predictor.network
        labelled = real.sampler(real.labels != UNLABELLED)
        guessing = recipe.self_training and bool((real.labels == UNLABELLED).any())
        labels, guessed = real.labels, None
        period = max(1, min(_BATCHES_BETWEEN_GUESSES, batches // 4))

        def objective(batch: int) -> tuple[Tensor, dict[str, float]]:
            nonlocal labels, guessed
            if guessing and batch % period == 0 and (trusted := share(batch / batches)) > 0:
                network.eval()
                labels = self.predictor.pseudo_labels(real, trusted, self.rng)
                guessed = real.sampler(labels != real.labels)
            generated_count = round(recipe.batch * recipe.generated_share) if self.generator else 0
            guessed_count = 0 if guessed is None else (recipe.batch - generated_count) // 2
            rows = labelled.draw(recipe.batch - generated_count - guessed_count, self.rng)
            rows = rows if guessed is None else torch.cat([rows, guessed.draw(guessed_count, self.rng)])
            images, truth = self._batch(rows, labels[rows], generated_count)
            loss = functional.cross_entropy(network.train()(images), truth, label_smoothing=SMOOTHING)
            self.predictor.batches += 1
            return loss, {"predictor": loss.item()}

        network.requires_grad_(True)
        minimise(objective, network.parameters(), batches, recipe.predictor_rate, report)
        network.requires_grad_(False).eval()

    @torch.no_grad()
    def _batch(self, rows: Tensor, labels: Tensor, generated_count: int) -> tuple[Tensor, Tensor]:
        """These real rows and some generated target images, in the common frame, and the labels of both."""
        real, views, rng = self.real, self.predictor.views, self.rng
        domain = real.domain[rows]
        images = [views.undo(real[rows], domain)] if len(rows) else []
        if self.generator is not None and generated_count:
            candidates = real.is_target.nonzero()[:, 0] if real.is_target.any() else torch.arange(real.domains)
            targets = pick(candidates, generated_count, rng)
            generated_labels = pick(real.labels[real.labels != UNLABELLED], generated_count, rng)
            noise = self.generator.noise(generated_count, rng)
            images.append(self.generator.common(generated_labels, noise, self.generator.theta[targets]))
            labels, domain = torch.cat([labels, generated_labels]), torch.cat([domain, targets])
        batch = torch.cat(images)
        return (augment(batch, views.tones(domain)[2], rng) if self.recipe.augmentation else batch), labels
