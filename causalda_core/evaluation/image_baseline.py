"""The source-only baseline for images."""

import numpy as np
import torch

from causalda_core.data.images import prepare_images
from causalda_core.data.roles import Split
from causalda_core.io.images.pixels import as_pixels
from causalda_core.models.domain_model import DomainModel
from causalda_core.models.images.backend import source_only_predictor
from causalda_core.models.images.real_images import RealImages
from causalda_core.models.images.recipe import ImageRecipe
from causalda_core.stats.threads import one_thread


def same_network(model: DomainModel, data: Split, images: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Predictions of the model's own kind of predictor, with augmentation and as much training, but no adapting."""
    prepared = prepare_images(data.images, data.y, data.domain, data.task)
    batches = int(model._images.predictor.batches)
    predictor = source_only_predictor(RealImages.of(prepared), ImageRecipe(), batches, seed)
    with one_thread():
        guesses = predictor(as_pixels(images), torch.zeros(len(images), dtype=torch.long)).argmax(1)
    return {"Same network": prepared.table.encoder.columns[-1].predictions(guesses.numpy())}
