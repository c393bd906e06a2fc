"""The sandbox: domains simulated from a graph that the user draws, and how much of that truth the library finds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from causalda_core.data.roles import Roles, Split, split
from causalda_core.discovery.search import discover
from causalda_core.errors import InputError
from causalda_core.evaluation.score_targets import baselines_ahead, evaluate
from causalda_core.evaluation.scores import TargetScore
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.knowledge import Knowledge
from causalda_core.graph.label_role import true_role, with_role
from causalda_core.io.tables.reading import Table
from causalda_core.lessons.lesson import Data
from causalda_core.lessons.quick_fits import computed_once, generator_only
from causalda_core.models.cae.estimator import CAE
from causalda_core.models.cgdan import CGDAN
from causalda_core.models.gdan import GDAN
from causalda_core.settings import SEED

LABEL, TARGET = "label", "target"
START = CausalGraph(
    [*"ABCDE", LABEL], [(LABEL, "A"), (LABEL, "B"), ("C", "B"), ("A", "D"), ("E", "D")], (), ["A"], LABEL
)
_STEPS, _ROUNDS = 300, 5
_TARGET_DRIFT = 1.25
"""The sources' drifts lie between −0.5 and 0.5."""


@dataclass(frozen=True)
class World:
    """A simulated data set. ``amounts`` gives each changing module's range over the sources, in about its spread."""

    graph: CausalGraph
    amounts: tuple[tuple[str, float], ...]
    sources: int
    rows: int
    curved: bool = False
    seed: int = SEED

    def __post_init__(self) -> None:
        for a, b in self.graph.undirected_edges:
            raise InputError(f"To simulate, each edge needs a direction. Choose {a} – {b}, and reverse or delete it.")

    @cached_property
    def shifts(self) -> pd.DataFrame:
        """The true shifts, by domain and changing module. Each module's drifts are shuffled over the sources."""
        drifts, names = np.linspace(-0.5, 0.5, self.sources), [f"source {n + 1}" for n in range(self.sources)]
        columns = {
            node: amount * np.r_[self._rng(node).permutation(drifts), _TARGET_DRIFT] for node, amount in self.amounts
        }
        return pd.DataFrame(columns, [*names, TARGET])

    @cached_property
    def data(self) -> Data:
        domain, values = self.shifts.index.repeat(self.rows), dict[str, np.ndarray]()
        for (node,) in self.graph.modules():
            rng, parents = self._rng(node), [values[parent] for parent in self.graph.parents(node)]
            effects = [np.tanh(1.5 * parent) + 0.3 * parent**2 if self.curved else parent for parent in parents]
            from_parents = sum(effects, np.zeros(len(domain))) / max(len(effects), 1) ** 0.5
            shift = self.shifts[node][domain].to_numpy() if node in self.shifts else 0
            if node == LABEL:
                values[node] = np.sign(2.5 * from_parents + 0.6 * shift + rng.logistic(size=len(domain)))
            else:
                values[node] = 0.8 * from_parents + shift + (0.65 if parents else 1) * rng.normal(size=len(domain))
        frame = pd.DataFrame({"domain": domain} | {node: values[node].round(3) for node in self.graph.nodes})
        frame[LABEL] = np.where(values[LABEL] > 0, "yes", "no")
        return Data(frame, Roles(LABEL, "domain", (TARGET,)), self.graph)

    @cached_property
    def split(self) -> Split:
        return split(Table(self.data.frame, []), self.data.roles)

    def _rng(self, node: str) -> np.random.Generator:
        """Each node has its coordinates random numbers, so that an edit elsewhere leaves its noise alone."""
        return np.random.default_rng([self.seed, self.graph.nodes.index(node)])


@dataclass(frozen=True, eq=False)
class Trained:
    scores: dict[str, TargetScore]
    theta: pd.DataFrame
    """C-GDAN's θ by domain, with a column for each truly changing node that is a module by itself."""


@computed_once
def discovered(world: World) -> CausalGraph:
    """Discovery is told the label's role, as a user would tell it, and nothing else."""
    data, knowledge = world.split, with_role(Knowledge(), true_role(world.graph))
    return discover(data.X, data.y, data.domain, knowledge=knowledge)


@computed_once
def trained(world: World) -> Trained:
    """Short fits of all three models. C-GDAN gets the discovered graph, and not the true one."""
    data = world.split
    assert data.y is not None
    given = data.X, data.y, data.domain
    cgdan = CGDAN(discovered(world), steps=_STEPS, random_state=SEED).fit(*given, progress=generator_only)
    gdan = GDAN(steps=_STEPS, random_state=SEED).fit(*given, progress=generator_only)
    cae = CAE(rounds=_ROUNDS, random_state=SEED).fit(*given)
    baselines = baselines_ahead(gdan.kind, data)
    scores = [evaluate(model, data, baselines)[TARGET] for model in (cgdan, gdan, cae)]
    coordinates = {nodes[0]: name for name, nodes in cgdan.theta_modules_.items() if len(nodes) == 1}
    theta = pd.DataFrame({node: cgdan.theta_[coordinates[node]] for node in world.shifts if node in coordinates})
    return Trained({score.model: score for score in scores}, theta)


def as_link(graph: CausalGraph) -> dict[str, str]:
    """The graph in a link's parameters, such as ``arrows=label-A.A-D``."""
    return {"arrows": ".".join(map("-".join, graph.directed_edges)), "changing": ".".join(graph.changing or ())}


def from_link(parameters: Mapping[str, str]) -> CausalGraph:
    given = as_link(START) | {name: parameters[name] for name in ("arrows", "changing") if name in parameters}
    arrows, changing = ([part for part in given[name].split(".") if part] for name in ("arrows", "changing"))
    return replace(START, directed_edges=[arrow.split("-") for arrow in arrows], changing=changing)  # type: ignore[arg-type]
