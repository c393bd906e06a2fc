"""The Train page's choice of model, and each model's expert settings."""

from typing import Any

import streamlit as st

from causalda_core.data.roles import Split
from causalda_core.glossary import meaning
from causalda_core.models.catalogue import MODEL_KINDS, ModelKind
from causalda_core.settings import SEED, WIDE, CAESettings, TrainingSettings
from causalda_core.workspace.runs.run import Run

_ADVICE = {
    "cgdan": "Follows your graph, and adapts only the modules that change. Choose it when you trust the graph.",
    "gdan": "Needs no graph, and lets every column change. Choose it when you have target rows but no graph.",
    "cae": "Learns from the sources alone. Choose it when the target has sent no data yet, or for very wide tables.",
}
_WITHOUT_LABEL = {
    "cgdan": "Follows your graph, so each changing module gets a slider, and columns can be held.",
    "gdan": "Needs no graph. All columns change together, with one slider.",
}
_IMAGE_TITLES = {"gdan": "GDAN", "paper": "GDAN, as in the paper", "cae": "CAE"}
_IMAGE_ADVICE = [
    "Learns how the domains are turned, moved and drawn differently. A few thousand small images take minutes.",
    "The published design, for comparison. It is slower, and its images are rougher.",
    "Learns from the sources' pixels alone, in seconds. Choose it when the target has sent no images yet.",
]
_STEPS_HELP = "A table trains until its losses stop falling, usually 400 steps. For images, 600 is the usual length."


def model_choice(data: Split, latest: Run | None, has_graph: bool) -> tuple[ModelKind, str]:
    """Ask for the kind of model and its preset. The form opens on the latest run's kind, or on what suits the data."""
    if data.images is None:
        titles, advice = {name: MODEL_KINDS[name].title for name in _ADVICE}, list(_ADVICE.values())
    else:
        titles, advice = _IMAGE_TITLES, _IMAGE_ADVICE
    if data.y is None:
        titles, advice = {name: titles[name] for name in _WITHOUT_LABEL}, list(_WITHOUT_LABEL.values())
        default = "cgdan" if has_graph else "gdan"
    elif not data.targets:
        default = "cae"
    elif latest is not None and latest.job.data().targets and latest.kind.name in titles:
        default = latest.kind.name
    elif has_graph and "cgdan" in titles:
        default = "cgdan"
    else:
        default = "cae" if data.X.shape[1] > WIDE else "gdan"
    chosen = st.radio(
        "Model", titles, list(titles).index(default), titles.__getitem__, captions=advice, label_visibility="collapsed"
    )
    if data.y is None:
        st.caption("There is no label, so the model will generate and move rows, but not predict.")
    elif not data.targets and chosen == default:
        st.caption("CAE is chosen because no domain is a target.")
    return (MODEL_KINDS["gdan"], "paper") if chosen == "paper" else (MODEL_KINDS[chosen], "default")


def expert_settings(kind: ModelKind, preset: str, images: bool) -> dict[str, Any]:
    """Ask for the arguments of the model's constructor."""
    with st.popover("Expert settings"):
        settings = _of_generators() if kind.adapts else _of_cae()
        settings["random_state"] = st.number_input("Seed", 0, 10**6, SEED, help=meaning("seed"))
        preset_is_chosen = kind.adapts and images  # the paper's GDAN on images is among the models
        if not preset_is_chosen and st.toggle("As in the paper", help="The published networks and loss, to compare."):
            preset = "paper"
    return settings if preset == "default" else settings | {"preset": preset}


def _of_generators() -> dict[str, Any]:
    return {
        "steps": _automatic("Steps", 30, 20_000, 100, _STEPS_HELP),
        "theta_dim": _automatic(
            "Coordinates of θ",
            1,
            10,
            1,
            meaning("θ")
            + " Each changing module has this many. The data can identify one fewer than there are domains.",
        ),
        "target_weight": st.number_input("Weight of the targets (λ)", 0.01, 100.0, TrainingSettings.target_weight),
    }


def _of_cae() -> dict[str, Any]:
    left, right = st.columns(2)
    with left:
        sizes = {
            "n_codes": _automatic("Codes", 1, 200, 1, meaning("code") + " At most 50 by default."),
            "n_layers": st.number_input("Layers", 1, 6, CAESettings.n_layers),
            "steps": _automatic("Steps in a round", 5, 5000, 10, "By default 40 to 400, by the number of rows."),
        }
    with right:
        return sizes | {
            "structure_weight": _automatic(
                "Structure loss (λ1)", 0.0, 1000.0, 0.1, "Makes the codes follow the graph."
            ),
            "label_weight": _automatic("Label loss (λ2)", 0.0, 1000.0, 0.1, "Makes the blanket predict the label."),
            "weight_decay": _automatic("Weight decay (λ3)", 0.0, 1.0, 0.0001, "Keeps the network's weights small."),
        }


def _automatic(label: str, least: Any, most: Any, step: Any, help: str) -> Any:
    """A box for a number that gives None while it is empty."""
    number_format = "%g" if isinstance(step, float) else None
    return st.number_input(label, least, most, None, step, number_format, placeholder="Automatic", help=help)
