"""Extra trees as a predictor, in a form that takes little room in a model file."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor

from causalda_core.models.forests import trees

_LEAF = -1
_CHUNK = 4096


@dataclass(frozen=True)
class Forest:
    """Maps a design matrix, with NaN for missing values, to class probabilities or to one encoded number.

    It holds the nodes of `trees` without waste: a split has no value, a leaf has no threshold, and a child is given by
    its distance from its parent.
    """

    tensors: Mapping[str, Tensor]

    @classmethod
    def fit(cls, design: Tensor, labels: Tensor, classes: int, rng: torch.Generator, **settings: Any) -> Self:
        """Fit with scikit-learn's ``settings``. ``classes`` is 0 for regression."""
        fill = design.nanmean(0).nan_to_num().float()
        nodes = trees.fit(_inputs(design, fill), labels, classes, rng, **settings)
        steps = nodes["children"] - torch.arange(len(nodes["split_on"]))
        splits = steps[0] > 0
        narrow = torch.int16 if design.shape[1] < 2**15 else torch.int32
        return cls(
            {
                "fill": fill,
                "importance": nodes["importance"][:-1].float(),
                "roots": nodes["roots"],
                "depth": nodes["depth"],
                "split_on": nodes["split_on"].where(splits, _LEAF).to(narrow),
                "steps": steps[:, splits].to(torch.int16),
                "threshold": nodes["threshold"][splits],
                "value": nodes["value"][~splits].to(torch.float16 if classes else torch.float32),
            }
        )

    def __call__(self, design: Tensor) -> Tensor:
        inputs = _inputs(design, self.tensors["fill"])
        answers = torch.cat([trees.answers(self._nodes, chunk) for chunk in inputs.split(_CHUNK)]).double()
        return answers / answers.sum(1, keepdim=True) if answers.shape[1] > 1 else answers

    @cached_property
    def _nodes(self) -> dict[str, Tensor]:
        """The nodes as `trees.answers` reads them."""
        stored = self.tensors
        splits = stored["split_on"] != _LEAF
        children = torch.arange(len(splits)).repeat(2, 1)
        children[:, splits] += stored["steps"]
        threshold, value = torch.zeros(len(splits)), torch.zeros(len(splits), stored["value"].shape[1]).double()
        threshold[splits], value[~splits] = stored["threshold"], stored["value"].double()
        split_on = stored["split_on"].long().clamp_min(0)
        return {**stored, "children": children, "split_on": split_on, "threshold": threshold, "value": value}


def _inputs(design: Tensor, fill: Tensor) -> Tensor:
    """The design without gaps, and a column of zeros so that it is never empty."""
    return torch.nn.functional.pad(design.double().where(~design.isnan(), fill.double()), (0, 1))
