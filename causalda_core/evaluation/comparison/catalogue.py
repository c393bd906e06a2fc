"""The methods that can be compared, by name, and the paper's studies of CAE."""

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from importlib import util
from typing import Any

from causalda_core.errors import InputError
from causalda_core.evaluation import BASELINES
from causalda_core.models.catalogue import MODEL_KINDS
from causalda_core.settings import CAESettings, TrainingSettings, require_choice

SOURCES, ROWS, LABELS = "sources only", "target rows", "target labels"
"""What a method sees: the labelled sources alone, also the target's rows, or the target's labels."""


@dataclass(frozen=True)
class Method:
    """A method to compare. Users type its ``name`` and read its ``title``. Only our models have ``settings``."""

    name: str
    title: str
    sees: str
    settings: tuple[tuple[str, Any], ...] = ()

    @property
    def installed(self) -> bool:
        return not self.name.startswith("skada") or util.find_spec("skada") is not None


METHODS = {
    method.name: method
    for method in (
        Method("cae", MODEL_KINDS["cae"].title, SOURCES),
        Method("gdan", MODEL_KINDS["gdan"].title, ROWS),
        Method("cgdan", MODEL_KINDS["cgdan"].title, ROWS),
        *(Method(name, title, SOURCES) for name, title in BASELINES.items()),
        Method("mrmr", "Relevant columns (mRMR)", SOURCES),
        Method("blanket", "Blanket of the columns", SOURCES),
        Method("coral", "CORAL", ROWS),
        Method("skada-linear-ot", "Linear optimal transport (skada)", ROWS),
        Method("skada-subspace", "Subspace alignment (skada)", ROWS),
        Method("skada-tca", "Transfer components (skada)", ROWS),
        Method("skada-reweight", "Reweighting (skada)", ROWS),
        Method("ceiling", "Ceiling", LABELS),
    )
}
USUAL = ("cae", *BASELINES, "mrmr", "blanket", "coral", "ceiling")
SETTING_TITLES = {
    "structure_weight": "λ1 (structure)",
    "label_weight": "λ2 (label)",
    "weight_decay": "λ3 (weight decay)",
    "n_codes": "codes",
    "n_layers": "layers",
}
SENSITIVITY: dict[str, tuple[float, ...]] = {
    "structure_weight": (0.001, 0.1, 10),
    "label_weight": (0.01, 1, 100),
    "weight_decay": (1e-5, 1e-3, 0.1),
    "n_codes": (3, 10, 50),
    "n_layers": (1, 2, 3),
}
_ABLATED = {
    "cae:structure_weight=0": "CAE without the structure loss",
    "cae:label_weight=0": "CAE without the label loss",
}
STUDIES = {
    "ablation": ("cae", *_ABLATED, "linear"),
    "sensitivity": (*(f"cae:{name}={value:g}" for name, values in SENSITIVITY.items() for value in values), "linear"),
}


def method_named(text: str) -> Method:
    """Look up a method. The name of one of our models may be followed by settings: ``cae:n_codes=10,preset=paper``."""
    name, _, rest = str(text).partition(":")
    require_choice("A method", name, tuple(METHODS))
    if not rest:
        return METHODS[name]
    if name not in MODEL_KINDS:
        raise InputError(f"The method '{name}' takes no settings. Give its name alone.")
    settings_class: Any = TrainingSettings if MODEL_KINDS[name].adapts else CAESettings
    pairs = (pair.partition("=") for pair in rest.split(","))
    settings = {key.strip(): _number_or_text(value.strip()) for key, _, value in pairs}
    for key in settings:
        require_choice(f"A setting of {name}", key, tuple(field.name for field in fields(settings_class)))
    settings_class(**settings)  # refuses a bad value now, and not in every trial
    listed = ", ".join(f"{SETTING_TITLES.get(key, key)} = {value}" for key, value in settings.items())
    title = _ABLATED.get(text, f"{METHODS[name].title}, {listed}")
    return replace(METHODS[name], title=title, settings=tuple(settings.items()))


def _number_or_text(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text
