"""The image generator X = g(Y, E, θ), for the class Y and the noise E.

A network draws the image in the common frame. The view at θ, a warp and a tone that are linear in θ, then takes it to
the domain. A strong tint is linear in its hue.
"""

import math

import torch
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.nn import functional

from causalda_core.models.images.colour_wheel import fit_tint, tint_at
from causalda_core.models.images.networks import CODE, Decoder, Shape, seeded
from causalda_core.models.images.theta import linear_fit
from causalda_core.models.images.warp import Views

_TONES = (slice(6, 9), slice(9, 12))
"""Where a colour image's low and high stand in a row of `Views`."""
_STYLES = 8
_CODES_PER_STYLE = 50
_TEMPERATURE = 0.75
"""Each style is narrowed by this much, since its tails give the worst images."""


class GeneratorNetwork(nn.Module):
    """The base of both presets' generators. A subclass defines `common`."""

    theta: Tensor
    """(domains, coordinates)"""
    view_line: Tensor
    """Takes [1, θ] to a row of `Views`. Its first six columns are the G of the warp expm(G₀ + θ·G)."""
    tint_lines: Tensor
    """For the tone's low and its high, the line of a tint that overrules ``view_line``, or else zeros."""
    noise_size: int

    def __init__(self, shape: Shape, domains: int, theta_dim: int) -> None:
        super().__init__()
        self.shape = shape
        self.register_buffer("theta", torch.zeros(domains, theta_dim))
        self.register_buffer("view_line", functional.pad(Views.plain(1, shape[0]).table, (0, 0, 0, theta_dim)))
        self.register_buffer("tint_lines", torch.zeros(2, 1 + theta_dim, 3))

    def common(self, labels: Tensor, noise: Tensor, theta: Tensor) -> Tensor:
        """Generate images in the common frame. ``theta`` has a row for each."""
        raise NotImplementedError

    def noise(self, count: int, rng: torch.Generator) -> Tensor:
        return torch.randn(count, self.noise_size, generator=rng)

    def views_at(self, theta: Tensor) -> Views:
        """The view at each row of ``theta``."""
        table = self.view_line[0] + theta @ self.view_line[1:]
        for columns, line in zip(_TONES, self.tint_lines, strict=True):
            if line.any():
                table[:, columns] = tint_at(line, theta)
        return Views(table)

    def fit_view_line(self, views: Views) -> None:
        """Regress the domains' views on their θ, so that every θ has a view."""
        self.view_line = linear_fit(self.theta, views.table)
        for index, columns in enumerate(_TONES if self.shape[0] == 3 else ()):
            line = fit_tint(self.theta, views.table[:, columns])
            self.tint_lines[index] = 0 if line is None else line

    @torch.no_grad()
    def generate(self, labels: Tensor, noise: Tensor, theta: Tensor) -> Tensor:
        """Generate images as they look at one θ."""
        view = self.views_at(theta[None])
        pieces = zip(labels.split(256), noise.split(256), strict=True)
        return torch.cat([view.show(self.common(y, e, theta.expand(len(y), -1)), 0) for y, e in pieces])


class CodeGenerator(GeneratorNetwork):
    """A decoder whose codes come from a mixture of Gaussians for each class. A *style* is one of those Gaussians.

    The noise's first entry chooses the style, and the others place the code within it. A standard normal would not do:
    it has much of its mass where no real image's code lies, and gives malformed images there.
    """

    noise_size = CODE + 1
    ends: Tensor
    """The styles' cumulative weights: (classes, styles)."""
    centres: Tensor
    """Their means: (classes, styles, code)."""
    roots: Tensor
    """The Cholesky factors of their covariances: (classes, styles, code, code)."""
    drift: Tensor
    """How each class's codes move with θ: (classes, coordinates, code)."""
    retouch: Tensor
    """For each class, takes [1, θ] to a small correction of each pixel's logit."""

    def __init__(self, shape: Shape, classes: int, domains: int, theta_dim: int, rng: torch.Generator) -> None:
        super().__init__(shape, domains, theta_dim)
        self.decoder = seeded(lambda: Decoder(shape, classes, theta_dim), rng)
        for weights in self.decoder.shifts.parameters():  # so that a target begins as a copy of the sources
            nn.init.zeros_(weights)
        self.register_buffer("ends", torch.ones(classes, _STYLES))
        self.register_buffer("centres", torch.zeros(classes, _STYLES, CODE))
        self.register_buffer("roots", 0.7 * torch.eye(CODE).repeat(classes, _STYLES, 1, 1))
        self.register_buffer("drift", torch.zeros(classes, theta_dim, CODE))
        self.register_buffer("retouch", torch.zeros(classes, 1 + theta_dim, math.prod(shape)))

    def common(self, labels: Tensor, noise: Tensor, theta: Tensor) -> Tensor:
        return self.from_codes(labels, self._codes(labels, noise), theta)

    def from_codes(self, labels: Tensor, codes: Tensor, theta: Tensor) -> Tensor:
        """Images in the common frame, for codes as they are at θ = 0."""
        retouch = functional.pad(theta, (1, 0), value=1.0)[:, None] @ self.retouch[labels]
        return (self._decoded(labels, codes, theta) + retouch.view(-1, *self.shape)).sigmoid()

    def logits(self, labels: Tensor, noise: Tensor, theta: Tensor) -> Tensor:
        """Draw a code from the noise, and decode it into each pixel's logit, without ``retouch``."""
        return self._decoded(labels, self._codes(labels, noise), theta)

    def _codes(self, labels: Tensor, noise: Tensor) -> Tensor:
        style = (torch.special.ndtr(noise[:, :1]) > self.ends[labels]).sum(1).clamp_max(_STYLES - 1)
        return self.centres[labels, style] + (self.roots[labels, style] @ noise[:, 1:, None])[:, :, 0]

    def _decoded(self, labels: Tensor, codes: Tensor, theta: Tensor) -> Tensor:
        return self.decoder(labels, codes + (theta[:, None] @ self.drift[labels])[:, 0], theta)

    def fit_styles(self, codes: Tensor, labels: Tensor, theta: Tensor, seed: int) -> None:
        """Fit the mixtures to real images' codes. What θ explains of the codes becomes a drift along θ."""
        for label in labels.unique():
            class_codes, class_theta = codes[labels == label], theta[labels == label]
            centred = class_theta - class_theta.mean(0)
            # The ridge keeps the drift at 0 along directions in which the class was not seen.
            self.drift[label] = torch.linalg.solve(
                centred.T @ centred + torch.eye(class_theta.shape[1]), centred.T @ class_codes
            )
            class_codes = (class_codes - class_theta @ self.drift[label]).double()
            styles = min(_STYLES, max(1, len(class_codes) // _CODES_PER_STYLE))
            mixture = GaussianMixture(styles, reg_covar=0.01, tol=0.05, max_iter=200, random_state=seed)
            with threadpool_limits(1):
                # The mixture needs distinct points, and at least two.
                jitter = torch.randn(max(2, len(class_codes)), CODE, generator=torch.Generator().manual_seed(seed))
                mixture.fit((class_codes + 1e-3 * jitter).numpy())
            self.ends[label] = 1.0
            self.ends[label, : styles - 1] = torch.from_numpy(mixture.weights_.cumsum()[:-1])
            self.centres[label, :styles] = torch.from_numpy(mixture.means_)
            self.roots[label, :styles] = _TEMPERATURE * torch.linalg.cholesky(torch.from_numpy(mixture.covariances_))
