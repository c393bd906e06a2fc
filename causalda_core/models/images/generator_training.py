"""Training the image generator, in three stages.

1. As the decoder of a conditional variational autoencoder (VAE). That is stable, but its images are blurred.
2. By matching generated to real images in the predictor's features, with an MMD, which sharpens them.
3. By a last correction of each class's mean image.
"""

import torch
from torch import Tensor
from torch.nn import functional

from causalda_core.models.images.generator import CodeGenerator
from causalda_core.models.images.networks import Classifier, ImageEncoder, seeded
from causalda_core.models.images.predictor import SMOOTHING
from causalda_core.models.images.real_images import UNLABELLED, RealImages, at_most, pick
from causalda_core.models.images.recipe import ImageRecipe
from causalda_core.models.images.theta import linear_fit
from causalda_core.models.images.warp import Views
from causalda_core.models.optimisation import Report, minimise
from causalda_core.stats.mmd import median_distance, mmd

_KL_WEIGHT = 0.7
"""Below the 1 of a plain VAE, so that the codes keep more detail."""
_MMD_WEIGHT = 1000.0
_TEXTURE_WEIGHT = 300.0
_CLASS_WEIGHT = 3.0
"""These weigh the MMD, the patches' distance and the critic's loss, beside a VAE loss that sums over the pixels."""
_DIRECTIONS, _MOST_PATCHES = 24, 2000
"""The random projections of the sliced Wasserstein distance, and the patches that it compares."""
_MOST_CODES = 20_000
_RIDGE = 0.01
_SHRINKAGE_IMAGES = 50
"""The correction of a class mean is halved if it rests on this many images."""


