"""What a lesson is made of. Its texts are Markdown, and hold nothing that a user wrote."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from causalda_core.data.roles import Roles
from causalda_core.graph.causal_graph import CausalGraph


@dataclass(frozen=True)
class Choice:
    """A control with a few options, of which the first is the default.

    Every control's ``name`` is an argument of the experiment, and a parameter in the page's link.
    """

    name: str
    title: str
    options: tuple[str, ...]


@dataclass(frozen=True)
class Slider:
    name: str
    title: str
    values: tuple[float, ...]
    default: float


@dataclass(frozen=True)
class Stepper:
    """Back and Next buttons. ``count`` takes the values of the controls before it, and gives the number of steps."""

    name: str
    count: Callable[..., int]


@dataclass(frozen=True)
class Question:
    """What students guess first. ``right`` is the index of the right option, and ``because`` explains it."""

    text: str
    options: tuple[str, ...]
    right: int
    because: str
    shown_by: Mapping[str, Any]
    """The settings at which the experiment shows the answer."""


@dataclass(frozen=True, eq=False)
class Data:
    """An experiment's rows, as a project takes them."""

    frame: pd.DataFrame
    roles: Roles
    true_graph: CausalGraph | None = None


@dataclass(frozen=True, eq=False)
class Experiment:
    """What a lesson shows at one setting of its controls."""

    data: Data
    finding: str
    measured: Mapping[str, Any]
    """The measurements that the finding states."""
    figures: Mapping[str, go.Figure] = field(default_factory=dict)
    """The figures by their descriptions. They stand side by side."""
    film: Mapping[str, Any] | None = None
    """In place of figures, the frames that the browser plays."""


@dataclass(frozen=True, eq=False)
class Lesson:
    tab: str
    title: str
    idea: str
    question: Question
    controls: tuple[Choice | Slider | Stepper, ...]
    experiment: Callable[..., Experiment]


def tenths(low: int, high: int, step: int = 1) -> tuple[float, ...]:
    """A slider's values from low / 10 to high / 10."""
    return tuple(tenth / 10 for tenth in range(low, high + 1, step))
