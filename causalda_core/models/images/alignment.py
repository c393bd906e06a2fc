"""Finding each domain's view: the warp and the tone by which it differs from the *anchor*, the best-labelled domain.

1. Read the tone from each channel's darkest and brightest values.
2. Summarise each domain by a few dozen pictures: its mean, its principal components and its class means. A warp is
   linear in the pixels, so warping these gives the summary of the warped images.
3. Try all angles and a few scales on the summaries. From no warp at all, gradient descent would miss a large turn.
4. Descend from the best of those, and keep a warp only if it clearly helps.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from causalda_core.models.images.real_images import UNLABELLED, RealImages, at_most
from causalda_core.models.images.warp import Views, matrices, resample
from causalda_core.models.optimisation import minimise

_MOST_IMAGES = 3000
_SIDE = 20
"""Summaries are shrunk to this many pixels a side, which is enough to find a warp."""
_COMPONENTS = 24
_ANGLES = 24
_SCALES = (0.7, 1.0, 1.4)
_MINIMA_TRIED = 2
_STEPS = 60
_CLEARLY_BETTER = 0.75
"""A warp must cut the mismatch to this share of a smaller warp's. Otherwise chance would turn round objects."""
_TAIL = 0.002
"""The share of the pixels that may be darker than a tone's low, and the share that may be brighter than its high."""


@dataclass(frozen=True)
class _Moments:
    """A domain's summary."""

    pictures: Tensor
    """The mean, the principal components times their spreads, and each class's mean: all less the background."""
    counts: Tensor
    """The labelled images in each class."""
    labelled_share: float


def align(real: RealImages, rng: torch.Generator, goes_on: Callable[[], bool], anchor: int | None = None) -> Views:
    """Find each domain's view. ``goes_on`` is asked after each. If it says no, the rest get a tone but no warp."""
    samples = [at_most(rows, _MOST_IMAGES, rng) for rows in real.by_domain()]
    anchor = _anchor(real) if anchor is None else anchor
    tones = torch.stack([_tone(real[rows[:500]]) for rows in samples])
    views = Views(torch.cat([torch.zeros(real.domains, 6), _with_negatives_turned(tones, anchor).flatten(1)], dim=1))
    fixed = _moments(real, real.labels, samples[anchor], views)
    for domain, rows in enumerate(samples):
        if domain != anchor:
            views.logs[domain] = _search(fixed, _moments(real, real.labels, rows, views))
        if not goes_on():
            break
    return views


def realign_by_class(real: RealImages, labels: Tensor, views: Views, rng: torch.Generator) -> None:
    """Correct the targets' warps in ``views`` by their class means. ``labels`` holds guesses for the missing ones.

    Without labels, a change in the classes' shares can be mistaken for a slight warp.
    """
    samples = [at_most(rows, _MOST_IMAGES, rng) for rows in real.by_domain(labels != UNLABELLED)]
    anchor = _anchor(real)
    fixed = _moments(real, labels, samples[anchor], views)
    for domain, rows in enumerate(samples):
        if domain != anchor and real.is_target[domain] and len(rows):
            moving = _moments(real, labels, rows, views)
            views.logs[domain] = _clearly_best(fixed, moving, [_descend(fixed, moving, views.logs[domain])])


def _anchor(real: RealImages) -> int:
    """The domain whose frame becomes the common one: of those with about the most labels, the most detailed."""
    labelled = real.by_domain(real.labels != UNLABELLED)
    enough = 0.7 * max(map(len, labelled))
    detail = [
        float(real[rows[:500]].diff(dim=2).square().mean() + real[rows[:500]].diff(dim=3).square().mean())
        if len(rows) >= enough
        else -1.0
        for rows in labelled
    ]
    return detail.index(max(detail))


def _tone(images: Tensor) -> Tensor:
    """Low, high and background for each channel: (3, c). The background is the median along the edges."""
    values = images.transpose(0, 1).flatten(1)
    rank = max(1, round(_TAIL * values.shape[1]))
    low, high = values.kthvalue(rank).values, values.kthvalue(values.shape[1] + 1 - rank).values
    if (high - low).max() < 0.02:  # nearly all is background, and the tails are the picture
        low, high = values.amin(1), values.amax(1)
    edges = torch.cat([images[:, :, [0, -1]].flatten(2), images[:, :, :, [0, -1]].flatten(2)], dim=2)
    background = edges.transpose(0, 1).flatten(1).median(1).values
    return torch.stack([low, high, ((background - low) / (high - low).clamp_min(1e-3)).clamp(0, 1)])


def _with_negatives_turned(tones: Tensor, anchor: int) -> Tensor:
    """Swap low and high in each channel that is a negative of the anchor's, as its background shows."""
    low, high, background = tones.unbind(1)
    negative = (background - background[anchor]).abs() > 0.7
    return torch.where(negative[:, None], torch.stack([high, low, 1 - background], dim=1), tones)


