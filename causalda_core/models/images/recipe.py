"""How long and on what an image model trains. The constructor's settings scale these figures."""

from dataclasses import dataclass, replace

from causalda_core.settings import TYPICAL_STEPS, TrainingSettings

_TYPICAL_IMAGES = 5000
_SHORTEST, _LONGEST = 0.4, 4.0


@dataclass(frozen=True)
class ImageRecipe:
    batch: int = 64
    # The batches of each stage, in order.
    first_sketch: int = 300
    first_predictor: int = 400
    sketch: int = 1500
    polish: int = 250
    predictor: int = 700

    generator_rate: float = 0.003
    predictor_rate: float = 0.004
    target_weight: float = 1.0
    generated_share: float = 0.25
    self_training: bool = True
    augmentation: bool = True

    def scaled(self, settings: TrainingSettings, images: int) -> "ImageRecipe":
        """More images repay longer training, so its length grows with their square root, within limits."""
        length = (
            (settings.steps or TYPICAL_STEPS)
            / TYPICAL_STEPS
            * min(max((images / _TYPICAL_IMAGES) ** 0.5, _SHORTEST), _LONGEST)
        )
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
        return self.first_sketch + self.first_predictor + self.sketch + self.polish + self.predictor
