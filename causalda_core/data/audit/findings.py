"""One thing that the audit found, with its remedy."""

from dataclasses import dataclass

from causalda_core.data.transforms.operations import Operation


@dataclass(frozen=True)
class Finding:
    """A problem in a table, and how to mend it.

    Attributes:
        kind: The check that found it, such as "leak".
        text: The problem, in sentences.
        remedy: The name of the remedy, for its button.
        ignore: The columns that the remedy ignores.
        operations: The operations that the remedy applies.
        restore: The ignored columns that the remedy makes features again.
    """

    kind: str
    text: str
    remedy: str
    ignore: tuple[str, ...] = ()
    operations: tuple[Operation, ...] = ()
    restore: tuple[str, ...] = ()
