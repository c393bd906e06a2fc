"""Carrying the user's operations and roles over to a table whose files, reading options or operations have changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from causalda_core.data.role_guessing import domains_in, guess_roles, same_domains
from causalda_core.data.roles import (
    Roles,
    domain_names,
    guess_targets,
    unlabelled_domains,
    unusable_columns,
)
from causalda_core.data.transforms.operations import (
    Operation,
    applied,
    described,
    missing_columns,
    origins,
    sparing_targets,
)
from causalda_core.errors import InputError, quoted
from causalda_core.io.numeric import is_numeric
from causalda_core.io.tables.reading import Table
from causalda_core.names import spelling


@dataclass(frozen=True)
class Carried:
    """The user's choices, as they apply to the new table."""

    operations: list[Operation]
    roles: Roles
    absent_targets: tuple[str, ...]
    """The targets that the new table has no rows of."""
    losses: list[str]
    """A sentence for each choice that the new table has no place for."""


def carried(
    old: Table,
    new: Table,
    operations: Sequence[Operation],
    roles: Roles,
    absent_targets: Sequence[str] = (),
    offset: int | None = None,
) -> Carried:
    """Carry the operations and roles that were chosen for the table ``old`` over to the table ``new``.

    1. Rename the columns and domains in them that ``new`` spells differently.
    2. Repeat each operation whose columns still exist.
    3. Keep each role whose column or domain still exists, and guess the others.

    Args:
        absent_targets: Earlier targets, to be held out again if ``new`` has them.
        offset: If the tables share rows, row i of ``new`` is row i + offset of ``old``. A domain whose name has
            changed, as with another encoding, is then known by its rows.
    """
    before = applied(old, operations)
    domains_before = domains_in(before.frame, roles.domain, roles.merge)
    roles = replace(roles, targets=tuple(dict.fromkeys([*roles.targets, *_unlabelled(before.frame, roles)])))
    columns = _renamed_columns(old, new)
    domains = _renamed_domains(old.frame, new.frame, roles, columns, offset)
    operations = [_renamed_operation(operation, columns, roles.domain, domains) for operation in operations]
    chosen = _renamed_roles(roles, columns, domains)
    earlier = before.frame.rename(columns=columns)

    table, operations, losses = _repeated(new, operations, chosen)
    frame = table.frame
    roles = _with_columns(table, chosen, earlier, operations)
    for role in ("label", "domain"):
        name, now = getattr(chosen, role), getattr(roles, role)
        if name not in (None, now, old.file_column):
            replacement = "" if now is None else f" It is now '{now}'."
            losses.append(f"The {role} '{name}' is no longer a column.{replacement}")

    names, wanted = domains_in(frame, roles.domain, roles.merge), [*chosen.targets, *absent_targets]
    targets = (*same_domains(wanted, names), *_unlabelled(frame, roles))
    if not targets and (len(domains_before) < 2 or roles.domain != chosen.domain):
        targets = guess_targets(frame, roles.label, roles.domain, roles.merge) if new.images is None else ()
    absent = tuple(name for name in dict.fromkeys(wanted) if not same_domains([name], names))
    if gone := [name for name in chosen.targets if name in absent]:
        losses.append(f"No domain is named {quoted(gone)} now. It will be a target again if it comes back.")
    return Carried(operations, replace(roles, targets=tuple(dict.fromkeys(targets))), absent, losses)


def still_valid(table: Table, roles: Roles) -> Roles:
    """The roles, less the columns and domains that a table does not have."""
    frame = table.frame
    label, domain = (name if name in frame.columns else None for name in (roles.label, roles.domain))
    targets = same_domains(roles.targets, domains_in(frame, domain, roles.merge))
    ignored = tuple(name for name in roles.ignored if name in frame.columns)
    return replace(roles, label=label, domain=domain, targets=targets, ignored=ignored)


def _repeated(table: Table, operations: list[Operation], roles: Roles) -> tuple[Table, list[Operation], list[str]]:
    """Apply the operations that still have their columns.

    Returns the table, those operations, and a sentence on each of the others.
    """
    operations = _with_fills(table, operations, roles.domain)
    if roles.domain is not None and origins(operations, roles.domain)[-1] not in table.frame:
        roles = replace(roles, domain=None, targets=())
    kept, losses = [], []
    for operation in sparing_targets(operations, roles):
        if missing := missing_columns(operation, table.frame):
            losses.append(f"The column {quoted(missing, 3)} is gone, and with it the change: {described(operation)}.")
            continue
        try:
            table = applied(table, [operation])
        except InputError as error:
            raise InputError(f"An earlier change ({described(operation)}) fails on these files. {error}") from None
        kept.append(operation)
    return table, kept, losses


