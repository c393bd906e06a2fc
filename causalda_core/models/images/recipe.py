"""The recipe of a fit on images: the choices that shape the result, each with its reason.

The presets are values of it. The estimator's ``steps``, ``batch_size`` and ``learning_rate`` scale its figures.
"""

from dataclasses import dataclass, replace
from typing import Self

from causalda_core.settings import IMAGE_STEPS, TrainingSettings

_TYPICAL_IMAGES = 5000
"""The number of images for which the stages have the lengths given below."""
_SHORTEST, _LONGEST = 0.4, 4.0
"""The least and the most by which the number of images multiplies those lengths."""


@dataclass(frozen=True)
class ImageRecipe:
    adversarial: bool = False
    """Train the paper's DCGAN. By default the generator is a variational autoencoder's decoder followed by a warp,
    without which a small generator only fades one domain into another."""
    batch: int = 64
    """The images in a batch. On a CPU, many small steps learn more than a few large ones."""

    # The number of batches in each stage, in the order of `fit`

    first_sketch: int = 300
    """The generator on the labelled images. It is short, since it only has to help the first predictor."""
    first_predictor: int = 400
    """The first predictor, which has to guess the missing labels well enough for the next stage."""
    sketch: int = 1500
    """The generator's main training, on all domains. It decides how the samples look, so it is the longest."""
    polish: int = 250
    """The generator under an MMD on the predictor's features. It only removes blur, and its batches are costly."""
    predictor: int = 700
    """The final predictor, which goes on from the first."""

    generator_rate: float = 0.003
    predictor_rate: float = 0.004
    """The learning rates at the start of a stage. They fade to zero by its end."""
    target_weight: float = 1.0
    """The paper's λ: how much the targets count in the generator's training, beside the sources."""

    # What the predictor learns from

    generated_share: float = 0.25
    """The share of generated target images in a batch. It is small, since real images have more variety."""
    self_training: bool = True
    """Also learn from unlabelled images under the surest guesses. They show what the generator misses of a target."""
    augmentation: bool = True
    """Warp, blur and brighten images at random, so that small errors of alignment do no harm."""

    @classmethod
    def paper(cls) -> Self:
        """The published method: an adversarial generator, and a predictor that sees generated target images alone."""
        return cls(
            adversarial=True,
            first_sketch=0,
            first_predictor=0,
            polish=0,
            predictor=500,
            generator_rate=0.002,
            generated_share=1.0,
            self_training=False,
            augmentation=False,
        )

    def scaled(self, settings: TrainingSettings, images: int) -> Self:
        """This recipe, scaled as the caller scaled the default settings, and for this many images.

        More images repay longer training, so its length grows with their square root, within limits.
        """
        for_images = min(max((images / _TYPICAL_IMAGES) ** 0.5, _SHORTEST), _LONGEST)
        length = (settings.steps or IMAGE_STEPS) / IMAGE_STEPS * for_images
        pace = settings.learning_rate / TrainingSettings.learning_rate

        def longer(batches: int) -> int:
            return max(2, round(batches * length)) if batches else 0

        return replace(
            self,
            batch=max(8, round(self.batch * settings.batch_size / TrainingSettings.batch_size)),
            first_sketch=longer(self.first_sketch),
            first_predictor=longer(self.first_predictor),
            sketch=longer(self.sketch),
            polish=longer(self.polish),
            predictor=longer(self.predictor),
            generator_rate=self.generator_rate * pace,
            predictor_rate=self.predictor_rate * pace,
            target_weight=settings.target_weight,
        )

    @property
    def batches(self) -> int:
        """The batches of all stages together."""
        return self.first_sketch + self.first_predictor + self.sketch + self.polish + self.predictor


IMAGE_RECIPES = {"default": ImageRecipe(), "paper": ImageRecipe.paper(), "quick": ImageRecipe()}
"""A fit on images is made quick by ``steps``, so the quick preset is the default."""
