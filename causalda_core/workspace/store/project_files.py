"""Adding, replacing and removing a project's files, and reading them again with other options.

Each function makes one entry in the history. All but `replace_all` keep the user's operations and roles, and return a
sentence for every choice that could not be kept.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from causalda_core.data.role_guessing import domains_in, guess_roles, same_domains
from causalda_core.data.transforms.carry_over import carried
from causalda_core.errors import InputError, quoted
from causalda_core.io.containers import File
from causalda_core.io.tables.reading import Table
from causalda_core.settings import Reading
from causalda_core.workspace.store import history, quotas, tables
from causalda_core.workspace.store.file_names import named_apart, stem_and_suffix
from causalda_core.workspace.store.history import State
from causalda_core.workspace.store.project import Project

_Offset = Callable[[Table, Table], int | None]
"""Given the old table and the new: the old row at which the new one starts, or None if their rows do not line up."""


def replace_all(
    project: Project,
    uploads: Sequence[File],
    made: Mapping[str, Any] | None = None,
    reading: Reading | None = None,
    action: str | None = None,
) -> None:
    """Replace the data. Roles stay where they still fit, and earlier runs keep their table."""
    base = _store(project, named_apart(uploads, reading), reading, made)

    def replaced(state: State) -> State:
        return state if base == state.base else State(base, [], guess_roles(project.table(base), state.roles))

    history.change(project, action or f"replace the data by {quoted((upload.name for upload in uploads), 3)}", replaced)


def add_files(project: Project, uploads: Sequence[File]) -> list[str]:
    """Add files as more domains. One without reading options of its own is read with the project's."""
    base, present, reading = _present(project)
    added = named_apart(uploads, reading, present)
    action = f"add {quoted((file.name for file in added), 3)}"
    renamed = [
        f"There is a file named like '{upload.name}' already, so the new one is called '{file.name}'."
        for upload, file in zip(uploads, added, strict=True)
        if upload.name != file.name
    ]
    return [*renamed, *_switch_files(project, action, base, [*present, *added], reading, lambda old, new: 0)]


def replace_file(project: Project, name: str, upload: File) -> list[str]:
    """Replace one file. The upload takes over its stem, and so the name and role of its domain."""
    base, present, reading = _present(project)
    at = _position(present, name)
    named_apart([upload], reading, present)  # refuses content that the project has already
    present[at] = replace(upload, name=stem_and_suffix(name)[0] + stem_and_suffix(upload.name)[1])
    return _switch_files(project, f"replace '{name}'", base, present, reading, lambda old, new: None)


def remove_file(project: Project, name: str) -> list[str]:
    base, present, reading = _present(project)
    at = _position(present, name)
    if len(present) == 1:
        raise InputError(f"'{name}' is the only file. Replace it, or add another first.")
    del present[at]

    def offset(old: Table, new: Table) -> int | None:
        if len(present) > 1:
            return None
        return len(old.frame) - len(new.frame) if at == 0 else 0

    return _switch_files(project, f"remove '{name}'", base, present, reading, offset)


def read_again(project: Project, options: Mapping[str, Any], name: str | None = None) -> list[str]:
    """Change some reading options, of the file with that name or of all files. The other options stay."""
    base, present, reading = _present(project)

    def changed(earlier: Reading) -> Reading:
        return Reading.of(**vars(earlier) | dict(options))

    chosen = range(len(present)) if name is None else [_position(present, name)]
    for at in chosen:
        present[at] = replace(present[at], reading=changed(present[at].reading or reading))

    def offset(old: Table, new: Table) -> int | None:
        return 0 if len(old.frame) == len(new.frame) else None

    action = "read the files again" if name is None and len(present) > 1 else f"read '{name or present[0].name}' again"
    return _switch_files(project, action, base, present, reading if name else changed(reading), offset, look_back=True)


def _present(project: Project) -> tuple[str, list[File], Reading]:
    """The base table's id, its files, and their common reading options."""
    provenance = project.provenance()
    return provenance.base, tables.originals(project.folder, provenance.base), provenance.reading


def _position(present: Sequence[File], name: str) -> int:
    names = [file.name for file in present]
    if name not in names:
        raise InputError(f"This project has no file '{name}'. Its files are {quoted(names)}.")
    return names.index(name)


def _store(
    project: Project, uploads: Sequence[File], reading: Reading | None, made: Mapping[str, Any] | None = None
) -> str:
    """Store files as a base table, within the owner's quota, and return its id."""
    quotas.require_disk(project.manifest().owner, 2 * sum(len(upload.content) for upload in uploads))
    return tables.store(project.folder, uploads, made, reading)


def _switch_files(
    project: Project,
    action: str,
    earlier_base: str,
    uploads: Sequence[File],
    reading: Reading,
    offset: _Offset,
    look_back: bool = False,
) -> list[str]:
    """Make these uploads the project's files, and carry the user's choices over to them.

    With ``look_back``, the choices may come from an earlier state: see `_last_with_same_columns`.
    """
    base = _store(project, uploads, reading)
    new, losses = project.table(base), list[str]()

    def changed(state: State) -> State:
        if state.base != earlier_base:
            raise InputError("The files were just changed in another tab. Look at them, and try again.")
        if base == state.base:
            return state
        state = _last_with_same_columns(project, state, new) if look_back else state
        old = project.table(state.base)
        kept = carried(old, new, state.operations, state.roles, state.absent_targets, offset(old, new))
        losses.extend(kept.losses)
        columns = {*new.frame, *(operation.get("name") for operation in kept.operations)}
        true_graph = state.true_graph
        if true_graph is not None and not columns.issuperset(true_graph.nodes):
            true_graph = None
            losses.append("The true graph names columns that are gone, so it was set aside.")
        operations = [operation for operation in kept.operations if not _left_out_a_removed_domain(operation, old, new)]
        return State(base, operations, kept.roles, true_graph, kept.absent_targets)

    history.change(project, action, changed)
    return losses


def _left_out_a_removed_domain(operation: Mapping[str, Any], old: Table, new: Table) -> bool:
    """Whether it drops the rows of a file that is gone. If kept, it would drop a later file of the same name."""
    if operation["do"] != "drop" or operation["column"] != old.file_column or not new.file_column:
        return False
    return not same_domains(operation["values"], domains_in(new.frame, new.file_column))


def _last_with_same_columns(project: Project, state: State, new: Table) -> State:
    """The latest state in which these files had the new table's columns, or else the present one.

    A wrong separator loses every column and so every choice. Reading the files the right way again brings them back.
    """
    manifest, names = project.manifest(), tables.file_names(project.folder, state.base)
    earlier = state
    while tables.file_names(project.folder, earlier.base) == names:
        if project.table(earlier.base).frame.columns.equals(new.frame.columns):
            return earlier
        if not manifest.history:
            break
        manifest = manifest.undone()
        earlier = history.state_of(project, manifest)
    return state
