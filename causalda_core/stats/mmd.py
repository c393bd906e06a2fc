"""Maximum mean discrepancy: how far apart two samples are (section 3.1 of the GDAN paper).

    MMD²(P, Q) = E k(x, x') − 2 E k(x, z) + E k(z, z'),     x, x' ~ P and z, z' ~ Q

The kernel k is the mean of five RBF kernels exp(−‖x − z‖² / 2w²), whose widths w are ¼ to 4 times a given one.
The MMD is 0 when the distributions agree. All estimates here leave out each row's pairing with itself, so
they are unbiased, and may fall a little below 0.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

KERNELS = 5
_WIDEST_EXPONENT = -1 / (2 * 4**2)
"""The widest kernel's exponent at a squared distance of 1."""
_LOWEST_EXPONENT = -60
"""A floor on the exponent, which keeps clear of denormal numbers. They are very slow."""


def median_distance(rows: Tensor) -> float:
    """The median distance between rows that differ, or 1 if none do."""
    distances = torch.pdist(rows)
    distances = distances[distances > 1e-6]
    return float(distances.median()) if len(distances) else 1.0


def _five_rbfs(a: Tensor, b: Tensor, with_slope: bool) -> tuple[Tensor, Tensor | None]:
    """The sum of RBF kernels of widths 4, 2, 1, ½ and ¼, and its slope in the squared distance.

    Both have the shape (len(a), len(b)), and the slope is in units of ``_WIDEST_EXPONENT``. Each kernel is the fourth
    power of the one before, so one exponential serves all five.
    """
    squared_norms = (_WIDEST_EXPONENT * a.square().sum(1, keepdim=True), _WIDEST_EXPONENT * b.square().sum(1))
    exponents = (squared_norms[0] + squared_norms[1]).addmm_(a, b.T, alpha=-2 * _WIDEST_EXPONENT)
    lowest, highest = map(float, exponents.aminmax())
    kernel = (
        exponents.clamp_(_LOWEST_EXPONENT, 0) if lowest < _LOWEST_EXPONENT or highest > 1e-4 else exponents
    ).exp_()
    total, slope = kernel.clone(), kernel.clone() if with_slope else None
    for power in range(1, KERNELS):
        if lowest * 4**power < _LOWEST_EXPONENT:
            kernel.clamp_min_(1e-6)
        total.add_(kernel.square_().square_())
        if slope is not None:
            slope.add_(kernel, alpha=4**power)
    return total, slope


class _MMD(torch.autograd.Function):
    """MMD² and its gradient in the generated rows, computed in one pass. The real rows need no gradient."""

    @staticmethod
    def forward(context: Any, real: Tensor, generated: Tensor, labels: Tensor | None) -> Tensor:
        n, m, rows = len(real), len(generated), torch.cat([real, generated])
        within_real, (kernel, slope) = _five_rbfs(real, real, False)[0], _five_rbfs(generated, rows, True)
        assert slope is not None
        for square in (within_real, kernel[:, n:], slope[:, n:]):
            square.diagonal().zero_()
        real_weight = 1 / max(n * (n - 1), 1) / KERNELS
        weights = torch.cat([rows.new_full((n,), -2 / n / m), rows.new_full((m,), 1 / max(m * (m - 1), 1))]) / KERNELS
        on_labels = None
        if labels is not None:
            if labels.requires_grad:
                on_labels = functional.pad(kernel * weights, (0, 0, n, 0))
            within_real, kernel, slope = within_real * labels[:n, :n], kernel * labels[n:], slope * labels[n:]
        value = real_weight * within_real.sum() + kernel.sum(0) @ weights
        weights[n:] *= 2  # a generated row stands on both sides of its pairs with the others
        gradient = 2 * _WIDEST_EXPONENT * ((slope @ weights)[:, None] * generated - slope @ (weights[:, None] * rows))
        context.save_for_backward(gradient, on_labels)
        return value

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[None, Tensor, Tensor | None]:
        gradient, on_labels = context.saved_tensors
        return None, outer * gradient, None if on_labels is None else outer * on_labels


def mmd(real: Tensor, generated: Tensor, width: float, label_kernel: Tensor | None = None) -> Tensor:
    """MMD² between two samples of shape (n, d) and (m, d).

    ``label_kernel``, of shape (n + m, n + m) with the real rows first, makes it the joint MMD of rows and
    labels (equation 6); without it this is the marginal MMD (equation 7).
    """
    value: Tensor = _MMD.apply(real / width, generated / width, label_kernel)
    return value


def column_mmd(real: Tensor, generated: Tensor) -> Tensor:
    """MMD² of each column alone under the kernel −|x − z|, also known as the energy distance.

    (d, n), sorted along each row, and (d, m) → (d,). Sorting makes it cheap, and unlike an RBF's, its
    gradient does not fade when the samples are far apart.
    """
    n = real.shape[1]
    generated = generated.sort(dim=1).values
    below = torch.searchsorted(real, generated.detach().contiguous())
    sums = functional.pad(real.cumsum(1), (1, 0))
    across = (generated * (2 * below - n) + sums[:, -1:] - 2 * sums.gather(1, below)).mean(1) / n
    return 2 * across - _mean_distance(real) - _mean_distance(generated)


def _mean_distance(ordered: Tensor) -> Tensor:
    """E|x − x'| for each row of a matrix whose rows are sorted samples."""
    n = ordered.shape[1]
    return ordered @ torch.arange(1 - n, n, 2, dtype=ordered.dtype, device=ordered.device) * 2 / max(n * (n - 1), 1)
