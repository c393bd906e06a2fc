"""The one error that users can mend, and the wording that its messages share."""

from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause and the way out.

    Example:
        >>> import causalda_core as cda
        >>> try:
        ...     cda.read_table("absent.csv")
        ... except cda.InputError as error:
        ...     print(error)
        There is no file 'absent.csv'. Check its name and folder.
    """


def quoted(names: Iterable[object], most: int = 6) -> str:
    """List names for a message: ``'a', 'b' and 3 more``."""
    shown = [f"'{name}'" for name in names]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]])) or "none"


def counted(number: int, noun: str) -> str:
    """A number with its noun: ``1 row``, ``1,200 rows``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
