"""Bringing a model file of an earlier release up to date, once, as it is loaded.

Each version only lacks parts of the next, so each function here fills in what is missing. Fields that the `Schema`
gained have defaults that describe the earlier models, and need nothing here.
"""

from typing import Any

import numpy as np
from torch import Tensor

from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.models.persistence.json_values import packed, unpacked
from causalda_core.models.recipe import RECIPES


def up_to_date(header: dict[str, Any], tensors: dict[str, Tensor]) -> dict[str, Any]:
    """The header as the present version would have it."""
    header = {"preparation": {"gaps": [], "steps": []}} | header  # before version 4
    if "matrix" in header:
        return _of_a_cae(header, tensors)
    return _of_a_table(header) if "structure" in header else header


def _of_a_table(header: dict[str, Any]) -> dict[str, Any]:
    stored = header["description"]
    domains = len(stored["domains"])
    # Before version 3, each domain had one predictor, and there was no source-only one to blend it with.
    header = {"rehearsed": 0.0, "weights": [(1.0, 0.0)] * domains, **header}
    header["structure"] = {"perceptron": None} | header["structure"]  # before version 2
    if "recipe" not in header:  # before version 5
        header |= packed({"recipe": RECIPES["paper" if header["structure"]["perceptron"] else "default"]})
    if "seen" not in stored:
        numeric = [column for column in unpacked(stored)["encoder"].columns[:-1] if not column.size]
        centre, scale = np.array([(column.centre, column.scale) for column in numeric]).reshape(-1, 2).T
        seen = SeenRanges.around([column.name for column in numeric], centre, scale, domains)
        header["description"] = stored | packed({"seen": seen})
    return header


def _of_a_cae(header: dict[str, Any], tensors: dict[str, Tensor]) -> dict[str, Any]:
    if "seen" in header:  # from version 5
        return header
    matrix = header["matrix"]
    categorical = {column["name"] for column in matrix["categories"]}
    numeric = [name for name in matrix["names"] if name not in categorical]
    if header["image_shape"]:
        seen = SeenRanges.unlimited()
    elif matrix["scaling"] == "counts":
        seen = SeenRanges.of_counts(numeric)
    else:
        mean, scale = (tensors[name][: len(numeric)].numpy() for name in ("mean", "scale"))
        seen = SeenRanges.around(numeric, mean, scale, 1)
    return header | {"seen": seen.to_dict()}
