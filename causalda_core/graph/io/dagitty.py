"""DAGitty's model code. The label is its outcome."""

from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.io.brace_syntax import attribute_list, parse, quote
from causalda_core.graph.io.draft import Draft


def write(graph: BaseGraph) -> str:
    lines = ["pdag {" if graph.undirected_edges else "dag {"]
    for node in graph.nodes:
        attributes = {"outcome": ""} if node == graph.label else {}
        if graph.changing is not None:
            attributes["changing"] = "yes" if node in graph.changing else "no"
        lines.append(quote(node) + attribute_list(attributes))
    lines += [f"{quote(a)} -> {quote(b)}" for a, b in graph.directed_edges]
    lines += [f"{quote(a)} -- {quote(b)}" for a, b in graph.undirected_edges]
    lines += [f"{quote(a)} <-> {quote(b)}" for a, b in graph.bidirected_edges]
    return "\n".join([*lines, "}\n"])


def read(text: str) -> BaseGraph:
    document, draft = parse(text), Draft()
    for node, attributes in document.nodes.items():
        changing = (attributes["changing"] or "yes") if "changing" in attributes else None  # a bare flag means yes
        draft.add_marked_node(node, "outcome" in attributes, changing)
    draft.add_latent(
        [node for node, attributes in document.nodes.items() if {"latent", "unobserved"} & set(attributes)]
    )
    for a, sign, b, _ in document.edges:
        draft.add_edge(a, sign, b)
    return draft.graph()
