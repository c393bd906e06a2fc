"""Graphviz's DOT. An undirected edge is an arrow with ``dir=none``, and a bidirected one has ``dir=both``."""

from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.drawing.scene import CHANGING, CONSTANT
from causalda_core.graph.io.brace_syntax import Attributes, attribute_list, parse, quote
from causalda_core.graph.io.draft import Draft


def write(graph: BaseGraph) -> str:
    lines = []
    for node in graph.nodes:
        attributes = {"role": "label", "peripheries": "2"} if node == graph.label else {}
        if graph.changing is not None:
            changing = {"changing": "yes", "shape": "box", "color": CHANGING}
            attributes |= changing if node in graph.changing else {"changing": "no", "color": CONSTANT}
        lines.append(quote(node) + attribute_list(attributes))
    lines += [f"{quote(a)} -> {quote(b)}" for a, b in graph.directed_edges]
    lines += [f"{quote(a)} -> {quote(b)} [dir=none, style=dashed]" for a, b in graph.undirected_edges]
    lines += [f"{quote(a)} -> {quote(b)} [dir=both, style=dotted, constraint=false]" for a, b in graph.bidirected_edges]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def read(text: str) -> BaseGraph:
    document, draft = parse(text), Draft()
    # causal-learn and others number the nodes, and keep the names as labels.
    names = {node: shown.get("label", node) if node.isdigit() else node for node, shown in document.nodes.items()}
    if len(set(names.values())) < len(names):
        names = {node: node for node in names}
    for node, attributes in document.nodes.items():
        draft.add_marked_node(names[node], attributes.get("role") == "label", attributes.get("changing"))
    for a, sign, b, attributes in document.edges:
        if attributes.get("style") != "invis":
            draft.add_edge(names[a], _sign(sign, attributes), names[b])
    return draft.graph(both_ways_is_undirected=True)


def _sign(sign: str, attributes: Attributes) -> str:
    """The sign of an edge as Graphviz would draw it, given its ``dir`` and the shapes of its two ends."""
    if sign not in ("->", "--"):
        return sign
    way = attributes.get("dir", "forward" if sign == "->" else "none")
    tail = attributes.get("arrowtail", "normal") if way in ("back", "both") else "none"
    head = attributes.get("arrowhead", "normal") if way in ("forward", "both") else "none"
    left, right = {"none": "", "odot": "o"}.get(tail, "<"), {"none": "", "odot": "o"}.get(head, ">")
    return f"{left}-{right}" if left or right else "--"
