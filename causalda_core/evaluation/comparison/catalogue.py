"""The methods that can be compared, by name, and the paper's studies of CAE."""

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from importlib import util
from typing import Any

from causalda_core.errors import InputError
from causalda_core.settings import MODEL_TITLES, CAESettings, TrainingSettings, require_choice

SOURCES, ROWS, LABELS = "sources only", "target rows", "target labels"


@dataclass(frozen=True)
class Method:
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
        Method("cae", MODEL_TITLES["cae"], SOURCES),
        Method("gdan", MODEL_TITLES["gdan"], ROWS),
        Method("cgdan", MODEL_TITLES["cgdan"], ROWS),
        Method("linear", "Linear model", SOURCES),
        Method("kernel", "Kernel ridge", SOURCES),
        Method("trees", "Extra trees", SOURCES),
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
BASELINES = ("linear", "kernel", "trees")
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
    """A name, which for our own models may go on with settings: ``cae:n_codes=10,preset=paper``."""
    name, _, rest = str(text).partition(":")
    require_choice("A method", name, tuple(METHODS))
    if not rest:
        return METHODS[name]
    if name not in MODEL_TITLES:
        raise InputError(f"The method '{name}' takes no settings. Give its name alone.")
    kind: Any = CAESettings if name == "cae" else TrainingSettings
    settings = {key.strip(): _value(value.strip()) for key, _, value in (p.partition("=") for p in rest.split(","))}
    for key in settings:
        require_choice(f"A setting of {name}", key, tuple(field.name for field in fields(kind)))
    kind(**settings)
    said = ", ".join(f"{SETTING_TITLES.get(key, key)} = {value}" for key, value in settings.items())
    title = _ABLATED.get(text, f"{METHODS[name].title}, {said}")
    return replace(METHODS[name], title=title, settings=tuple(settings.items()))


def _value(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text
