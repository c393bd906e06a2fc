"""From a caller's images to a fitted model or a source-only predictor, and the check of new images."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from causalda_core.data.images import prepare_images
from causalda_core.errors import InputError
from causalda_core.io.images.pixels import as_pixels, size_text
from causalda_core.models.images.fit import RECIPES, ImageFit
from causalda_core.models.images.model import ImageModel
from causalda_core.models.images.predictor import ImagePredictor, PredictorTraining
from causalda_core.models.images.real_images import UNLABELLED, RealImages
from causalda_core.models.images.recipe import ImageRecipe
from causalda_core.models.images.warp import Views
from causalda_core.models.schema import Schema
from causalda_core.progress import Progress
from causalda_core.settings import TrainingSettings
from causalda_core.stats.threads import one_thread


def learn_images(
    X: Any,
    y: Any,
    domain: Any,
    task: str,
    settings: TrainingSettings,
    seed: int,
    progress: Progress | None,
) -> tuple[Schema, ImageModel]:
    data = prepare_images(X, y, domain, task)
    schema = Schema.of(data.table, False, domain)
    schema.image_shape = tuple(np.shape(X[0]))
    recipe = RECIPES[settings.preset].scaled(settings, len(data.pixels))
    fit = ImageFit(RealImages.of(data), recipe, seed, progress, schema.given_order)
    with one_thread():
        fitted = fit.run(settings.preset, settings.theta_dim)
    schema.stopped = fit.stopped
    return schema, fitted


def pixels_for(schema: Schema, X: Any) -> np.ndarray:
    """New images, once they are known to be like those of the fit."""
    assert schema.image_shape is not None
    wanted = size_text(schema.image_shape)
    if isinstance(X, pd.DataFrame) or (isinstance(X, np.ndarray) and X.ndim < 3):
        raise InputError(
            f"This model reads images, {wanted}, but X has the shape {X.shape}. "
            "Give an array with an image for each row; a single image needs X[None]."
        )
    pixels = as_pixels(X)
    if (found := size_text(pixels.shape[1:])) != wanted:
        raise InputError(
            f"The images are {found}, but the model was fitted on {wanted}. "
            "Convert them, as read_images(files, shape=model.image_shape_) does."
        )
    return pixels


def source_only_predictor(real: RealImages, recipe: ImageRecipe, batches: int, seed: int) -> ImagePredictor:
    """GDAN's predictor, trained on the labelled images as they are: no warp, no generated or unlabelled images."""
    rng = torch.Generator().manual_seed(seed)
    known = real.labels != UNLABELLED
    labelled = replace(real, pixels=real.pixels[known.numpy()], labels=real.labels[known], domain=real.domain[known])
    predictor = ImagePredictor(real.shape, real.classes, Views.plain(real.domains, real.shape[0]), rng)
    with one_thread():
        PredictorTraining(predictor, labelled, None, recipe, rng).run(batches, lambda _: 0, None)
    return predictor
