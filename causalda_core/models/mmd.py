"""Maximum mean discrepancy: how far apart two samples are (section 3.1 of the GDAN paper).

    MMD²(P, Q) = E k(x, x') − 2 E k(x, z) + E k(z, z'),     x, x' ~ P and z, z' ~ Q

It is 0 when the distributions agree. All estimates here leave out each row's pairing with itself, so
they are unbiased, and may fall a little below 0.
"""

import torch
from torch import Tensor

KERNELS = 5


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """(n, d) and (m, d) → (n, m)"""
    return torch.addmm(a.square().sum(1, keepdim=True) + b.square().sum(1), a, b.T, alpha=-2).clamp_min(0)


def median_distance(rows: Tensor) -> float:
    """The median distance between rows that differ, or 1 if none do."""
    distances = torch.pdist(rows)
    distances = distances[distances > 1e-6]
    return float(distances.median()) if len(distances) else 1.0


class _FiveRBFs(torch.autograd.Function):
    """The mean of RBF kernels at 4, 2, 1, ½ and ¼ times a width, from squared distances in that width.

    Each kernel is the fourth power of the one before, so one exponential serves all five.
    """

    @staticmethod
    def forward(context: torch.autograd.function.FunctionCtx, distances: Tensor) -> Tensor:
        rate = -1 / (2 * 4**2)
        kernel = (distances * rate).exp_()
        total, slope = kernel.clone(), kernel * rate
        for _ in range(KERNELS - 1):
            rate *= 4
            # The floor keeps the powers clear of denormal numbers, which are very slow.
            kernel.clamp_min_(1e-6).square_().square_()
            total.add_(kernel)
            slope.add_(kernel, alpha=rate)
        context.save_for_backward(slope.div_(KERNELS))
        return total.div_(KERNELS)

    @staticmethod
    def backward(context: torch.autograd.function.FunctionCtx, gradient: Tensor) -> Tensor:
        return gradient * context.saved_tensors[0]  # type: ignore[attr-defined]


def mmd(real: Tensor, generated: Tensor, width: float, label_kernel: Tensor | None = None) -> Tensor:
    """MMD² between two samples of shape (n, d) and (m, d).

    ``label_kernel``, of shape (n + m, n + m) with the real rows first, makes it the joint MMD of rows and
    labels (equation 6); without it this is the marginal MMD (equation 7).
    """
    n, m = len(real), len(generated)
    real, generated = real / width, generated / width
    within_real = _FiveRBFs.apply(squared_distances(real, real))
    from_generated = _FiveRBFs.apply(squared_distances(generated, torch.cat([real, generated])))
    if label_kernel is not None:
        within_real, from_generated = within_real * label_kernel[:n, :n], from_generated * label_kernel[n:]
    across, within_generated = from_generated.split([n, m], dim=1)
    return _off_diagonal_mean(within_real) - 2 * across.mean() + _off_diagonal_mean(within_generated)


def column_mmd(real: Tensor, generated: Tensor) -> Tensor:
    """MMD² of each column alone under the kernel −|x − z|, also known as the energy distance.

    (d, n), sorted along each row, and (d, m) → (d,). Sorting makes it cheap, and unlike an RBF's, its
    gradient does not fade when the samples are far apart.
    """
    n = real.shape[1]
    generated = generated.sort(dim=1).values
    below = torch.searchsorted(real, generated.detach().contiguous())
    sums = torch.nn.functional.pad(real.cumsum(1), (1, 0))
    across = (generated * (2 * below - n) + sums[:, -1:] - 2 * sums.gather(1, below)).mean(1) / n
    return 2 * across - _mean_gap(real) - _mean_gap(generated)


def _off_diagonal_mean(kernel: Tensor) -> Tensor:
    n = len(kernel)
    return (kernel.sum() - kernel.diagonal().sum()) / max(n * (n - 1), 1)


def _mean_gap(ordered: Tensor) -> Tensor:
    """E|x − x'| within each sorted row."""
    n = ordered.shape[1]
    return ordered @ torch.arange(1 - n, n, 2, dtype=ordered.dtype) * 2 / max(n * (n - 1), 1)
