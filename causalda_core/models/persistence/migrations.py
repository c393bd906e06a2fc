"""Bringing a model file of an earlier release up to date, once, as it is loaded.

Each function here fills in what a version lacked, or lays it out anew. Fields that the `Schema`
gained have defaults that describe the earlier models, and need nothing here.
"""

from dataclasses import fields
from typing import Any

import numpy as np
import torch
from torch import Tensor

from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.models.persistence.json_values import packed, unpacked
from causalda_core.models.recipe import RECIPES, Recipe


def up_to_date(header: dict[str, Any], tensors: dict[str, Tensor]) -> dict[str, Any]:
    """The header as the present version would have it."""
    header = {"preparation": {"gaps": [], "steps": []}} | header  # before version 4
    if "matrix" in header:
        return _of_a_cae(header, tensors)
    header = {"learned": [], "aligned": []} | header  # before version 6
    if "images" in header:  # before version 7, every tint changed in a straight line
        tensors.setdefault("generator.tint_lines", torch.zeros(2, 1 + header["images"]["theta_dim"], 3))
    return _of_a_table(header, tensors) if "structure" in header else header


def _of_a_table(header: dict[str, Any], tensors: dict[str, Tensor]) -> dict[str, Any]:
    stored = header["description"]
    domains = len(stored["domains"])
    # Before version 3, each domain had one predictor, and there was no source-only one to blend it with.
    header = {"rehearsed": 0.0, "weights": [(1.0, 0.0)] * domains, **header}
    header["structure"] = {"perceptron": None, "confounded": []} | header["structure"]  # before versions 2 and 7
    if "recipe" not in header:  # before version 5
        header |= packed({"recipe": RECIPES["paper" if header["structure"]["perceptron"] else "default"]})
    elif "parts" not in header:
        header["recipe"] = _of_a_recipe(header["recipe"])
        if isinstance(preset := header["parameters"]["preset"], dict):
            header["parameters"] = header["parameters"] | {"preset": _of_a_recipe(preset)}
    if "parts" not in header:  # before version 6
        header |= _as_parts(header, tensors)
    if "seen" not in stored:
        numeric = [column for column in unpacked(stored)["encoder"].columns[:-1] if not column.size]
        centre, scale = np.array([(column.centre, column.scale) for column in numeric]).reshape(-1, 2).T
        seen = SeenRanges.around([column.name for column in numeric], centre, scale, domains)
        header["description"] = stored | packed({"seen": seen})
    return header


def _of_a_recipe(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 5 had other predictors. Of its recipe, the choices that still mean the same serve `adapt`."""
    earlier = stored["recipe"]
    kept = {field.name: earlier[field.name] for field in fields(Recipe) if field.name in earlier}
    kept["length"] = Recipe.paper().length if earlier["perceptrons"] else earlier["length"]
    kept |= {"weighs_readings": earlier["real_row_ensembles"], "estimates_prior": earlier["estimates_shift"]}
    return {"recipe": kept | {"trees": max(6, earlier["trees"] * 10 // 3)}}


def _as_parts(header: dict[str, Any], tensors: dict[str, Tensor]) -> dict[str, Any]:
    """Each domain's predictors, which stood under fixed names and were blended in a fixed order, as a list of parts."""
    parts: list[dict[str, Any]] = []
    prefixes = {name[: end + 1] for name in tensors for end, letter in enumerate(name) if letter == "."}

    def learner(kind: str, prefix: str) -> int | None:
        if prefix not in prefixes:
            return None
        parts.append({"kind": kind, "parts": {}, "numbers": {}, "tensors": prefix})
        return len(parts) - 1

    def mixed(first: int | None, second: int | None, weight: float) -> int | None:
        if first is None or second is None:
            return second if first is None else first
        inner = {"first": first, "second": second}
        parts.append({"kind": "mixed", "parts": inner, "numbers": {"weight": float(weight)}, "tensors": "none."})
        return len(parts) - 1

    source_only, predictors = learner("voting", "source_only."), []
    for domain, (reliance, own_share) in enumerate(header["weights"]):
        adapted = mixed(
            learner("network and trees", f"predictor.{domain}."), learner("voting", f"carried.{domain}."), 0.5
        )
        adapted = mixed(adapted, learner("voting", f"own.{domain}."), own_share)
        predictors.append(adapted if reliance == 1 else mixed(source_only, adapted, reliance))
    return {
        "parts": parts,
        "source_only": source_only,
        "in_line": None,
        "predictors": predictors,
        "reliance": [reliance for reliance, _ in header["weights"]],
        "aligning_log_odds": header["rehearsed"],
        "marked": False,
    }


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
