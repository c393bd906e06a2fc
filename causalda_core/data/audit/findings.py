"""One thing that the audit found, with its remedy."""

from dataclasses import dataclass

from causalda_core.data.transforms.operations import Step


@dataclass(frozen=True)
class Finding:
    """The remedy ignores some columns, or takes some steps and perhaps makes ignored columns features again."""

    kind: str
    text: str
    remedy: str
    ignore: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    restore: tuple[str, ...] = ()
