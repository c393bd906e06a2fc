"""`CausalGraph`: a causal graph over the columns of a table, with its files, conversions and comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import networkx as nx

from causalda_core import files
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.differences import Differences, differences
from causalda_core.graph.io import files as formats
from causalda_core.graph.io import libraries


@dataclass(frozen=True, init=False, repr=False, eq=False)
class CausalGraph(BaseGraph):
    """An immutable causal graph over the columns of a table. Every edit returns a new graph.

    An arrow a → b says that a is a direct cause of b, and the arrows form no cycle. An undirected edge says that one
    causes the other, and that the data cannot tell which. A *module* is the mechanism that makes a node from its
    parents. It is *changing* if it differs between domains. The domain itself is not a node. A bidirected edge a ↔ b
    says that the two have a common cause that was not measured, and may stand beside an arrow.

    Args:
        nodes: The names of the columns.
        directed_edges: The arrows, as pairs (cause, effect).
        undirected_edges: The pairs whose direction is unknown.
        changing: The nodes whose module is changing, or None if that is unknown.
        label: The node to predict, or None. The default, "y", becomes None if no node has that name.
        bidirected_edges: The pairs with a hidden common cause.
        notes: Discovery's remarks on the data and the result.
        evidence: Discovery's tests, which `explain` puts into words. Edits keep the notes and the evidence, and
            equality ignores them.

    Example:
        >>> import causalda_core as cda
        >>> graph = cda.CausalGraph(["y", "a", "b"], [("y", "a")]).add_edge("b", "a").mark_changing("a")
        >>> graph.markov_blanket(), graph.changing
        (('a', 'b'), ('a',))
        >>> graph.save("graph.json")
        >>> cda.CausalGraph.load("graph.json") == graph
        True
    """

    @classmethod
    def of(cls, graph: BaseGraph) -> Self:
        """Add this class's methods to the plain graph that a format's reader returns."""
        return cls(**vars(graph))

    def save(self, path: files.PathLike) -> None:
        """Write the graph with its notes and evidence, as JSON.

        Args:
            path: The file. If its ending names another format, as in "graph.dot", that is written, as by `export`.
        """
        self.export(path, formats.format_to_save(path))

    @classmethod
    def load(cls, path: files.PathLike, *, flip: bool = False) -> Self:
        """Read a graph file.

        Args:
            path: A file in any format of `to_text`. Its content tells which.
            flip: Read a matrix the other way round, so that the column causes the row, as in pcalg's and LiNGAM's.

        Returns:
            The graph. For a matrix, its ``notes`` say which way it was read.
        """
        return cls.of(formats.from_file(path, files.read_bytes(path), flip))

    def export(self, path: files.PathLike, format: str | None = None) -> None:
        """Write the graph for another tool, or as a picture.

        Args:
            path: The file.
            format: A format of `to_text`, or "png", "svg" or "html". By default the file's ending chooses.
        """
        files.write_bytes(path, formats.to_bytes(self, format or formats.format_of(path)))

    def _repr_svg_(self) -> str:
        """In a notebook, a graph draws itself."""
        picture = formats.to_bytes(self, "svg").decode()
        return picture[picture.index("<svg") :]

    def to_text(self, format: str = "text") -> str:
        """Write the graph in a text format.

        Args:
            format: "text" (``a -> b``), "json", "dagitty", "dot", "graphml", "gml", "tetrad", "bnlearn", or "csv"
                (adjacency matrix).

        Returns:
            The text. It keeps the nodes, edges, label and changing modules, but bnlearn's string keeps only nodes and
            arrows. Only JSON keeps notes and evidence.
        """
        return formats.to_text(self, format)

    @classmethod
    def from_text(cls, text: str, format: str | None = None) -> Self:
        """Read a graph from a string.

        Args:
            text: The graph, such as ``"y -> a <- b"``.
            format: A format of `to_text`. By default the content tells which.

        Returns:
            The graph.
        """
        return cls.of(formats.from_text(text, format))

    def to_networkx(self) -> nx.DiGraph:
        """Convert the graph for networkx.

        Returns:
            A ``DiGraph`` with two arrows for each undirected edge. Its nodes have the attribute ``is_label``, and
            ``changing`` if that is known. A hidden cause is a parent of its two ends, with the attribute ``latent``.
        """
        return libraries.to_networkx(self)

    @classmethod
    def from_networkx(cls, graph: nx.Graph) -> Self:
        """Convert a graph from networkx.

        Args:
            graph: A ``DiGraph`` or a ``Graph``, with or without the attributes that `to_networkx` sets.

        Returns:
            The graph. Two opposite arrows become one undirected edge.
        """
        return cls.of(libraries.from_networkx(graph))

    def to_causal_learn(self) -> Any:
        """Convert the graph for causal-learn.

        Returns:
            A ``GeneralGraph``, with the node attributes of `to_networkx`.
        """
        return libraries.to_causal_learn(self)

    @classmethod
    def from_causal_learn(cls, graph: Any, names: Sequence[str] | None = None) -> Self:
        """Convert a graph from causal-learn.

        Args:
            graph: A ``GeneralGraph``, or the result of ``pc`` or ``cdnod``.
            names: A name for each node, in place of causal-learn's X1, X2, …

        Returns:
            The graph.
        """
        return cls.of(libraries.from_causal_learn(graph, names))

    def compare(self, reference: "CausalGraph") -> Differences:
        """Compare this graph with another, on the nodes that they share.

        Args:
            reference: The graph that counts as true.

        Returns:
            Precision, recall, the structural Hamming distance, and a sentence for each difference.
        """
        return differences(self, reference)
