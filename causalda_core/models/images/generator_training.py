"""Training the generator: first as a conditional variational autoencoder, then by MMD on learned features."""

import torch
from torch import Tensor
from torch.nn import functional

from causalda_core.models.images.generator import CodeGenerator
from causalda_core.models.images.networks import Classifier, ImageEncoder, seeded
from causalda_core.models.images.predictor import SMOOTHING
from causalda_core.models.images.real_images import UNLABELLED, RealImages, at_most, pick
from causalda_core.models.images.recipe import ImageRecipe
from causalda_core.models.images.theta import line_through
from causalda_core.models.images.warp import Views
from causalda_core.models.optimisation import Report, minimise
from causalda_core.stats.mmd import median_distance, mmd

_CODE_COST = 0.7
"""The weight of the autoencoder's KL term."""
_MMD_WEIGHT = 1000.0
_TEXTURE_WEIGHT = 300.0
_DIRECTIONS, _PLACES = 24, 2000
_CLASS_WEIGHT = 3.0
_MOST_CODES = 20_000
_RIDGE = 0.01
_DOUBT = 50
"""A class mean of this many images is believed by half."""


class GeneratorTraining:
    """The ``labels`` that each stage takes may hold guesses. Images without one are left out."""

    def __init__(
        self, generator: CodeGenerator, real: RealImages, views: Views, recipe: ImageRecipe, rng: torch.Generator
    ) -> None:
        self.generator, self.real, self.views, self.recipe, self.rng = generator, real, views, recipe, rng
        self.encoder = seeded(lambda: ImageEncoder(real.shape, real.classes, generator.theta.shape[1]), rng)
        self.weights = torch.where(real.is_target, recipe.target_weight, 1.0)

    def sketch(self, labels: Tensor, batches: int, report: Report) -> None:
        chances = self.real.chances(labels != UNLABELLED, self.weights)

        def objective(_: int) -> tuple[Tensor, dict[str, float]]:
            loss = self._misfit(*self._batch(chances.draw(self.recipe.batch, self.rng), labels))
            return loss, {"misfit": loss.item()}

        weights = [*self.generator.parameters(), *self.encoder.parameters()]
        minimise(objective, weights, batches, self.recipe.generator_rate, report)
        self._fit_styles(labels)

    def polish(self, labels: Tensor, critic: Classifier, report: Report) -> None:
        """Match generated to real images, one domain a batch, in the features that the predictor has learned.

        The autoencoder's loss stays, and keeps the codes' meaning.
        """
        real, generator, rng = self.real, self.generator, self.rng
        anywhere = real.chances(labels != UNLABELLED, self.weights)
        within = real.by_domain(labels != UNLABELLED)

        def objective(_: int) -> tuple[Tensor, dict[str, float]]:
            domain = int(real.domain[anywhere.draw(1, rng)])
            images, classes, theta = self._batch(pick(within[domain], self.recipe.batch, rng), labels)
            made = generator.common(classes, generator.noise(len(classes), rng), theta)
            real_early, real_late = critic.features(images)
            early, late = critic.features(made)
            pairs = [(real_early.mean((2, 3)), early.mean((2, 3))), (real_late, late)]
            distance = torch.stack([mmd(a, b, median_distance(a)) for a, b in pairs]).mean()
            texture = 3 * _local_gap(images, made, 3, rng) + _local_gap(real_early, early, 1, rng)
            misread = functional.cross_entropy(critic.head(late), classes, label_smoothing=SMOOTHING)
            misfit = self._misfit(*self._batch(anywhere.draw(self.recipe.batch // 2, rng), labels))
            loss = misfit + _MMD_WEIGHT * distance + _TEXTURE_WEIGHT * texture + _CLASS_WEIGHT * misread
            return loss, {"misfit": misfit.item(), "feature_mmd": distance.item()}

        minimise(objective, generator.parameters(), self.recipe.polish, self.recipe.generator_rate / 6, report)

    @torch.no_grad()
    def match_class_means(self, labels: Tensor) -> None:
        """Close the joint MMD under a linear kernel, which small batches leave too noisy to learn from."""
        real, generator = self.real, self.generator
        count = max(100, _MOST_CODES // 2 // (real.classes * real.domains))
        for label in range(real.classes):
            noise, shifts = generator.noise(count, self.rng), []
            groups = [at_most(rows, 1000, self.rng) for rows in real.by_domain(labels == label)]
            for rows, theta in zip(groups, generator.theta, strict=True):
                if len(rows):
                    logits = generator.logits(torch.full((count,), label), noise, theta.expand(count, -1))
                    shift = _shift_to(logits.flatten(1), self._batch(rows, labels)[0].mean(0).flatten())
                    shifts.append(shift * len(rows) / (len(rows) + _DOUBT))
                else:
                    shifts.append(torch.zeros(generator.retouch.shape[2]))
            generator.retouch[label] = line_through(generator.theta, torch.stack(shifts))

    def _batch(self, rows: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        domain = self.real.domain[rows]
        return self.views.undo(self.real[rows], domain), labels[rows], self.generator.theta[domain]

    def _misfit(self, images: Tensor, labels: Tensor, theta: Tensor) -> Tensor:
        """The negative evidence lower bound, on the same scale for every size of image, and 0 for a perfect copy."""
        mean, spread = self.encoder(images, labels, theta)
        codes = mean + (spread / 2).exp() * torch.randn(mean.shape, generator=self.rng)
        logits = self.generator.decoder(labels, codes, theta)
        floor = (torch.special.entr(images) + torch.special.entr(1 - images)).mean()
        copying = 28 * 28 * (functional.binary_cross_entropy_with_logits(logits, images) - floor)
        return copying + _CODE_COST * (mean.square() + spread.exp() - 1 - spread).sum(1).mean() / 2

    @torch.no_grad()
    def _fit_styles(self, labels: Tensor) -> None:
        groups = self.real.by_domain(labels != UNLABELLED)
        rows = torch.cat([at_most(group, _MOST_CODES // len(groups), self.rng) for group in groups])
        codes = torch.cat([self.encoder(*self._batch(part, labels))[0] for part in rows.split(500)])
        seed = int(torch.randint(2**31, (), generator=self.rng))
        self.generator.fit_styles(codes, labels[rows], self.generator.theta[self.real.domain[rows]], seed)


def _shift_to(logits: Tensor, means: Tensor) -> Tensor:
    """What to add to each pixel's logits to give it this mean. The ridge leaves the background alone."""
    shift = torch.zeros_like(means)
    for _ in range(3):
        values = (logits + shift).sigmoid()
        shift += (means - values.mean(0) - _RIDGE * shift) / ((values * (1 - values)).mean(0) + _RIDGE)
        shift.clamp_(-2, 2)
    return shift


def _local_gap(real: Tensor, made: Tensor, side: int, rng: torch.Generator) -> Tensor:
    """How unlike two batches are in their small patches, wherever those lie: a sliced Wasserstein distance.

    A batch has few images but thousands of patches, so this sees faint or ragged strokes that the MMD misses.
    """
    directions = torch.randn(_DIRECTIONS, real.shape[1], side, side, generator=rng)
    directions = functional.normalize(directions.flatten(1)).view_as(directions)
    a, b = (functional.conv2d(maps, directions, stride=side).transpose(0, 1).flatten(1) for maps in (real, made))
    places = torch.randperm(a.shape[1], generator=rng)[:_PLACES]
    return (a[:, places].sort(1).values - b[:, places].sort(1).values).abs().mean()
