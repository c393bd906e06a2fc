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
    """``name`` is the experiment's argument, and the setting's name in the link. The first option is the default."""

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
    """Back and Next, through as many steps as ``count`` gives for the controls before it."""

    name: str
    count: Callable[..., int]


@dataclass(frozen=True)
class Question:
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
    data: Data
    finding: str
    measured: Mapping[str, Any]
    """What the finding was written from."""
    figures: Mapping[str, go.Figure] = field(default_factory=dict)
    """Each under its description. They stand side by side."""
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

    @property
    def defaults(self) -> dict[str, Any]:
        return {
            control.name: control.options[0] if isinstance(control, Choice) else getattr(control, "default", 1)
            for control in self.controls
        }


def tenths(low: int, high: int, step: int = 1) -> tuple[float, ...]:
    return tuple(tenth / 10 for tenth in range(low, high + 1, step))
