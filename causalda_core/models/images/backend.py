"""The back end of GDAN on images: from a caller's arrays to the networks, and back."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from causalda_core.data.arguments import as_series, paired_with
from causalda_core.data.images import prepare_images
from causalda_core.data.labels import with_gaps
from causalda_core.data.new_rows.screening import Screened, Strictness
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.errors import InputError
from causalda_core.io.images.pixels import as_bytes, as_pixels, size_text
from causalda_core.models import new_domain
from causalda_core.models.backend import AdaptRequest, FitRequest, Settling, TranslateRequest
from causalda_core.models.correcting.learned import Learned
from causalda_core.models.correcting.space import TargetRows
from causalda_core.models.images import adapt
from causalda_core.models.images.fit import ImageFit
from causalda_core.models.images.generator import CodeGenerator
from causalda_core.models.images.model import ImageModel
from causalda_core.models.images.real_images import RealImages
from causalda_core.models.images.recipe import IMAGE_RECIPES
from causalda_core.models.images.translation import moved_images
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
        if request.y is None:
            raise InputError("Images need a label to train on. Pass y, with missing values where it is unknown.")
        data = prepare_images(request.X, request.y, request.domain, request.task)
        schema = Schema.of(data.table, False, request.domain, request.ordered)
        schema.image_shape = tuple(np.shape(request.X[0]))
        recipe = IMAGE_RECIPES[settings.preset].scaled(settings, len(data.pixels))
        fit = ImageFit(RealImages.of(data), recipe, request.seed, request.progress, schema.given_order)
        with one_thread():
            model = fit.run(settings.theta_dim)
        schema.stopped = fit.stopped
        return cls(schema, model)

    @classmethod
    def unpack(
        cls, schema: Schema, header: dict[str, Any], tensors: dict[str, Tensor], learned: Mapping[int, Learned]
    ) -> Self:
        layout: dict[str, Any] = header["images"] | {"shape": tuple(header["images"]["shape"])}
        model = ImageModel(**layout, rng=torch.Generator())
        model.load_state_dict(tensors)
        model.learned = learned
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
    def label_levels(self) -> np.ndarray:
        return np.arange(self.schema.label.size, dtype=float)

    @property
    def learned(self) -> Mapping[int, Learned]:
        return self.model.learned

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

    def inputs(self, X: Any, frame: pd.DataFrame) -> np.ndarray:
        return self._pixels(X)

    def outputs(self, inputs: np.ndarray, domain: int | None) -> np.ndarray:
        assert domain is not None
        return self.model.predictor.probabilities(inputs, torch.full((len(inputs),), domain)).double().numpy()

    def label_free(self, inputs: np.ndarray, domain: int) -> TargetRows:
        answers, features = self.model.predictor.with_features(inputs, torch.full((len(inputs),), domain))
        return TargetRows(features.numpy(), answers.double().numpy()[:, None], np.ones(features.shape[1]), skill=1.0)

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

    def translate(self, request: TranslateRequest, preparation: Preparation) -> np.ndarray:
        generator, pixels = self.model.generator, self._pixels(request.X)
        if request.do is not None:
            _refuse("do=")
        if not isinstance(generator, CodeGenerator):
            raise InputError("The paper's networks cannot move real images. Use the default preset.")
        screened, domains = self.read(request.X, request.domain, True, Strictness.GUESS, preparation)
        given = None if request.y is None else with_gaps(as_series("y", request.y, screened.frame))
        labels = np.full(len(pixels), np.nan) if given is None else self.schema.label.encode(given)
        moved = np.array(request.X).reshape(pixels.shape)
        for index in np.unique(domains).tolist():
            own, start = domains == index, self.theta[index] if request.start is None else request.start
            if not start.equal(request.end):
                classes = np.where(np.isnan(labels[own]), self.outputs(pixels[own], index).argmax(1), labels[own])
                images = moved_images(generator, pixels[own], torch.from_numpy(classes).long(), start, request.end)
                moved[own] = (
                    images if moved.dtype.kind == "f" else images > 0.5 if moved.dtype == bool else as_bytes(images)
                )
        return moved.reshape(np.shape(request.X))

    def with_domain(self, request: AdaptRequest, preparation: Preparation) -> Self:
        if request.target_prior:
            _refuse("target_prior")
        if not isinstance(self.model.generator, CodeGenerator):
            raise InputError("On images, the paper's preset cannot add a domain. Train again with these included.")
        pixels = self._pixels(request.X)
        new_domain.require_rows(request.name, len(pixels))
        with one_thread(), one_blas_thread():
            model = adapt.with_domain(self.model, pixels, torch.Generator().manual_seed(request.seed))
        return type(self)(new_domain.schema_with(self.schema, request.name, len(pixels), []), model)

    def with_labels(self, domain: int, learned: Learned, rows: Settling) -> Self:
        """θ stays, since it is found from how the images look, whatever their classes."""
        shares = torch.tensor(learned.findings.level[: self.schema.label.size]) + 1e-6
        learned = replace(learned, start={"shares": self.model.shares[domain]})
        return self._with({**self.learned, domain: learned}, domain, shares / shares.sum())

    def without_labels(self, domain: int) -> Self:
        if (earlier := self.learned.get(domain)) is None:
            return self
        others = {index: own for index, own in self.learned.items() if index != domain}
        return self._with(others, domain, earlier.start["shares"])

    def _with(self, learned: Mapping[int, Learned], domain: int, shares: Tensor) -> Self:
        model = copy.deepcopy(self.model)
        model.learned, model.shares[domain] = learned, shares
        return replace(self, model=model)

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
