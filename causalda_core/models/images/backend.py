"""The back end of GDAN on images: from a caller's arrays to the networks, and back."""

from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from causalda_core.data.arguments import paired_with
from causalda_core.data.images import prepare_images
from causalda_core.data.new_rows.screening import Screened, Strictness
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.errors import InputError
from causalda_core.io.images.pixels import as_pixels, size_text
from causalda_core.models import new_domain
from causalda_core.models.backend import AdaptRequest, FitRequest
from causalda_core.models.images import adapt
from causalda_core.models.images.fit import ImageFit
from causalda_core.models.images.generator import CodeGenerator
from causalda_core.models.images.model import ImageModel
from causalda_core.models.images.real_images import UNLABELLED, RealImages
from causalda_core.models.images.recipe import IMAGE_RECIPES
from causalda_core.models.sampling import SampleRequest
from causalda_core.models.schema import Schema
from causalda_core.stats.blas import one_blas_thread
from causalda_core.stats.threads import one_thread


@dataclass(frozen=True)
class ImageBackend:
    """`Backend` describes the members."""

    schema: Schema
    model: ImageModel

    def __post_init__(self) -> None:
        self.model.requires_grad_(False)

    @classmethod
    def fit(cls, request: FitRequest) -> Self:
        settings = request.settings
        if request.checkpoint is not None or settings.device not in ("auto", "cpu"):
            raise InputError("Images train on the CPU, and keep no checkpoint. Leave checkpoint and device out.")
        if request.target_prior:
            _refuse("target_prior")
        data = prepare_images(request.X, request.y, request.domain, request.task)
        schema = Schema.of(data.table, False, request.domain)
        schema.image_shape = tuple(np.shape(request.X[0]))
        recipe = IMAGE_RECIPES[settings.preset].scaled(settings, len(data.pixels))
        fit = ImageFit(RealImages.of(data), recipe, request.seed, request.progress, schema.given_order)
        with one_thread():
            model = fit.run(settings.theta_dim)
        schema.stopped = fit.stopped
        return cls(schema, model)

    @classmethod
    def unpack(cls, schema: Schema, header: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        layout: dict[str, Any] = header["images"] | {"shape": tuple(header["images"]["shape"])}
        model = ImageModel(**layout, rng=torch.Generator())
        model.load_state_dict(tensors)
        return cls(schema, model)

    def pack(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return {"images": self.model.layout}, dict(self.model.state_dict())

    @property
    def theta(self) -> Tensor:
        return self.model.theta

    @property
    def label_shares(self) -> Tensor:
        return self.model.shares[:-1]

    @property
    def reliance(self) -> np.ndarray:
        return np.ones(len(self.theta))

    def coordinates(self) -> dict[str, tuple[str, ...]]:
        return {f"theta_{number + 1}": ("image",) for number in range(self.theta.shape[1])}

    def attributes(self) -> dict[str, Any]:
        return {"image_networks_": self.model, "has_source_only_": False}

    def row_reader(self, preparation: Preparation) -> NoReturn:
        _refuse("reading rows")

    def read(
        self, X: Any, domain: Any, adapted: bool, strictness: Strictness, preparation: Preparation
    ) -> tuple[Screened, np.ndarray]:
        if not adapted:
            _refuse("adapted=False")
        frame = pd.DataFrame(index=range(len(self._pixels(X))))
        domains = self.schema.domain_indices(paired_with(X, domain)[0], frame)
        return Screened(frame, np.full(len(frame), None), []), domains

    def outputs(self, X: Any, frame: pd.DataFrame, domains: np.ndarray, adapted: bool) -> np.ndarray:
        return self.model.predictor.probabilities(self._pixels(X), torch.from_numpy(domains)).double().numpy()

    def sample(self, request: SampleRequest) -> tuple[np.ndarray, pd.Series]:
        if request.do is not None:
            _refuse("do=")
        if request.prior_weights is not None:
            shares = (request.prior_weights @ self.label_shares).clamp_min(0)
        else:
            shares = self.model.shares[-1 if request.domain is None else request.domain]
        images, labels = self.model.sample(request.rows, request.theta, shares, request.labels, request.rng)
        shape = self.schema.image_shape or ()
        return images.reshape(request.rows, *shape), self.schema.label.decode(labels.double().numpy())

    def with_domain(self, request: AdaptRequest, preparation: Preparation) -> Self:
        if request.target_prior:
            _refuse("target_prior")
        if not isinstance(self.model.generator, CodeGenerator):
            raise InputError("On images, the paper's preset cannot add a domain. Train again with these included.")
        pixels = self._pixels(request.X)
        labels = new_domain.encoded_labels(self.schema, pd.DataFrame(index=range(len(pixels))), request.y)
        new_domain.require_rows(request.name, len(pixels))
        codes = torch.from_numpy(np.nan_to_num(labels, nan=UNLABELLED)).long()
        with one_thread(), one_blas_thread():
            model = adapt.with_domain(self.model, pixels, codes, torch.Generator().manual_seed(request.seed))
        return type(self)(new_domain.schema_with(self.schema, request.name, labels, []), model)

    def _pixels(self, X: Any) -> np.ndarray:
        """Convert new images to bytes. Refuses any whose size or channels differ from the fit's."""
        wanted = size_text(self.schema.image_shape or ())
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


def _refuse(purpose: str) -> NoReturn:
    raise InputError(f"This model reads images, and {purpose} is for tables only.")
