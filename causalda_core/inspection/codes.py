"""A look inside a CAE: where rows lie among its codes, and what each code stands for."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.roles import Split
from causalda_core.data.source_data import rows_of
from causalda_core.io.numeric import is_numeric
from causalda_core.models.protocols import Autoencoder
from causalda_core.names import spelling

_MOST_ROWS, _MOST_COLUMNS = 1500, 12
_FEWEST_PIXELS, _NEIGHBOURLY = 36, 0.15


@dataclass(frozen=True, eq=False)
class CodeView:
    """A model with a sample of the rows. The sample has no held-out labels."""

    model: Autoencoder
    X: Any
    y: pd.Series
    domain: pd.Series | None
    rows: np.ndarray
    """The position of each sampled row in the data."""

    @classmethod
    def of(cls, model: Autoencoder, data: Split) -> "CodeView":
        assert data.y is not None
        rows = np.sort(np.random.default_rng(0).permutation(len(data.y))[:_MOST_ROWS])
        domain = None if data.domain is None else data.domain.iloc[rows]
        return cls(model, rows_of(data.inputs, rows), data.y.iloc[rows], domain, rows)

    @cached_property
    def codes(self) -> pd.DataFrame:
        return pd.DataFrame(self.model.transform(self.X), columns=self.model.codes_)

    @cached_property
    def projections(self) -> dict[str, np.ndarray]:
        """The blanket's codes and the others, each on their two main axes. A part without codes is left out."""
        inside = self.codes.columns.isin(self.model.blanket_)
        parts = {"Blanket codes": self.codes.loc[:, inside], "Other codes": self.codes.loc[:, ~inside]}
        return {name: _on_a_plane(part.to_numpy()) for name, part in parts.items() if part.shape[1]}

    @cached_property
    def ranked_codes(self) -> list[str]:
        """The codes in the blanket and then the others, each sorted by their influence on the prediction."""
        weights = self.model.autoencoder_.network.classifier.weight.numpy()
        sizes = np.linalg.norm(weights, axis=0) * self.codes.std()
        return sorted(self.model.codes_, key=lambda code: (code not in self.model.blanket_, -sizes[code]))

    def columns_behind(self, code: str) -> pd.Series:
        """The columns and categories that correlate most with a code, and those correlations."""
        links = pd.Series(self.links(code), self.model.autoencoder_.matrix.design_names)
        return links.iloc[np.argsort(-links.abs().to_numpy())[:_MOST_COLUMNS]]

    def links(self, code: str) -> np.ndarray:
        """The correlation of each column of the design matrix with a code."""
        values = self.codes[code].to_numpy()
        return self._standardised.T @ (values - values.mean()) / len(values) / (values.std() or 1)

    @cached_property
    def image_shape(self) -> tuple[int, ...] | None:
        """The shape of one image, or None. A table passes for square images if neighbouring pixels are alike."""
        names, side = self.model.autoencoder_.matrix.numeric, math.isqrt(self.model.n_features_in_)
        if self.model.image_shape_ or not _FEWEST_PIXELS <= side**2 == len(names) == self.model.n_features_in_:
            return self.model.image_shape_
        pixels = (self.X[names] - self.X[names].mean()).fillna(0).to_numpy(dtype=float)
        near, below, far = ((pixels[:, lag:] * pixels[:, :-lag]).mean() for lag in (1, side, side // 2))
        return (side, side) if min(near, below) - max(far, 0) > _NEIGHBOURLY * np.square(pixels).mean() else None

    def moved(self, row: int, code: str, values: list[float], others_follow: bool) -> np.ndarray:
        """A row's codes, with ``code`` set to each of the values. The others stay, or follow by their regression."""
        start, covariances = self.codes.iloc[row], self.codes.cov()[code]
        slopes = covariances / covariances[code] if others_follow and covariances[code] > 0 else start.index == code
        return (start.to_numpy() + np.outer(np.subtract(values, start[code]), slopes)).clip(self.lowest, 1)

    @property
    def lowest(self) -> float:
        """The least value of a code. The most is 1."""
        return 0.0 if self.model.preset == "paper" else -1.0

    def images(self, row: int, codes: np.ndarray) -> np.ndarray:
        """The row's own image, and then those of the codes: (1 + n, h, w, c), in 0-1."""
        assert self.image_shape is not None
        real, decoded = np.asarray(rows_of(self.X, np.array([row])), float), self.model.inverse_transform(codes)
        if self.model.image_shape_:
            both = np.concatenate([real / 255, decoded])
        else:
            low, high = self.model.autoencoder_.matrix.low.min(), self.model.autoencoder_.matrix.high.max()
            both = np.nan_to_num((np.vstack([real, decoded[self.X.columns]]) - low) / (high - low))
        return both.clip(0, 1).reshape(len(both), *self.image_shape[:2], -1)

    def changed_columns(self, row: int, code: str, codes: np.ndarray) -> pd.DataFrame:
        """The columns most correlated with the code: as the row has them, and decoded from two rows of ``codes``."""
        matrix = self.model.autoencoder_.matrix
        names = list(dict.fromkeys(np.array(matrix.design_sources)[np.argsort(-np.abs(self.links(code)))]))
        decoded = self.model.inverse_transform(codes)
        both = pd.concat([part[names[:_MOST_COLUMNS]].apply(_shown) for part in (self.X.iloc[[row]], decoded)])
        return both.set_axis(["Real", "Decoded", "With the slider"]).T.rename_axis("Column")

    def verdict(self, codes: np.ndarray) -> str:
        """What the blanket's classifier predicts from one row of codes, without any other voter."""
        import torch  # here, so that a page can import this module without waiting for torch

        answer, label = self.model.autoencoder_.network.answer(torch.tensor(codes)), self.model.label_column_
        if not label.categories:
            return f"{label.predictions(answer.numpy())[0]:.4g}"
        return f"{spelling(label.categories[int(answer.argmax())])} ({float(answer.softmax(0).max()):.0%} sure)"

    @cached_property
    def _standardised(self) -> np.ndarray:
        design = self.model.design_matrix(self.X)
        return (design - design.mean(axis=0)) / design.std(axis=0).clip(1e-6)


def _on_a_plane(codes: np.ndarray) -> np.ndarray:
    """Project on the two principal axes. A lone code has no second axis, so its points are spread at random."""
    centred = codes - codes.mean(axis=0)
    if codes.shape[1] == 1:
        return np.c_[centred, np.random.default_rng(0).uniform(-1, 1, len(codes))]
    return centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T


def _shown(values: pd.Series) -> pd.Series:
    def number(value: float) -> str:
        return f"{value:.3g}" if abs(value) < 1000 else f"{value:,.0f}"

    return values.astype(object).map(number if is_numeric(values) else spelling, na_action="ignore")
