"""Lesson 4: a small generator learns a shape from the library's MMD alone. Its steps are kept as frames."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from causalda_core.data.roles import Roles
from causalda_core.lessons.lesson import Choice, Data, Experiment, Lesson, Question, Slider
from causalda_core.models.optimisation import Descent
from causalda_core.plots.style import GENERATED, domain_colours
from causalda_core.settings import SEED
from causalda_core.stats.mmd import mmd
from causalda_core.stats.threads import one_thread

_POINTS, _BATCH, _HIDDEN = 200, 128, 48
_FRAMES, _STEPS_A_FRAME, _RATE = 80, 5, 0.012
_NEAR = 0.25


def shape_of(name: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A shape's points, and the part of it that each belongs to."""
    part, turn = np.arange(_POINTS) % (3 if name == "Clusters" else 2), rng.uniform(0, np.pi, _POINTS)
    if name == "Ring":
        centres = 1.4 * np.exp(1j * (turn + np.pi * part))
    elif name == "Moons":
        centres = (1.2 * np.exp(1j * turn) - 0.6 - 0.3j) * (1 - 2 * part)
    else:
        centres = 1.3 * np.exp(1j * np.pi * (0.5 + 2 * part / 3))
    spread = 0.18 if name == "Clusters" else 0.08
    return np.c_[centres.real, centres.imag] + rng.normal(0, spread, (_POINTS, 2)), part


def trained(real: Tensor, width: float) -> tuple[np.ndarray, list[float]]:
    """Train a generator. Give its points from fixed noise at each frame, (frames, points, 2), and each frame's MMD²."""
    rng = torch.Generator().manual_seed(SEED)
    sizes = list(pairwise([2, _HIDDEN, _HIDDEN, 2]))
    weights = [torch.randn(a, b, generator=rng) / a**0.5 * (0.3 if b == 2 else 1) for a, b in sizes]
    biases = [*(0.5 * torch.randn(_HIDDEN, generator=rng) for _ in range(2)), torch.tensor([-1.6, -1.4])]
    descent = Descent(tensor.requires_grad_() for tensor in (*weights, *biases))

    def generate(noise: Tensor) -> Tensor:
        hidden = (noise @ weights[0] + biases[0]).tanh()
        return (hidden @ weights[1] + biases[1]).tanh() @ weights[2] + biases[2]

    shown, frames, losses = torch.randn(_POINTS, 2, generator=rng), [], []
    for frame in range(_FRAMES + 1):
        frames.append(generate(shown).detach())
        losses.append(float(mmd(real, frames[-1], width)))
        rate = _RATE * min((frame + 1) / 12, 1 - frame / (_FRAMES + 1))  # slow at first, so that the eye can follow
        for _ in range(_STEPS_A_FRAME):
            descent.step(mmd(real, generate(torch.randn(_BATCH, 2, generator=rng)), width), rate)
    return torch.stack(frames).double().numpy(), losses


@lru_cache(32)
def experiment(shape: str, width: float) -> Experiment:
    real, part = shape_of(shape, np.random.default_rng(SEED))
    with one_thread(), torch.enable_grad():
        frames, losses = trained(torch.tensor(real, dtype=torch.float32), width)
    distances = np.linalg.norm(frames[-1][:, None] - real, axis=2)
    measured = {"on the shape": (distances.min(1) < _NEAR).mean(), "covered": (distances.min(0) < _NEAR).mean()}
    is_blind = abs(losses[-1]) < 0.005 and measured["on the shape"] < 0.75
    blind = " MMD is near 0 all the same: this kernel cannot see the difference." if is_blind else ""
    rows = pd.DataFrame(real.round(3), columns=["x", "y"]).assign(part=[f"part {number + 1}" for number in part])
    moved = rows.assign(x=rows["x"] + 1)
    frame = pd.concat({"as shown": rows, "moved right": moved}, names=["domain"]).reset_index("domain")
    return Experiment(
        Data(frame, Roles("part", "domain", ("moved right",))),
        f"After {_FRAMES * _STEPS_A_FRAME} steps, **{measured['on the shape']:.0%}** of the generated points lie on "
        f"the shape, and they cover **{measured['covered']:.0%}** of it.{blind}",
        measured,
        film={
            "id": f"{shape} {width}",
            "real": real.round(2).tolist(),
            "frames": frames.round(2).tolist(),
            "losses": losses,
            "stepsAFrame": _STEPS_A_FRAME,
            "width": width,
            "colours": {"real": domain_colours(["real"])["real"], "generated": GENERATED},
        },
    )


LESSON = Lesson(
    "4. MMD",
    "How a generator learns from MMD",
    "A *generator* turns noise into points. *MMD* says how unlike the real ones they are. To lower it, real points "
    "pull generated ones in, and generated points push each other apart. The *kernel's width* is about how far a "
    "point can feel another.",
    Question(
        "With a kernel far wider than the whole shape, the generator…",
        ("learns it exactly", "gets only its place and rough size", "does not move"),
        1,
        "A wide kernel blurs the detail away, and a very narrow one feels nothing at a distance. So causalda adds up "
        "five widths, from narrow to wide.",
        {"shape": "Ring", "width": 30.0},
    ),
    (
        Choice("shape", "Shape", ("Ring", "Moons", "Clusters")),
        Slider("width", "The kernel's width", (0.01, 0.03, 0.1, 0.3, 0.5, 1.0, 3.0, 10.0, 30.0), 0.5),
    ),
    experiment,
)
