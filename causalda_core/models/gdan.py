"""GDAN, the generative domain adaptation network (Gong, Zhang et al., 2018, section 4)."""

from typing import Any

from causalda_core.data.dataset import Dataset
from causalda_core.data.images import is_images
from causalda_core.errors import InputError
from causalda_core.models.description import Description
from causalda_core.models.estimator import DomainModel
from causalda_core.models.fitted import Fitted
from causalda_core.models.fitting import Fit
from causalda_core.models.images.fitted import FittedImages
from causalda_core.models.images.learning import learn_images
from causalda_core.models.reporter import Reporter
from causalda_core.models.structure import one_module
from causalda_core.progress import Progress
from causalda_core.settings import PRESETS, TrainingSettings, require_choice


class GDAN(DomainModel):
    """One generator X = g(Y, E, θ) for all domains, each of which has its own small θ.

    It needs no graph, and any column may change. A target's predictor learns from rows generated at its θ.
    X is a table, or images of shape (n, h, w) or (n, h, w, c): uint8 or floats in 0-1, at most 64 a side.

    Args:
        theta_dim: The coordinates of θ. By default one fewer than there are domains, and at most 3; for images,
            only as many of those as the domains clearly differ in.
        preset: "default", or for images "paper": the paper's DCGAN generator and adversarial kernel.
        task: "classification", "regression", or "auto", which takes text, booleans and up to 20 distinct
            whole numbers as classes.
        steps, batch_size, learning_rate: The generator's training, by Adam. Images train in several stages, which
            these scale: twice the default ``steps`` makes every stage twice as long.
        target_weight: The paper's λ: the weight of the unlabelled domains in the loss.
        random_state: A seed, for a fit that can be repeated.
    """

    kind = "gdan"

    def __init__(
        self,
        theta_dim: int | None = TrainingSettings.theta_dim,
        *,
        preset: str = "default",
        task: str = "auto",
        steps: int = TrainingSettings.steps,
        batch_size: int = TrainingSettings.batch_size,
        learning_rate: float = TrainingSettings.learning_rate,
        target_weight: float = TrainingSettings.target_weight,
        random_state: Any = None,
    ) -> None:
        self.theta_dim = theta_dim
        self.preset = preset
        self.task = task
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.target_weight = target_weight
        self.random_state = random_state

    def _learn(
        self, X: Any, y: Any, domain: Any, settings: TrainingSettings, seed: int, progress: Progress | None
    ) -> tuple[Description, Fitted | FittedImages]:
        require_choice("preset", self.preset, PRESETS)
        if is_images(X):
            return learn_images(X, y, domain, self.task, self.preset, settings, seed, progress)
        if self.preset == "paper":
            raise InputError("The paper's preset is for images, and these data are a table. Leave the preset out.")
        return super()._learn(X, y, domain, settings, seed, progress)

    def _fit(self, data: Dataset, about: Description, settings: TrainingSettings, seed: int, reporter: Reporter) -> Fit:
        structure = one_module(data.encoder, len(data.domains), settings.theta_dim)
        return Fit(data, structure, data.features, seed).run(settings, reporter)

    def _coordinate_name(self, nodes: tuple[str, ...], number: int, of: int) -> str:
        return f"theta_{number}"
