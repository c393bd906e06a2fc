"""GDAN, the generative domain adaptation network (Gong, Zhang et al., 2018, section 4)."""

from typing import Any

from causalda_core.data.dataset import Dataset
from causalda_core.errors import InputError
from causalda_core.files import PathLike
from causalda_core.io.images.pixels import is_images
from causalda_core.models.domain_model import DomainModel
from causalda_core.models.images.backend import learn_images
from causalda_core.models.images.model import ImageModel
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.generator.structure import Structure, one_module
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.reporter import Reporter
from causalda_core.progress import Progress
from causalda_core.settings import TrainingSettings

_PAPER_HIDDEN, _PAPER_NOISE = 128, 20


class GDAN(DomainModel):
    """One generator X = g(Y, E, θ) for all domains, each of which has its own small θ.

    It needs no graph, and any column may change. A target's predictor learns from rows generated at its θ.
    X is a table, or images of shape (n, h, w) or (n, h, w, c): uint8 or floats in 0-1, at most 64 a side.

    Args:
        theta_dim: The coordinates of θ. By default one fewer than there are domains, and at most 3; for images,
            only as many of those as the domains clearly differ in.
        preset: "default", or "paper" for the published networks, loss and optimiser.
        task: "classification", "regression", or "auto", which takes text, booleans and up to 20 distinct
            whole numbers as classes.
        steps: The generator's training steps. By default a table's go on until its losses stop falling. Images
            train in several stages, which this scales: 600 is the usual length, and 1,200 twice that.
        batch_size, learning_rate: Those of the generator. The paper's preset and images scale their own by these.
        target_weight: The paper's λ: the weight of the unlabelled domains in the loss.
        device: Where a table's generator trains: "auto" takes a CUDA GPU if there is one, or else "cpu".
        random_state: A seed, for a fit that can be repeated.
    """

    kind = "gdan"

    def __init__(
        self,
        theta_dim: int | None = TrainingSettings.theta_dim,
        *,
        preset: str = "default",
        task: str = "auto",
        steps: int | None = TrainingSettings.steps,
        batch_size: int = TrainingSettings.batch_size,
        learning_rate: float = TrainingSettings.learning_rate,
        target_weight: float = TrainingSettings.target_weight,
        device: str = TrainingSettings.device,
        random_state: Any = None,
    ) -> None:
        self.theta_dim = theta_dim
        self.preset = preset
        self.task = task
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.target_weight = target_weight
        self.device = device
        self.random_state = random_state

    def _learn(
        self,
        X: Any,
        y: Any,
        domain: Any,
        settings: TrainingSettings,
        seed: int,
        progress: Progress | None,
        checkpoint: PathLike | None,
    ) -> tuple[Schema, TabularModel | ImageModel]:
        if not is_images(X):
            return super()._learn(X, y, domain, settings, seed, progress, checkpoint)
        if checkpoint is not None or settings.device not in ("auto", "cpu"):
            raise InputError("Images train on the CPU, and keep no checkpoint. Leave checkpoint and device out.")
        return learn_images(X, y, domain, self.task, settings, seed, progress)

    def _plan(
        self, data: Dataset, schema: Schema, settings: TrainingSettings, seed: int, reporter: Reporter
    ) -> tuple[Dataset, Structure, list[str]]:
        structure = one_module(data.encoder, len(data.domains), settings.theta_dim)
        if settings.preset == "paper":
            structure = structure.as_in_the_paper(_PAPER_HIDDEN, _PAPER_NOISE, settings.theta_dim)
        return data, structure, data.features

    def _coordinate_name(self, nodes: tuple[str, ...], number: int, of: int) -> str:
        return f"theta_{number}"
