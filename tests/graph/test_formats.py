import io
from itertools import combinations
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pydot
import pytest
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.GraphUtils import GraphUtils
from causallearn.utils.TXT2GeneralGraph import txt2generalgraph
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from causalda_core import CausalGraph, InputError
from causalda_core.graph.dag_extension import with_directions
from causalda_core.graph.drawing.layout import NODE_HEIGHT, node_width, positions
from causalda_core.graph.matching import matched

TEXTS = ["json", "text", "dagitty", "dot", "graphml", "gml", "tetrad", "csv"]
AWKWARD = [
    "heart rate",
    'a "b" c',
    "l'âge",
    "a->b",
    "x; y, z",
    "node",
    "changing: a",
    "=1+1",
    "50%20",
    "1",
    "a\\",
    "<b>",
]
PLAIN = CausalGraph(["y", "a", "b", "c", "d"], [("y", "a"), ("b", "a")], [("b", "c")], ["a"])
SHAPE = (PLAIN.directed_edges, PLAIN.undirected_edges)


@st.composite
def graphs(draw):
    names = st.sampled_from(AWKWARD) | st.text("ab é\"'\\,;#{}[]<>-=%$→θ", min_size=1, max_size=6)
    nodes = draw(st.lists(names, min_size=1, max_size=6, unique=True))
    pairs = list(combinations(draw(st.permutations(nodes)), 2))
    kinds = [draw(st.sampled_from(["none", "arrow", "link"])) for _ in pairs]
    arrows, links = (
        [p for p, kind in zip(pairs, kinds, strict=True) if kind == wanted] for wanted in ("arrow", "link")
    )
    changing = draw(st.none() | st.lists(st.sampled_from(nodes), unique=True))
    hidden = [pair for pair in pairs if draw(st.integers(0, 4)) == 4]
    return CausalGraph(
        nodes, arrows, links, changing, draw(st.none() | st.sampled_from(nodes)), bidirected_edges=hidden
    )


@given(graphs())
def test_each_format_round_trips_and_is_known_by_its_content(graph):
    for format in TEXTS:
        assert CausalGraph.from_text(graph.to_text(format)) == graph, format
    assert CausalGraph.from_networkx(graph.to_networkx()) == graph
    assert CausalGraph.from_causal_learn(graph.to_causal_learn()) == graph


@given(graphs(), st.sampled_from(TEXTS), st.integers(0, 500), st.sampled_from(["", '"', "{", "]", "\n", ",", "x", "-"]))
def test_a_damaged_text_reads_or_is_refused_with_a_message(graph, format, place, letter):
    text = graph.to_text(format)
    place %= len(text)
    try:
        assert isinstance(CausalGraph.from_text(text[:place] + letter + text[place + 1 :]), CausalGraph)
    except InputError as error:
        assert len(str(error)) > 30


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pydot")  # of its own use of pyparsing
def test_other_tools_read_what_is_written(tmp_path):
    for ending in ("dot", "graphml", "tetrad.txt", "csv"):
        PLAIN.export(tmp_path / f"graph.{ending}")
        assert CausalGraph.load(tmp_path / f"graph.{ending}") == PLAIN
    (dot,) = pydot.graph_from_dot_file(tmp_path / "graph.dot")
    assert [edge.get("dir") for edge in dot.get_edges()] == [None, None, "none"]
    assert set(nx.read_graphml(tmp_path / "graph.graphml").edges) == {("y", "a"), ("b", "a"), ("b", "c"), ("c", "b")}
    theirs = CausalGraph.from_causal_learn(txt2generalgraph(str(tmp_path / "graph.tetrad.txt")))
    assert (theirs.directed_edges, theirs.undirected_edges) == SHAPE
    matrix = pd.read_csv(tmp_path / "graph.csv", index_col=0)
    assert (matrix.loc["y", "a"], matrix.loc["a", "y"], matrix.to_numpy().sum()) == (1, 0, 4)


@pytest.mark.parametrize(
    "text",
    [
        'dag {\nbb="0,0,1,1"\ny [outcome,pos="0.1,-0.2"]\na [exposure]\ny -> a <- b\nb -- c\n}',
        "pdag{ {y b} -> a; c--b }",
        "// a comment\ndigraph G { rankdir=LR; node [shape=box]; y->a:n; subgraph s { edge [dir=none]; b->c } b->a }",
        "digraph { y -> a; a -> b [dir=back]; b -> c; c -> b }",
        "Graph Nodes:\r\ny;a;b;c\r\n\r\nGraph Edges:\r\n1. y --> a dd nl\r\n2. a <-- b\r\n3. b --- c\r\n",
        ";y;a;b;c\nc;0;0;1;0\ny;0;0,7;0;0\na;0;0;0;0\nb;0;-2;0;1\n",
        "sep=,\r\n, y, a, b, c,\r\nY ,0,1,0,0,\r\n \r\nA,0,0,0,0,\r\nB,0,1,0,1,\r\nC,0,0,1,0,\r\n",
        "y,a,b,c\n0,-1,0,0\n1,0,1,0\n0,-1,0,-1\n0,0,-1,0\n",
        '"","from","to"\n"1","y","a"\n"2","b","a"\n"3","b","c"\n"4","c","b"\n',
        "y,a,b,c\n0,2,0,0\n3,0,3,0\n0,2,0,3\n0,0,3,0\n",
        "source,target,weight,type\ny,a,0.3,directed\nb,a,1,directed\nb,c,2,undirected\n",
        "digraph { y, b -> a; b -> c [dir=none] }",
        "y, b → a  # two causes\n\nc – b",
    ],
)
def test_graphs_as_other_tools_and_people_write_them(text, tmp_path):
    (tmp_path / "graph").write_bytes(text.encode("utf-16"))
    for graph in (CausalGraph.from_text(text), CausalGraph.load(tmp_path / "graph")):
        assert (graph.directed_edges, graph.undirected_edges) == SHAPE


