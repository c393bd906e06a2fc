"""A fit on images, stage by stage.

1. Align the domains: find each one's view of the common frame, and from the views its θ.
2. Train the generator briefly on the labelled images.
3. Train a first predictor, and let it guess the missing labels.
4. Correct the targets' views with those guesses, and train the generator on all domains.
5. Sharpen the generator by an MMD on the predictor's features.
6. Train the predictor further, on labelled, generated and guessed images.

The paper's recipe has two stages instead: an adversarial generator, and a predictor on what it generates.
"""

from collections.abc import Mapping

import numpy as np
import torch

from causalda_core.models.images import alignment
from causalda_core.models.images.dcgan import train_adversarially
from causalda_core.models.images.generator import CodeGenerator
from causalda_core.models.images.generator_training import GeneratorTraining
from causalda_core.models.images.model import ImageModel, channels_last
from causalda_core.models.images.predictor import PredictorTraining
from causalda_core.models.images.real_images import UNLABELLED, RealImages, at_most
from causalda_core.models.images.recipe import ImageRecipe
from causalda_core.models.images.theta import place_domains
from causalda_core.models.optimisation import Report
from causalda_core.progress import Progress, Step, goes_on

_PREVIEW_CLASSES, _PREVIEW_STYLES = 10, 3
_FEWEST_BATCHES = 60
"""However early a stop comes, the predictor gets this much training on the labelled images."""


# Schedules for self-training: the share of its guesses that the predictor trusts, given the share of the stage done.


def _none(done: float) -> float:
    return 0


def _few_then_more(done: float) -> float:
    return done if done > 0.4 else 0


def _nearly_all(done: float) -> float:
    return 0.85 + 0.15 * done


class ImageFit:
    """One fit. If ``progress`` stops it, the later stages are skipped and ``stopped`` is set."""

    def __init__(
        self, real: RealImages, recipe: ImageRecipe, seed: int, progress: Progress | None, preview_order: list[int]
    ) -> None:
        """``preview_order`` lists the domains in the order in which previews show them."""
        self.real, self.recipe, self.progress, self.preview_order = real, recipe, progress, preview_order
        self.rng = torch.Generator().manual_seed(seed)
        self.done, self.stopped = 0, False
        self.fitted: ImageModel | None = None

    def run(self, theta_dim: int | None) -> ImageModel:
        # Once glibc has freed a block this large, it reuses memory instead of asking the system at every batch.
        torch.empty(30 * 2**20, dtype=torch.uint8)
        fitted = self._fit_adversarially(theta_dim) if self.recipe.adversarial else self._fit_in_common_frame(theta_dim)
        if self.stopped and fitted.predictor.batches < _FEWEST_BATCHES:
            source_only = PredictorTraining(fitted.predictor, self.real, None, ImageRecipe(), self.rng)
            source_only.run(_FEWEST_BATCHES, _none, None)
        self._count_classes(fitted)
        return fitted

    def _fit_in_common_frame(self, theta_dim: int | None) -> ImageModel:
        real, recipe, rng = self.real, self.recipe, self.rng
        views = alignment.align(real, rng, lambda: self._report("Lining up the domains", {}, batches=0))
        theta = place_domains(real, views, theta_dim, rng)
        fitted = self._new_model("default", theta.shape[1])
        generator, predictor = fitted.generator, fitted.predictor
        assert isinstance(generator, CodeGenerator)
        generator.theta, predictor.views = theta, views
        generator.fit_view_line(views)
        drawing = GeneratorTraining(generator, real, views, recipe, rng)
        reading = PredictorTraining(predictor, real, generator, recipe, rng)

        drawing.train_autoencoder(real.labels, recipe.first_sketch, self._stage("Learning to draw"))
        if not self.stopped:
            reading.run(recipe.first_predictor, _few_then_more, self._stage("Learning to read"))
        if not self.stopped:
            labels = predictor.pseudo_labels(real, 0.9, rng)
            alignment.realign_by_class(real, labels, views, rng)
            generator.fit_view_line(views)
            drawing.train_autoencoder(labels, recipe.sketch, self._stage("Drawing every domain"))
            if not self.stopped:
                drawing.match_features(labels, predictor.network, self._stage("Sharpening"))
                drawing.match_class_means(labels)
        if not self.stopped:
            reading.run(recipe.predictor, _nearly_all, self._stage("Training the predictor"))
        return fitted

    def _fit_adversarially(self, theta_dim: int | None) -> ImageModel:
        fitted = self._new_model("paper", theta_dim or 1)
        train_adversarially(fitted.generator, self.real, self.recipe, self.rng, self._stage("Training the generator"))
        if not self.stopped:
            reading = PredictorTraining(fitted.predictor, self.real, fitted.generator, self.recipe, self.rng)
            reading.run(self.recipe.predictor, _none, self._stage("Training the predictor"))
        return fitted

    def _new_model(self, preset: str, theta_dim: int) -> ImageModel:
        """Build the untrained networks, and keep them for the previews."""
        real = self.real
        self.fitted = ImageModel(preset, real.shape, real.classes, real.domains, theta_dim, self.rng)
        return self.fitted

    def _count_classes(self, fitted: ImageModel) -> None:
        """Record each domain's class shares. An unlabelled image counts for the class that is predicted for it."""
        real = self.real
        for domain, rows in enumerate(real.by_domain()):
            labels = real.labels[rows]
            counts = torch.bincount(labels[labels != UNLABELLED], minlength=real.classes).float()
            if len(unlabelled := rows[labels == UNLABELLED]):
                sample = at_most(unlabelled, 4000, self.rng)
                predicted = fitted.predictor(real.pixels[sample.numpy()], real.domain[sample]).argmax(1)
                counts += torch.bincount(predicted, minlength=real.classes) * len(unlabelled) / len(sample)
            fitted.shares[domain] = counts / counts.sum()
        counts = torch.bincount(real.labels[real.labels != UNLABELLED], minlength=real.classes)
        fitted.shares[-1] = counts / counts.sum()

    def _stage(self, name: str) -> Report:
        """A callback that reports each batch under this stage's name."""
        return lambda figures: self._report(name, figures)

    def _report(self, stage: str, figures: Mapping[str, float], batches: int = 1) -> bool:
        self.done += batches
        step = Step(stage, self.done, self.recipe.batches, figures, self._preview if self.fitted else None)
        self.stopped = self.stopped or not goes_on(self.progress, step)
        return not self.stopped

    def _preview(self) -> np.ndarray:
        """Some images of each domain and class. They have their own noise, so that looking does not change the fit."""
        assert self.fitted is not None
        generator, classes = self.fitted.generator, min(self.real.classes, _PREVIEW_CLASSES)
        labels = torch.arange(classes).repeat_interleave(_PREVIEW_STYLES)
        noise = generator.noise(len(labels), torch.Generator().manual_seed(0))
        sheets = torch.stack(
            [generator.generate(labels, noise, generator.theta[domain]) for domain in self.preview_order]
        )
        return channels_last(sheets.unflatten(1, (classes, _PREVIEW_STYLES)))
