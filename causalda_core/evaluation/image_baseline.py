"""The source-only baseline for GDAN on images: the same network, without adapting."""

from dataclasses import replace

import numpy as np
import torch

from causalda_core.data.images import prepare_images
from causalda_core.data.roles import Split
from causalda_core.io.images.pixels import as_pixels
from causalda_core.models.images.predictor import ImagePredictor, PredictorTraining
from causalda_core.models.images.real_images import UNLABELLED, RealImages
from causalda_core.models.images.recipe import ImageRecipe
from causalda_core.models.images.warp import Views
from causalda_core.models.protocols import ImageGenerator
from causalda_core.stats.threads import one_thread


def same_network(model: ImageGenerator, data: Split, images: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Predict ``images`` with a network like the model's, trained as long and with the same augmentation."""
    prepared = prepare_images(data.images, data.y, data.domain, data.task)
    batches = int(model.image_networks_.predictor.batches)
    predictor = source_only_predictor(RealImages.of(prepared), ImageRecipe(), batches, seed)
    with one_thread():
        guesses = predictor(as_pixels(images), torch.zeros(len(images), dtype=torch.long)).argmax(1)
    return {"Same network": prepared.table.encoder.columns[-1].predictions(guesses.numpy())}


def source_only_predictor(real: RealImages, recipe: ImageRecipe, batches: int, seed: int) -> ImagePredictor:
    """Train GDAN's predictor on the labelled images alone, without a warp and without generated images."""
    rng = torch.Generator().manual_seed(seed)
    known = real.labels != UNLABELLED
    labelled = replace(real, pixels=real.pixels[known.numpy()], labels=real.labels[known], domain=real.domain[known])
    predictor = ImagePredictor(real.shape, real.classes, Views.plain(real.domains, real.shape[0]), rng)
    with one_thread():
        PredictorTraining(predictor, labelled, None, recipe, rng).run(batches, lambda _: 0, None)
    return predictor
