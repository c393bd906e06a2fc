"""Extra trees, fitted by scikit-learn and kept as plain tensors, so that a model file needs no pickle."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from torch import Tensor

_LEAF_VALUES = 4000
"""Limits a tree's leaves times its classes, and so the size of a model file."""
_LEVELS_BETWEEN_CHECKS = 4


def fit(
    inputs: Tensor,
    labels: Tensor,
    classes: int,
    rng: torch.Generator,
    most_leaves: int = _LEAF_VALUES,
    **settings: Any,
) -> dict[str, Tensor]:
    """Fit extra trees, with scikit-learn's ``settings``. Returns the nodes of all trees, numbered in one sequence.

    A leaf has itself as both children, so a row that has reached one stays there. ``importance`` is each input's part
    in the fall of impurity.
    """
    forest = (ExtraTreesClassifier if classes else ExtraTreesRegressor)(
        max_leaf_nodes=min(most_leaves, max(200, _LEAF_VALUES // max(classes, 4))),
        random_state=int(torch.randint(2**31 - 1, (), generator=rng)),
        **settings,
    ).fit(inputs.numpy(), labels.numpy())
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
        "importance": torch.tensor(np.sum([tree.compute_feature_importances(normalize=False) for tree in trees], 0)),
        "depth": torch.tensor(max(tree.max_depth for tree in trees)),
    }


def answers(tensors: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
    """The mean over the trees of the leaf that each row reaches: (rows, outputs).

    All rows walk down all trees at once. Every few levels, those that have reached a leaf are set aside.
    """
    split_on, threshold, children = (tensors[name].numpy() for name in ("split_on", "threshold", "children"))
    (rows, width), trees, cells = inputs.shape, len(tensors["roots"]), inputs.detach().numpy().ravel()
    reached = np.tile(tensors["roots"].numpy(), rows)
    walking = np.arange(len(reached))
    nodes, row_starts = reached.copy(), walking // trees * width
    for level in range(min(int(tensors["depth"]), _LEAF_VALUES)):
        goes_right = cells.take(row_starts + split_on.take(nodes)) > threshold.take(nodes)
        before, nodes = nodes, children.take(nodes + goes_right * len(split_on))
        if level % _LEVELS_BETWEEN_CHECKS == _LEVELS_BETWEEN_CHECKS - 1:
            reached[walking], moved = nodes, np.flatnonzero(nodes != before)
            walking, nodes, row_starts = walking.take(moved), nodes.take(moved), row_starts.take(moved)
    reached[walking] = nodes
    return tensors["value"].index_select(0, torch.from_numpy(reached)).unflatten(0, (rows, trees)).mean(1)