def _moments(real: RealImages, labels: Tensor, rows: Tensor, views: Views) -> _Moments:
    """Summarise these rows' images, with their tone undone and at a small size."""
    shrink = min(1.0, _SIDE / max(real.shape[1:]))
    size = [max(2, round(side * shrink)) for side in real.shape[1:]]
    pieces = [
        views.undo_tone(real[part], real.domain[part]) - views.tones(real.domain[part])[2] for part in rows.split(500)
    ]
    images = torch.cat([functional.interpolate(piece, size, mode="bilinear", antialias=True) for piece in pieces])
    # A light blur widens each match, and hides which domain was resampled more often.
    taps = torch.tensor([0.2, 0.6, 0.2])
    kernel = torch.outer(taps, taps).expand(real.shape[0], 1, 3, 3)
    flat = functional.conv2d(images, kernel, padding=1, groups=real.shape[0]).flatten(1)
    mean = flat.mean(0, keepdim=True)
    components = _principal_components((flat - mean) / len(flat) ** 0.5)
    members = (labels[rows] == torch.arange(real.classes)[:, None]).float()
    counts = members.sum(1)
    pictures = torch.cat([mean, components, members @ flat / counts.clamp_min(1)[:, None]])
    return _Moments(pictures.view(-1, real.shape[0], *size), counts, float(counts.sum()) / len(rows))


def _principal_components(rows: Tensor) -> Tensor:
    """A few rows with about the same covariance, by subspace iteration. Blank pixels upset an eigensolver."""
    rows = rows.double()
    components = torch.randn(_COMPONENTS, rows.shape[1], generator=torch.Generator().manual_seed(0), dtype=rows.dtype)
    for _ in range(4):
        components = torch.linalg.qr(rows @ components.T).Q.T @ rows
    return components.float()


def _mismatch(fixed: _Moments, moving: _Moments, log: Tensor) -> Tensor:
    """The distance between two domains under a warp. Each goes half of the way, so that resampling blurs both alike.

    It has terms for the means, the covariances and the class means. Each is 1 less a cosine, and so ignores a
    difference in overall brightness.
    """
    halves = matrices(torch.stack([-log / 2, log / 2]))
    a, b = (
        resample(moments.pictures, half[None], mode="bilinear").flatten(1)
        for moments, half in zip((fixed, moving), halves, strict=True)
    )
    classes = len(fixed.counts)
    spread_a, spread_b = a[1:-classes], b[1:-classes]
    norms = (spread_a @ spread_a.T).norm() * (spread_b @ spread_b.T).norm()
    covariances = 1 - (spread_a @ spread_b.T).square().sum() / norms.clamp_min(1e-12)
    marginal = covariances + 1 - functional.cosine_similarity(a[0], b[0], dim=0)
    shared = torch.minimum(fixed.counts, moving.counts)
    class_weights = shared / (shared + 10)
    by_class = (class_weights * (1 - functional.cosine_similarity(a[-classes:], b[-classes:]))).mean()
    return 3 * by_class + (1 - 0.9 * moving.labelled_share * class_weights.mean()) * marginal


def _search(fixed: _Moments, moving: _Moments) -> Tensor:
    """Find a warp's logarithm: try a grid of angles and scales, and descend from its best local minima."""
    starts = []
    for step in range(_ANGLES):
        angle = 2 * math.pi * (step / _ANGLES - 0.5)
        sized = [_start(fixed, moving, angle, scale) for scale in _SCALES]
        starts.append(min(((float(_mismatch(fixed, moving, log)), log) for log in sized), key=lambda pair: pair[0]))
    costs = torch.tensor([cost for cost, _ in starts])
    minima = ((costs <= costs.roll(1)) & (costs <= costs.roll(-1))).nonzero()[:, 0]
    deepest = minima[costs[minima].argsort(stable=True)][:_MINIMA_TRIED].tolist()
    chosen = [starts[index][1] for index in dict.fromkeys([_ANGLES // 2, *deepest])]  # no turn at all comes first
    return _clearly_best(fixed, moving, [_descend(fixed, moving, log) for log in chosen])


def _start(fixed: _Moments, moving: _Moments, angle: float, scale: float) -> Tensor:
    """A turn and a scaling, with the shift that takes one domain's centre of mass to the other's."""
    log = torch.tensor([[math.log(scale), -angle, 0.0], [angle, math.log(scale), 0.0]])
    # expm(L) shifts by an amount that is linear in L's last column.
    probes = matrices(torch.stack([torch.cat([log[:, :2], unit[:, None]], dim=1) for unit in torch.eye(2)]))
    log[:, 2] = torch.linalg.solve(probes[:, :2, 2].T, _centre(moving) - probes[0, :2, :2] @ _centre(fixed))
    return log


def _centre(moments: _Moments) -> Tensor:
    """The centre of mass (x, y) of the mean image."""
    mass = moments.pictures[0].abs().sum(0) + 1e-9
    height, width = mass.shape
    xs, ys = ((2 * torch.arange(side) + 1 - side) / max(height, width) for side in (width, height))
    return torch.stack([mass.sum(0) @ xs, mass.sum(1) @ ys]) / mass.sum()


def _descend(fixed: _Moments, moving: _Moments, start: Tensor) -> Tensor:
    """Improve a warp's logarithm by gradient descent on the mismatch."""
    log = start.clone().requires_grad_()
    # The slight penalty settles what the images leave open.
    minimise(lambda _: (_mismatch(fixed, moving, log) + 0.002 * log.square().sum(), {}), [log], _STEPS, 0.025)
    return log.detach()


def _clearly_best(fixed: _Moments, moving: _Moments, logs: list[Tensor]) -> Tensor:
    """Choose among these warps and no warp at all. A larger one must be clearly better than a smaller."""
    best = torch.zeros(2, 3)
    for log in sorted(logs, key=lambda log: float(log.norm())):
        if _mismatch(fixed, moving, log) < _CLEARLY_BETTER * _mismatch(fixed, moving, best) - 0.002:
            best = log
    return best