def test_bnlearns_string_holds_a_dag_and_nothing_less():
    dag = PLAIN.add_edge("b", "c")
    assert dag.to_text("bnlearn") == "[y][b][a|b:y][c|b][d]\n"
    assert CausalGraph.from_text(f'[1] "{dag.to_text("bnlearn").strip()}"').directed_edges == dag.directed_edges
    with pytest.raises(InputError, match="only arrows"):
        PLAIN.to_text("bnlearn")


def test_the_result_of_causal_learns_pc_comes_in_with_names():
    y, b, e, f = np.random.default_rng(0).normal(size=(4, 2000))
    found = pc(np.column_stack([y, y + b + e, b, b + f]), 0.01, show_progress=False)
    drawn = GraphUtils.to_pydot(found.G, labels=list("yabc")).to_string()
    for graph in (CausalGraph.from_causal_learn(found, list("yabc")), CausalGraph.from_text(drawn)):
        assert (graph.directed_edges, graph.undirected_edges) == SHAPE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("digraph { a -> b", "cut short"),
        ("a -> b\nb ->", "Line 2.*each end"),
        ("a -> b\nb c", "Line 2.*no edge"),
        ("a -> b -> a", "cycle"),
        (",a,b\na,0,1\nc,0,0", "'b' and 'c' must name both"),
        ("age,fever\n50,37\n60,38\n70,39", "no graph in a known format"),
        (" ", "empty"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        CausalGraph.from_text(text)


def test_names_are_matched_to_the_columns_or_named():
    columns = ["heart_rate", "fever", "age", "disease"]
    graph = matched(CausalGraph.from_text("Heart Rate <- fever"), columns, "disease")
    assert graph == CausalGraph(["heart_rate", "fever", "disease"], [("fever", "heart_rate")], label="disease")
    with pytest.raises(InputError, match=r"named 'fevr' and 'U'\. Is 'fevr' the column 'fever'"):
        matched(CausalGraph.from_text("fevr <- U -> age"), columns, "disease")


def test_pictures_show_names_as_typed(tmp_path):
    graph = CausalGraph(["y", "$a$ <b>", "é"], [("y", "$a$ <b>")], changing=["é"])
    graph.export(tmp_path / "graph.svg")
    graph.export(tmp_path / "graph.png")
    assert {"y", "$a$ <b>", "é θ"} <= set(ElementTree.parse(tmp_path / "graph.svg").getroot().itertext())
    colours = Image.open(io.BytesIO((tmp_path / "graph.png").read_bytes())).convert("RGB").getcolors(10**6)
    assert {(0xE0, 0x55, 0x9B), (0x2F, 0xA3, 0x7C)} <= {colour for _, colour in colours}
    with pytest.raises(InputError, match="does not tell a format"):
        graph.export(tmp_path / "graph.doc")


@given(graphs())
def test_every_graph_can_be_given_directions_without_a_cycle(graph):
    dag = with_directions(graph)
    assert nx.is_directed_acyclic_graph(dag) and set(graph.directed_edges) <= set(dag.edges)
    assert {tuple(sorted(edge)) for edge in dag.edges} == graph.links()


@pytest.mark.parametrize("layout", ["layered", "free"])
def test_seventy_nodes_fit_one_screen_without_overlap(layout):
    edges = nx.gnm_random_graph(70, 95, seed=0).edges
    graph = CausalGraph([f"ap{n:02}" for n in range(70)], [(f"ap{min(e):02}", f"ap{max(e):02}") for e in edges])
    places = positions(graph, layout)
    for (ax, ay), (bx, by) in combinations(places.values(), 2):
        assert abs(ax - bx) >= node_width("ap01") or abs(ay - by) >= NODE_HEIGHT
    assert (np.ptp(list(places.values()), axis=0) < (1150, 800)).all()
    assert layout == "free" or all(places[a][1] < places[b][1] for a, b in graph.directed_edges)


@given(graphs())
def test_a_small_layered_graph_has_causes_above_effects_and_no_overlap(graph):
    places = positions(graph, "layered")
    assert all(places[a][1] < places[b][1] for a, b in graph.directed_edges)
    for a, b in combinations(graph.nodes, 2) if graph.links() else ():
        across, down = np.abs(np.subtract(places[a], places[b]))
        assert across >= (node_width(a) + node_width(b)) / 2 - 1 or down >= NODE_HEIGHT
