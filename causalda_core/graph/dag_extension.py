"""Extending a partly directed graph to a DAG, by giving every undirected edge a direction."""

from itertools import combinations

import networkx as nx

from causalda_core.graph.base_graph import BaseGraph


def with_directions(graph: BaseGraph) -> nx.DiGraph:
    """Direct all edges without making a cycle or, if possible, a new collider (Dor and Tarsi, 1992).

    1. Among the nodes without children, choose the one that would gain the fewest colliders. The label loses ties.
    2. Point its undirected edges into it, and remove it.
    3. Repeat until no undirected edge remains.
    """
    dag = nx.DiGraph()
    dag.add_nodes_from(sorted(graph.nodes))
    dag.add_edges_from(graph.directed_edges)
    remaining, links = dag.copy(), dag.to_undirected()
    links.add_edges_from(graph.undirected_edges)

    def new_colliders(node: str) -> int:
        pairs = combinations(links[node], 2)
        return sum(not links.has_edge(a, b) and not (dag.has_edge(a, node) and dag.has_edge(b, node)) for a, b in pairs)

    while links.number_of_edges() > remaining.number_of_edges():
        childless = [node for node in remaining if not remaining.out_degree(node)]
        node = min(childless, key=lambda node: (new_colliders(node), node == graph.label))
        dag.add_edges_from((other, node) for other in links[node])
        links.remove_node(node)
        remaining.remove_node(node)
    return dag
