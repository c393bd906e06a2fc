"""A whole fit on images, stage by stage."""

from collections.abc import Mapping

import numpy as np
import torch

from causalda_core.models.images import alignment
from causalda_core.models.images.dcgan import PAPER, train_adversarially
from causalda_core.models.images.generator import CodeGenerator
from causalda_core.models.images.generator_training import GeneratorTraining
from causalda_core.models.images.model import ImageModel, channels_last
from causalda_core.models.images.predictor import PredictorTraining
from causalda_core.models.images.real_images import UNLABELLED, RealImages, at_most
from causalda_core.models.images.recipe import ImageRecipe
from causalda_core.models.images.theta import place_domains
from causalda_core.models.optimisation import Report
from causalda_core.progress import Progress, Step, goes_on

RECIPES = {"default": ImageRecipe(), "paper": PAPER}
_PREVIEW_CLASSES, _PREVIEW_STYLES = 10, 3
_FEWEST_BATCHES = 60
"""However early a stop comes, the predictor gets this much training on the labelled images."""


# How many of its own guesses the predictor trusts, by the part of a stage that is done.


def _none(done: float) -> float:
    return 0


def _few_then_more(done: float) -> float:
    return done if done > 0.4 else 0


def _nearly_all(done: float) -> float:
    return 0.85 + 0.15 * done


class ImageFit:
    def __init__(
        self, real: RealImages, recipe: ImageRecipe, seed: int, progress: Progress | None, shown: list[int]
    ) -> None:
        """``shown`` is the order of the domains in previews."""
        self.real, self.recipe, self.progress, self.shown = real, recipe, progress, shown
        self.rng = torch.Generator().manual_seed(seed)
        self.done, self.stopped = 0, False
        self.fitted: ImageModel | None = None

    def run(self, preset: str, theta_dim: int | None) -> ImageModel:
        # Once glibc has freed a block this large, it reuses memory instead of asking the system at every batch.
        torch.empty(30 * 2**20, dtype=torch.uint8)
        fitted = self._as_in_the_paper(theta_dim) if preset == "paper" else self._by_default(theta_dim)
        if self.stopped and fitted.predictor.batches < _FEWEST_BATCHES:
            PredictorTraining(fitted.predictor, self.real, None, ImageRecipe(), self.rng).run(
                _FEWEST_BATCHES, _none, None
            )
        self._count_classes(fitted)
        return fitted

    def _by_default(self, theta_dim: int | None) -> ImageModel:
        real, recipe, rng = self.real, self.recipe, self.rng
        views = alignment.align(real, rng, lambda: self._report("Lining up the domains", {}, batches=0))
        theta = place_domains(real, views, theta_dim, rng)
        fitted = self._start("default", theta.shape[1])
        generator, predictor = fitted.generator, fitted.predictor
        assert isinstance(generator, CodeGenerator)
        generator.theta, predictor.views = theta, views
        generator.follow(views)
        drawing = GeneratorTraining(generator, real, views, recipe, rng)
        reading = PredictorTraining(predictor, real, generator, recipe, rng)

        drawing.sketch(real.labels, recipe.first_sketch, self._stage("Learning to draw"))
        if not self.stopped:
            reading.run(recipe.first_predictor, _few_then_more, self._stage("Learning to read"))
        if not self.stopped:
            labels = predictor.guesses(real, 0.9, rng)
            alignment.refine(real, labels, views, rng)
            generator.follow(views)
            drawing.sketch(labels, recipe.sketch, self._stage("Drawing every domain"))
            if not self.stopped:
                drawing.polish(labels, predictor.network, self._stage("Sharpening"))
                drawing.match_class_means(labels)
        if not self.stopped:
            reading.run(recipe.predictor, _nearly_all, self._stage("Training the predictor"))
        return fitted

    def _as_in_the_paper(self, theta_dim: int | None) -> ImageModel:
        fitted = self._start("paper", theta_dim or 1)
        train_adversarially(fitted.generator, self.real, self.recipe, self.rng, self._stage("Training the generator"))
        if not self.stopped:
            reading = PredictorTraining(fitted.predictor, self.real, fitted.generator, self.recipe, self.rng)
            reading.run(self.recipe.predictor, _none, self._stage("Training the predictor"))
        return fitted

    def _start(self, preset: str, theta_dim: int) -> ImageModel:
        real = self.real
        self.fitted = ImageModel(preset, real.shape, real.classes, real.domains, theta_dim, self.rng)
        return self.fitted

    def _count_classes(self, fitted: ImageModel) -> None:
        """An unlabelled image counts for the class that is predicted for it."""
        real = self.real
        for domain, rows in enumerate(real.by_domain()):
            labels = real.labels[rows]
            counts = torch.bincount(labels[labels != UNLABELLED], minlength=real.classes).float()
            if len(gaps := rows[labels == UNLABELLED]):
                some = at_most(gaps, 4000, self.rng)
                guesses = fitted.predictor(real.pixels[some.numpy()], real.domain[some]).argmax(1)
                counts += torch.bincount(guesses, minlength=real.classes) * len(gaps) / len(some)
            fitted.shares[domain] = counts / counts.sum()
        counts = torch.bincount(real.labels[real.labels != UNLABELLED], minlength=real.classes)
        fitted.shares[-1] = counts / counts.sum()

    def _stage(self, name: str) -> Report:
        return lambda figures: self._report(name, figures)

    def _report(self, stage: str, figures: Mapping[str, float], batches: int = 1) -> bool:
        self.done += batches
        step = Step(stage, self.done, self.recipe.batches, figures, self._preview if self.fitted else None)
        self.stopped = self.stopped or not goes_on(self.progress, step)
        return not self.stopped

    def _preview(self) -> np.ndarray:
        """It has its own noise, so that looking does not change the fit."""
        assert self.fitted is not None
        generator, classes = self.fitted.generator, min(self.real.classes, _PREVIEW_CLASSES)
        labels = torch.arange(classes).repeat_interleave(_PREVIEW_STYLES)
        noise = generator.noise(len(labels), torch.Generator().manual_seed(0))
        sheets = torch.stack([generator.generate(labels, noise, generator.theta[domain]) for domain in self.shown])
        return channels_last(sheets.unflatten(1, (classes, _PREVIEW_STYLES)))
