"""Extra trees, fitted by scikit-learn and kept as plain tensors, so that a model file needs no pickle."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from torch import Tensor

_LEAF_VALUES = 4000


def fit(
    inputs: Tensor, labels: Tensor, classes: int, rng: torch.Generator, weights: Tensor | None = None, **settings: Any
) -> dict[str, Tensor]:
    """All trees' nodes in one list. A leaf leads to itself, so every row can take the same number of steps."""
    forest = (ExtraTreesClassifier if classes else ExtraTreesRegressor)(
        max_leaf_nodes=max(200, _LEAF_VALUES // max(classes, 4)),
        random_state=int(torch.randint(2**31 - 1, (), generator=rng)),
        **settings,
    ).fit(inputs.numpy(), labels.numpy(), None if weights is None else weights.numpy())
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = [
        root + np.where(tree.feature < 0, np.arange(tree.node_count), [tree.children_left, tree.children_right])
        for root, tree in zip(roots, trees, strict=True)
    ]
    values = np.zeros((sum(tree.node_count for tree in trees), classes or 1))
    values[:, forest.classes_.astype(int) if classes else [0]] = np.concatenate([tree.value[:, 0] for tree in trees])
    return {
        "roots": torch.tensor(roots),
        "children": torch.tensor(np.hstack(children), dtype=torch.int32),
        "split_on": torch.tensor(np.concatenate([tree.feature for tree in trees]).clip(0), dtype=torch.int32),
        "threshold": torch.tensor(np.concatenate([tree.threshold for tree in trees]), dtype=torch.float32),
        "value": torch.tensor(values, dtype=torch.float32),
        "depth": torch.tensor(max(tree.max_depth for tree in trees)),
    }


def answers(tensors: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
    nodes = tensors["roots"].expand(len(inputs), -1)  # (rows, trees)
    for _ in range(min(int(tensors["depth"]), _LEAF_VALUES)):
        goes_right = inputs.gather(1, tensors["split_on"][nodes].long()) > tensors["threshold"][nodes]
        nodes = tensors["children"][goes_right.long(), nodes]
    return tensors["value"][nodes].mean(1)
