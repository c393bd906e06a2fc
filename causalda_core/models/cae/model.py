"""All that a CAE has learned, and its form in a model file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from causalda_core.data.encoding import Column, Encoder
from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.data.source_data import Sources
from causalda_core.data.source_matrix import Matrix
from causalda_core.errors import counted, quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.models.cae.network import CAENetwork
from causalda_core.models.cae.stability import unstable_columns
from causalda_core.models.cae.training import CAETraining
from causalda_core.models.cae.voting import Voters


@dataclass(frozen=True, eq=False)
class CAEModel:
    matrix: Matrix
    """Turns a table into the design matrix that the network reads, and back."""
    label: Column
    network: CAENetwork
    voters: Voters | None
    """None where the blanket predicts alone: for counts, images, the paper's preset, a stopped fit and older files."""
    graph: CausalGraph
    named: bool
    """Whether X was a DataFrame, whose columns are matched by name."""
    image_shape: tuple[int, ...] | None
    history: list[dict[str, float]]
    unstable: list[str]
    """The columns whose correlation with the label differs between the sources."""
    notes: list[str]
    stopped: bool
    seen: SeenRanges
    """The range of each numeric column in training, by which new rows are screened."""

    @classmethod
    def of(cls, data: Sources, training: CAETraining, named: bool, image_shape: tuple[int, ...] | None) -> "CAEModel":
        """Collect the result of a finished training, and fit any voters. The codes are named z1, z2 and so on."""
        assert training.dag is not None
        prefix = "code " if data.label.name.startswith("z") else "z"
        nodes = [*(f"{prefix}{number + 1}" for number in range(training.codes)), data.label.name]
        edges = [(nodes[a], nodes[b]) for a, b in np.argwhere(training.dag.edges)]
        graph = CausalGraph(nodes, edges, label=data.label.name)
        unstable = [] if image_shape else unstable_columns(data)
        notes = _notes(data, training, unstable, image_shape is not None)
        network = training.network.requires_grad_(False).double()
        votes = training.recipe.votes and data.matrix.scaling != "counts" and not (image_shape or training.stopped)

        def of_blanket(design: Tensor) -> Tensor:
            return network.answer(network.encode(design.double()))

        return cls(
            matrix=data.matrix,
            label=data.label,
            network=network,
            voters=Voters.fit(data, of_blanket, training.rng) if votes else None,
            graph=graph,
            named=named,
            image_shape=image_shape,
            history=training.history,
            unstable=unstable,
            notes=notes,
            stopped=training.stopped,
            seen=data.seen,
        )

    def answer(self, design: Tensor) -> Tensor:
        """(rows, design columns) → each class's probability, or the standardised label."""
        scores = self.network.answer(self.network.encode(design.double()))
        of_blanket = scores.softmax(1) if self.label.size else scores
        return self.voters.vote(design, of_blanket) if self.voters else of_blanket

    def pack(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """The header and the tensors of a model file. Their keys are part of the format."""
        header = {name: getattr(self, name) for name in _PLAIN_FIELDS}
        header |= {"matrix": self.matrix.to_dict(), "label": Encoder((self.label,)).to_list()}
        header |= {"graph": self.graph.to_dict(), "image_shape": self.image_shape, "seen": self.seen.to_dict()}
        header |= {"layers": len(self.network.encoder), "paper": self.network.sigmoids}
        tensors = {f"network.{name}": tensor.float() for name, tensor in self.network.state_dict().items()}
        if self.voters:
            tensors |= {f"voters.{name}": tensor for name, tensor in self.voters.tensors.items()}
        return header, tensors | {name: torch.tensor(array) for name, array in self.matrix.arrays().items()}

    @classmethod
    def unpack(cls, header: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> "CAEModel":
        weights, of_voters = _part(tensors, "network."), _part(tensors, "voters.")
        matrix = Matrix.from_dict(header["matrix"], {n: t.numpy() for n, t in tensors.items() if "." not in n})
        outputs, codes = weights["classifier.weight"].shape
        network = CAENetwork(len(matrix.mean), codes, header["layers"], outputs, header["paper"], torch.Generator())
        network.load_state_dict(weights)
        return cls(
            matrix,
            Encoder.from_list(header["label"]).columns[0],
            network.requires_grad_(False).double(),
            Voters(of_voters) if of_voters else None,
            CausalGraph.from_dict(header["graph"]),
            image_shape=tuple(header["image_shape"] or ()) or None,
            seen=SeenRanges.from_dict(header["seen"]),
            **{name: header[name] for name in _PLAIN_FIELDS},
        )


_PLAIN_FIELDS = ("named", "history", "unstable", "notes", "stopped")
"""The fields that JSON holds without any conversion."""


def _part(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _notes(data: Sources, training: CAETraining, unstable: list[str], images: bool) -> list[str]:
    """The sentences for ``notes_``."""
    assert training.dag is not None
    applies = {
        f"Left out {counted(data.unlabelled, 'row')} without a label: CAE never sees a target.": data.unlabelled,
        "The columns are read as counts, so only their shares of each row matter, and not its total.": (
            data.matrix.scaling == "counts" and not images
        ),
        "The blanket came out empty: no code has a strong link to the label. The prediction reads all codes.": (
            not training.blanket.any()
        ),
        "Without the structure loss the codes are not split, so the prediction reads all of them.": (
            training.settings.structure_weight == 0
        ),
        f"The graph over the codes still had {counted(training.dag.cycles_broken, 'cycle')} after the cut. "
        "The weakest arrow of each was removed.": training.dag.cycles_broken,
        f"The link between the label and {quoted(unstable)} differs between the sources, so it may differ again "
        "elsewhere. CAE does not correct for that: try leaving those columns out.": unstable,
    }
    return data.notes + [sentence for sentence, holds in applies.items() if holds]
