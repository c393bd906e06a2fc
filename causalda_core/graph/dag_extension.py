"""Giving every undirected edge a direction, for work that needs a DAG."""

from itertools import combinations

import networkx as nx

from causalda_core.graph.base_graph import BaseGraph


def with_directions(graph: BaseGraph) -> nx.DiGraph:
    """One DAG that the graph stands for (Dor and Tarsi, 1992): no cycle and, if it can be helped, no new collider.

    Childless nodes are taken off one at a time, and their undirected edges point into them. The label goes last.
    """
    dag = nx.DiGraph()
    dag.add_nodes_from(sorted(graph.nodes))
    dag.add_edges_from(graph.directed_edges)
    left, links = dag.copy(), dag.to_undirected()
    links.add_edges_from(graph.undirected_edges)

    def new_colliders(node: str) -> int:
        pairs = combinations(links[node], 2)
        return sum(not links.has_edge(a, b) and not (dag.has_edge(a, node) and dag.has_edge(b, node)) for a, b in pairs)

    while links.number_of_edges() > left.number_of_edges():
        childless = [node for node in left if not left.out_degree(node)]
        node = min(childless, key=lambda node: (new_colliders(node), node == graph.label))
        dag.add_edges_from((other, node) for other in links[node])
        links.remove_node(node)
        left.remove_node(node)
    return dag