class GeneratorTraining:
    """The stages. The ``labels`` that each takes may hold guesses, and images without a label are left out."""

    def __init__(
        self, generator: CodeGenerator, real: RealImages, views: Views, recipe: ImageRecipe, rng: torch.Generator
    ) -> None:
        self.generator, self.real, self.views, self.recipe, self.rng = generator, real, views, recipe, rng
        self.encoder = seeded(lambda: ImageEncoder(real.shape, real.classes, generator.theta.shape[1]), rng)
        self.weights = torch.where(real.is_target, recipe.target_weight, 1.0)

    def train_autoencoder(self, labels: Tensor, batches: int, report: Report) -> None:
        """Train the VAE, and then fit the distribution from which new codes are drawn."""
        sampler = self.real.sampler(labels != UNLABELLED, self.weights)

        def objective(_: int) -> tuple[Tensor, dict[str, float]]:
            loss = self._autoencoder_loss(*self._batch(sampler.draw(self.recipe.batch, self.rng), labels))
            return loss, {"misfit": loss.item()}

        weights = [*self.generator.parameters(), *self.encoder.parameters()]
        minimise(objective, weights, batches, self.recipe.generator_rate, report)
        self._fit_styles(labels)

    def match_features(self, labels: Tensor, critic: Classifier, report: Report) -> None:
        """Match generated to real images, one domain in each batch.

        The loss is the MMD of the ``critic``'s features, a distance between small patches, and the critic's loss on the
        generated images. The VAE's loss stays, so that the codes keep their meaning.
        """
        real, generator, rng = self.real, self.generator, self.rng
        any_domain = real.sampler(labels != UNLABELLED, self.weights)
        rows_by_domain = real.by_domain(labels != UNLABELLED)

        def objective(_: int) -> tuple[Tensor, dict[str, float]]:
            domain = int(real.domain[any_domain.draw(1, rng)])
            images, classes, theta = self._batch(pick(rows_by_domain[domain], self.recipe.batch, rng), labels)
            generated = generator.common(classes, generator.noise(len(classes), rng), theta)
            real_early, real_late = critic.features(images)
            early, late = critic.features(generated)
            pairs = [(real_early.mean((2, 3)), early.mean((2, 3))), (real_late, late)]
            distance = torch.stack([mmd(a, b, median_distance(a)) for a, b in pairs]).mean()
            texture = 3 * _patch_distance(images, generated, 3, rng) + _patch_distance(real_early, early, 1, rng)
            class_loss = functional.cross_entropy(critic.head(late), classes, label_smoothing=SMOOTHING)
            autoencoder_loss = self._autoencoder_loss(
                *self._batch(any_domain.draw(self.recipe.batch // 2, rng), labels)
            )
            loss = autoencoder_loss + _MMD_WEIGHT * distance + _TEXTURE_WEIGHT * texture + _CLASS_WEIGHT * class_loss
            return loss, {"misfit": autoencoder_loss.item(), "feature_mmd": distance.item()}

        minimise(objective, generator.parameters(), self.recipe.polish, self.recipe.generator_rate / 6, report)

    @torch.no_grad()
    def match_class_means(self, labels: Tensor) -> None:
        """Shift each pixel's logit so that each class's mean image matches the real one, in each domain.

        This minimises the joint MMD under a linear kernel, which is too noisy to learn from in small batches.
        """
        real, generator = self.real, self.generator
        count = max(100, _MOST_CODES // 2 // (real.classes * real.domains))
        for label in range(real.classes):
            noise, shifts = generator.noise(count, self.rng), []
            groups = [at_most(rows, 1000, self.rng) for rows in real.by_domain(labels == label)]
            for rows, theta in zip(groups, generator.theta, strict=True):
                if len(rows):
                    logits = generator.logits(torch.full((count,), label), noise, theta.expand(count, -1))
                    shift = _shift_to(logits.flatten(1), self._batch(rows, labels)[0].mean(0).flatten())
                    shifts.append(shift * len(rows) / (len(rows) + _SHRINKAGE_IMAGES))
                else:
                    shifts.append(torch.zeros(generator.retouch.shape[2]))
            generator.retouch[label] = linear_fit(generator.theta, torch.stack(shifts))

    def _batch(self, rows: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """These rows' images in the common frame, their labels, and their domains' θ."""
        domain = self.real.domain[rows]
        return self.views.undo(self.real[rows], domain), labels[rows], self.generator.theta[domain]

    def _autoencoder_loss(self, images: Tensor, labels: Tensor, theta: Tensor) -> Tensor:
        """The negative evidence lower bound. Its reconstruction term is scaled as if images had 28 × 28 pixels."""
        mean, log_variance = self.encoder(images, labels, theta)
        codes = mean + (log_variance / 2).exp() * torch.randn(mean.shape, generator=self.rng)
        logits = self.generator.decoder(labels, codes, theta)
        entropy = (torch.special.entr(images) + torch.special.entr(1 - images)).mean()
        reconstruction = 28 * 28 * (functional.binary_cross_entropy_with_logits(logits, images) - entropy)
        return reconstruction + _KL_WEIGHT * (mean.square() + log_variance.exp() - 1 - log_variance).sum(1).mean() / 2

    @torch.no_grad()
    def _fit_styles(self, labels: Tensor) -> None:
        """Encode some real images, and fit the generator's mixtures of Gaussians to their codes."""
        groups = self.real.by_domain(labels != UNLABELLED)
        rows = torch.cat([at_most(group, _MOST_CODES // len(groups), self.rng) for group in groups])
        codes = torch.cat([self.encoder(*self._batch(part, labels))[0] for part in rows.split(500)])
        seed = int(torch.randint(2**31, (), generator=self.rng))
        self.generator.fit_styles(codes, labels[rows], self.generator.theta[self.real.domain[rows]], seed)


def _shift_to(logits: Tensor, means: Tensor) -> Tensor:
    """Solve by Newton's method for the shift of each pixel's logit that gives it this mean. A ridge keeps the
    background as it is."""
    shift = torch.zeros_like(means)
    for _ in range(3):
        values = (logits + shift).sigmoid()
        shift += (means - values.mean(0) - _RIDGE * shift) / ((values * (1 - values)).mean(0) + _RIDGE)
        shift.clamp_(-2, 2)
    return shift


def _patch_distance(real: Tensor, generated: Tensor, side: int, rng: torch.Generator) -> Tensor:
    """The sliced Wasserstein distance between two batches' patches of ``side`` × ``side``, wherever those lie.

    A batch has few images but thousands of patches, so this sees faint or ragged strokes that the MMD misses.
    """
    directions = torch.randn(_DIRECTIONS, real.shape[1], side, side, generator=rng)
    directions = functional.normalize(directions.flatten(1)).view_as(directions)
    a, b = (functional.conv2d(maps, directions, stride=side).transpose(0, 1).flatten(1) for maps in (real, generated))
    places = torch.randperm(a.shape[1], generator=rng)[:_MOST_PATCHES]
    return (a[:, places].sort(1).values - b[:, places].sort(1).values).abs().mean()
