"""One thing that the audit found, with its remedy."""

from dataclasses import dataclass

from causalda_core.data.transforms.operations import Operation


@dataclass(frozen=True)
class Finding:
    """The remedy ignores some columns, or takes some operations and perhaps makes ignored columns features again."""

    kind: str
    text: str
    remedy: str
    ignore: tuple[str, ...] = ()
    operations: tuple[Operation, ...] = ()
    restore: tuple[str, ...] = ()
