"""The defaults of reading, discovery and training. Signatures, forms and flags all take them from here."""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from causalda_core.errors import InputError, counted, quoted

TASKS = ("auto", "classification", "regression")
PRESETS = ("default", "paper")
SCALINGS = ("auto", "standard", "counts", "range")
COMPARED_TASKS = {"leave-one-out": "Each domain left out", "pairs": "Every pair of domains"}
COMPARED_SEEDS = 3
WIDE = 300
"""With more columns than this, discovery and the generators take many minutes."""
TYPICAL_STEPS = 400
"""About as many as the stopping rule takes on a table."""
IMAGE_STEPS = 600
"""On images, this many steps mean the usual length."""
SEED = 0
"""The seed of the app and the command. The library's default is a fresh one, as in scikit-learn."""


TESTS = {
    "kernel": "The default: curved relations, numbers and categories alike, and quick at any number of rows.",
    "fisherz": "For numbers with straight-line relations. It needs the fewest rows, but misses curves and spreads.",
    "chisq": "The textbook test for categories with many rows in each combination. Numbers are cut into bins.",
    "kci": "The paper's full kernel test, for comparison on a few hundred rows. It is hundreds of times slower.",
}
"""The tests of independence, and when to choose each."""
DOMAIN_KINDS = ("categorical", "continuous")


DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
EVERY_SHEET = "*"


@dataclass(frozen=True)
class Reading:
    """How to read a file, where the user overrules the guess. `read_table` explains each."""

    sheet: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    gaps: tuple[str, ...] = ()

    @classmethod
    def of(cls, gaps: Any = (), **given: Any) -> "Reading":
        """Make the options from values or from text, as the command has them. A delimiter may be named, as in "tab"."""
        for name in given:
            require_choice("A reading option", name, tuple(field.name for field in fields(cls)))
        named = {title.removesuffix("s"): sign for sign, title in DELIMITERS.items()} | {"\\t": "\t"}
        given["delimiter"] = named.get(str(given.get("delimiter")).removesuffix("s"), given.get("delimiter"))
        if str(given.get("header")).isdecimal():
            given["header"] = int(given["header"])
        if not isinstance(gaps, list | tuple | set):
            gaps = [] if gaps is None else [gaps]
        return cls(**given, gaps=tuple(map(str, gaps)))

    def __post_init__(self) -> None:
        if self.delimiter is not None and (len(str(self.delimiter)) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"delimiter must be one character, or 'tab', but it is {self.delimiter!r}.")
        if self.decimal is not None:
            require_choice("decimal", self.decimal, (".", ","))
        if self.header is not None:
            require_whole("header", self.header, least=0)
        try:
            b"a".decode(self.encoding or "utf-8", "ignore")
        except (LookupError, TypeError, ValueError):
            raise InputError(f"There is no encoding {self.encoding!r}. Try 'utf-8' or 'windows-1252'.") from None


@dataclass(frozen=True)
class DiscoverySettings:
    """The options of `discover`, which describes them."""

    alpha: float = 0.01
    max_depth: int | None = 3
    test: str = "kernel"
    domain_kind: str = "categorical"
    local: bool = False
    bootstrap: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.alpha, Real) or not 0 < self.alpha < 1:
            raise InputError(f"alpha must lie between 0 and 1, such as 0.01, but it is {self.alpha!r}.")
        if self.max_depth is not None:
            require_whole("max_depth", self.max_depth, least=0)
        require_choice("test", self.test, tuple(TESTS))
        require_choice("domain_kind", self.domain_kind, DOMAIN_KINDS)
        require_whole("bootstrap", self.bootstrap, least=0)


@dataclass(frozen=True)
class TrainingSettings:
    """The options of `GDAN` and `CGDAN`. A checkpoint is known by this class's repr, so its fields must stay."""

    theta_dim: int | None = None
    steps: int | None = None
    batch_size: int = 160
    learning_rate: float = 0.015
    target_weight: float = 1.0
    preset: str = "default"
    device: str = "auto"

    def __post_init__(self) -> None:
        for name in ("theta_dim", "steps"):
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), least=1)
        require_choice("preset", self.preset, (*PRESETS, "quick"))
        require_whole("batch_size", self.batch_size, least=8)
        for name in ("learning_rate", "target_weight"):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 < float(value) < math.inf:
                raise InputError(f"{name} must be a number above 0, but it is {value!r}.")


@dataclass(frozen=True)
class CAESettings:
    """The options of `CAE`, which describes them."""

    n_codes: int | None = None
    n_layers: int = 2
    structure_weight: float = 0.1
    label_weight: float = 1.0
    weight_decay: float = 1e-3
    rounds: int = 10
    steps: int | None = None
    scaling: str = "auto"
    preset: str = "default"

    @classmethod
    def of(cls, preset: str = "default", **given: Any) -> "CAESettings":
        """What is not given, or is None, is the preset's. The paper's λs are those it has for Office-Caltech10."""
        published = {"structure_weight": 0.01, "weight_decay": 1e-4, "steps": 150, "scaling": "range"}
        chosen = {name: value for name, value in given.items() if value is not None}
        return cls(preset=preset, **(published | chosen if preset == "paper" else chosen))

    def steps_for(self, rows: int) -> int:
        """The steps of a round: by default one for every 50 rows, from 40 to 400."""
        return self.steps or min(max(rows // 50, 40), 400)

    def __post_init__(self) -> None:
        require_choice("preset", self.preset, PRESETS)
        require_choice("scaling", self.scaling, SCALINGS)
        for name in ("n_layers", "rounds", "steps", "n_codes"):
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), least=1)
        for name in ("structure_weight", "label_weight", "weight_decay"):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
                raise InputError(f"{name} must be a number of at least 0, but it is {value!r}.")


def on_theta_dim(asked: int | None, labelled_domains: int) -> str | None:
    """A warning, if θ has more coordinates than the labelled domains can identify. One is needed in any case."""
    most = max(labelled_domains - 1, 1)
    if asked is None or asked <= most:
        return None
    return (
        f"θ has {asked} coordinates, but {counted(labelled_domains, 'domain')} with labels can identify at most {most} "
        f"(the paper's Theorem 1). The others are arbitrary, so do not read them. Ask for {most} at most."
    )


def require_whole(name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, but it is {value!r}.")


def require_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {quoted(choices)}, but it is {value!r}.")
