"""Lesson 3: discovery's own tests and arrows on a small graph, one at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations

import numpy as np
import pandas as pd

from causalda_core.data.roles import Roles
from causalda_core.discovery.cdnod import find
from causalda_core.discovery.constraints import Rules
from causalda_core.discovery.independence.protocol import IndependenceTest
from causalda_core.discovery.skeleton import Search
from causalda_core.discovery.table.columns import Columns
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.evidence import PairTest
from causalda_core.graph.knowledge import Knowledge
from causalda_core.lessons.lesson import Choice, Data, Experiment, Lesson, Question, Stepper
from causalda_core.plots import lessons as plots
from causalda_core.plots.small_graphs import small_graph
from causalda_core.settings import SEED, DiscoverySettings
from causalda_core.stats.blas import one_blas_thread

_ROWS = 900
_DOMAIN = "hospital"
_PLACES = {
    "infection": (-0.5, -0.87),
    "smoking": (0.5, -0.87),
    "oxygen": (1.0, 0.0),
    "pulse": (0.5, 0.87),
    "fever": (-0.5, 0.87),
    _DOMAIN: (-1.0, 0.0),
}
TRUTH = CausalGraph(
    list(_PLACES)[:-1],
    [("infection", "fever"), ("infection", "oxygen"), ("smoking", "oxygen"), ("oxygen", "pulse")],
    changing=["fever"],
    label="infection",
)


@dataclass(frozen=True)
class Moment:
    """The graph after a step, and the test that the step looked at."""

    graph: CausalGraph
    text: str
    pair: tuple[str, ...] = ()
    held: tuple[str, ...] = ()
    routine: bool = False
    """Whether it is a test that keeps its edge, which the short version skips."""


class _Recorder:
    """An independence test that records the pairs and conditioning sets it was asked about."""

    def __init__(self, test: IndependenceTest) -> None:
        self.test, self.asked = test, list[tuple[frozenset[int], frozenset[int]]]()

    def log_p_values(self, pairs: Sequence[tuple[int, int]], given: Sequence[int]) -> list[float]:
        self.asked += [(frozenset(pair), frozenset(given)) for pair in pairs]
        return self.test.log_p_values(pairs, given)


@cache
def patients() -> pd.DataFrame:
    rng, hospital = np.random.default_rng(SEED), np.arange(_ROWS) % 3
    infection, smoking, *noise = rng.normal(size=(5, _ROWS))
    oxygen = 95 - infection - smoking + 0.8 * noise[0]
    columns = {"infection": 5 + infection, "smoking": 5 + smoking, "oxygen": oxygen}
    columns["pulse"] = 80 - 4 * (oxygen - 95) + 5 * noise[1]
    columns["fever"] = 37.5 + 0.6 * infection + 0.4 * hospital + 0.45 * noise[2]
    return pd.DataFrame(columns).round(2).assign(**{_DOMAIN: np.array(["north", "south", "west"])[hospital]})


@cache
def moments(method: str, tests: str) -> list[Moment]:
    return [moment for moment in _replayed(method) if tests == "All" or not moment.routine]


def _replayed(method: str) -> Iterator[Moment]:
    """Run the real search, and then retell it: first its tests in order, and then its arrows."""
    frame, settings = patients(), DiscoverySettings()
    domain = frame[_DOMAIN] if method == "CD-NOD" else None
    columns = Columns.read(frame[list(TRUTH.nodes)], None, domain, "auto", "categorical")
    names, recorder = columns.names, _Recorder(columns.test(settings, SEED))
    rules = Rules(names, None, columns.number(columns.domain), Knowledge())
    with one_blas_thread():
        search = Search(recorder, rules, settings, lambda *_: None)
        found = find(search)

    graph = CausalGraph(names, (), combinations(names, 2), label=None)
    extra = (
        "" if domain is None else " The hospital is one more variable, and is held fixed in every test of two others."
    )
    yield Moment(graph, f"At the start, any two columns might be linked. Each test tries to rule one link out.{extra}")
    for number, (pair, given) in enumerate(dict.fromkeys(recorder.asked)):
        if given not in search.tried[pair]:
            continue
        (a, b), held = (tuple(names[node] for node in sorted(nodes)) for nodes in (pair, given))
        test, apart = PairTest(held, math.exp(search.tried[pair][given])), search.separations.get(pair) == given
        graph = graph.remove_edge(a, b) if apart else graph
        verdict = (
            "look independent {}, so their edge **goes**." if apart else "are dependent {}, so their edge **stays**."
        )
        yield Moment(graph, f"**{a}** and **{b}** {verdict.format(test)}", (a, b), held, not apart and number > 1)
    for pair, reason in found.reasons.items():
        for cause, effect in ((x, y) for x in pair for y in pair if found.points(x, y)):
            a, b = names[cause], names[effect]
            graph = graph.add_edge(a, b)
            other = next((name for name in names if f"{a} and {name} are independent until" in reason), None)
            if a == _DOMAIN:
                yield Moment(
                    graph, f"Nothing causes the hospital, so {a} → {b}: the module of **{b} changes**.", (a, b)
                )
            elif other:
                why = (
                    f"{a} and {other} are unrelated until {b} is held fixed, so {b} is an effect of both: a *collider*"
                )
                yield Moment(graph, f"**{a} → {b}**, because {why}.", (a, other), (b,))
            else:
                yield Moment(graph, f"**{a} → {b}**, because the reverse would be a collider that no test saw.", (a, b))
    yield Moment(
        graph,
        "Done. The edge of infection and fever has no direction, since either fits every test. Try CD-NOD."
        if graph.undirected_edges
        else "Done. The change in fever gave away the direction that PC has to leave open.",
    )


@lru_cache(256)
def experiment(method: str, tests: str, step: int) -> Experiment:
    moment, frame = moments(method, tests)[step - 1], patients()
    figures = {"The graph at this step": small_graph(moment.graph, _PLACES, moment.pair, moment.held)}
    if moment.pair:
        figures["The two columns of this step"] = plots.held_fixed(frame, moment.pair, moment.held)
    return Experiment(Data(frame, Roles("infection", _DOMAIN), TRUTH), moment.text, {"moment": moment}, figures)


LESSON = Lesson(
    "3. Discovery",
    "How PC and CD-NOD think",
    "If two columns become unrelated once others are held fixed, neither causes the other directly. **PC** removes "
    "such edges, and then points those that it can. **CD-NOD** adds the domain as a variable, to find what changes. "
    "Real data are less tidy, so the Graph page draws an arrow only on firm evidence, and leaves the rest dashed.",
    Question(
        "Infection and smoking are unrelated, and both lower oxygen. Among patients with the same oxygen, they are…",
        ("still unrelated", "high together", "one high, the other low"),
        2,
        "If smoking does not explain low oxygen, infection must. Only a shared effect, a *collider*, does this, and "
        "so it gives two arrows away.",
        {"method": "PC", "tests": "Some", "step": 10},
    ),
    (
        Choice("method", "Method", ("PC", "CD-NOD")),
        Choice("tests", "Tests shown", ("Some", "All")),
        Stepper("step", lambda method, tests: len(moments(method, tests))),
    ),
    experiment,
)
