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


def same_network(model: ImageGenerator, data: Split, seed: int) -> ImagePredictor:
    """A network like the model's, trained as long and with the same augmentation, on the labelled images alone."""
    prepared = prepare_images(data.images, data.y, data.domain, data.task)
    batches = int(model.image_networks_.predictor.batches)
    return source_only_predictor(RealImages.of(prepared), ImageRecipe(), batches, seed)


def as_baseline(predictor: ImagePredictor, data: Split) -> dict[str, np.ndarray]:
    """The predictions of `same_network` for the images that have a held-out label."""
    assert data.held_out is not None
    pixels = as_pixels(data.inputs[data.held_out.notna().to_numpy()])
    with one_thread():
        guesses = predictor(pixels, torch.zeros(len(pixels), dtype=torch.long)).argmax(1)
    label = prepare_images(data.images, data.y, data.domain, data.task).table.encoder.columns[-1]
    return {"Same network": label.predictions(guesses.numpy())}


def source_only_predictor(real: RealImages, recipe: ImageRecipe, batches: int, seed: int) -> ImagePredictor:
    """Train GDAN's predictor on the labelled images alone, without a warp and without generated images."""
    rng = torch.Generator().manual_seed(seed)
    known = real.labels != UNLABELLED
    labelled = replace(real, pixels=real.pixels[known.numpy()], labels=real.labels[known], domain=real.domain[known])
    predictor = ImagePredictor(real.shape, real.classes, Views.plain(real.domains, real.shape[0]), rng)
    with one_thread():
        PredictorTraining(predictor, labelled, None, recipe, rng).run(batches, lambda _: 0, None)
    return predictor