def _with_fills(table: Table, operations: list[Operation], domain: str | None) -> list[Operation]:
    """The operations, with a "fill" for the files that lack the domain column, so that each is its own domain."""
    columns = [*(operation["column"] for operation in operations if operation["do"] == "fill"), *filter(None, [domain])]
    operations = [operation for operation in operations if operation["do"] != "fill"]
    for column in dict.fromkeys(columns):
        if lacking := table.absent.get(origins(operations, column)[-1]):
            at = 1 + max((at for at, operation in enumerate(operations) if operation.get("name") == column), default=-1)
            operations.insert(at, {"do": "fill", "column": column, "from": table.file_column, "files": lacking})
    return operations


def _with_columns(table: Table, roles: Roles, earlier: pd.DataFrame, operations: Sequence[Operation]) -> Roles:
    """The roles with their label, domain and ignored columns updated. Only what is new or gone is guessed."""
    frame = table.frame
    if table.images is not None:
        return roles
    valid, added = still_valid(table, roles), [name for name in frame if name not in earlier]
    label, domain = valid.label, valid.domain or (table.file_column if table.file_column in added else None)
    other_columns = any(name != table.file_column for name in added)
    if other_columns and (label is None or domain is None):
        guess = guess_roles(table, replace(valid, domain=domain))
        recognised = any(name in earlier for name in frame if name != table.file_column)
        label = label or (guess.label if guess.label != domain else None)
        if domain is None and guess.domain != label and (roles.domain is not None or not recognised):
            domain = guess.domain
    # A column that was set aside because of its text is a feature again once it reads as numbers.
    text = [name for name in valid.ignored if name in earlier and not is_numeric(earlier[name])]
    mended = {name for name in unusable_columns(earlier[text]) if is_numeric(frame[name])}
    mended -= {*unusable_columns(frame[list(mended)]), *origins(operations, label), *origins(operations, domain)}
    unwanted = [*unusable_columns(frame[added]), *(name for name in added if name == table.file_column)]
    ignored = [name for name in dict.fromkeys([*valid.ignored, *unwanted]) if name not in {label, domain, *mended}]
    return replace(
        roles, label=label, domain=domain, ignored=tuple(ignored), task=roles.task if valid.label else "auto"
    )


def _unlabelled(frame: pd.DataFrame, roles: Roles) -> list[str]:
    """The domains without any label, which are targets whether chosen or not."""
    if roles.label is None or roles.domain is None or not domains_in(frame, roles.domain, roles.merge):
        return []
    rows = frame.loc[frame[roles.domain].notna(), list({roles.label, roles.domain})]
    domain = domain_names(rows, roles.domain, roles.merge)
    return unlabelled_domains(rows[roles.label], domain) if rows[roles.label].count() else []


def _renamed_columns(old: Table, new: Table) -> dict[str, str]:
    """Map old column names to new ones: the file column's, and those that another header or encoding changed."""
    names = {old.file_column: new.file_column} if old.file_column and new.file_column else {}
    before, after = ([name for name in table.frame if name != table.file_column] for table in (old, new))
    if len(before) == len(after) > 1 and abs(len(old.frame) - len(new.frame)) <= 0.1 * len(old.frame):
        names |= {a: b for a, b in zip(before, after, strict=True) if a not in new.frame and b not in old.frame}
    return names


def _renamed_domains(
    old: pd.DataFrame, new: pd.DataFrame, roles: Roles, columns: Mapping[str, str], offset: int | None
) -> dict[str, str]:
    """The domains whose rows all have one other name now, with that name."""
    column = columns.get(str(roles.domain), roles.domain)
    if offset is None or roles.domain not in old or column not in new or not domains_in(old, roles.domain):
        return {}
    shared = min(len(old) - offset, len(new))
    pairs = pd.DataFrame({"old": old[roles.domain].array[offset : offset + shared], "new": new[column].array[:shared]})
    pairs = pairs.dropna().drop_duplicates().drop_duplicates("old", keep=False)
    names = domains_in(new, column, roles.merge)
    return {spelling(a): spelling(b) for a, b in pairs.itertuples(False) if not same_domains([spelling(a)], names)}


def _renamed_roles(roles: Roles, columns: Mapping[str, str], domains: Mapping[str, str]) -> Roles:
    label, domain = (name and columns.get(name, name) for name in (roles.label, roles.domain))
    targets = tuple(domains.get(name, name) for name in roles.targets)
    ignored = tuple(columns.get(name, name) for name in roles.ignored)
    return replace(roles, label=label, domain=domain, targets=targets, ignored=ignored)


def _renamed_operation(
    operation: Operation, columns: Mapping[str, str], domain: str | None, domains: Mapping[str, str]
) -> Operation:
    changes: Operation = {
        key: columns.get(operation[key], operation[key]) for key in ("column", "domain") if key in operation
    }
    if "columns" in operation:
        changes["columns"] = [columns.get(name, name) for name in operation["columns"]]
    if "within" in operation:
        column, name = operation["within"]
        changes["within"] = [columns.get(column, column), domains.get(name, name)]
    if operation["do"] == "drop" and operation["column"] == domain:
        changes["values"] = [domains.get(name, name) for name in operation["values"]]
    return operation | changes
