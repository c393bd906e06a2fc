"""Adding, replacing and removing a project's files, and reading them again. Each keeps the user's other choices.

Each function makes one entry in the history, and gives a sentence for every choice that could not be kept.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from causalda_core.data.role_guessing import domains_in, same_domains
from causalda_core.data.transforms.carry_over import carried
from causalda_core.errors import InputError, quoted
from causalda_core.io.containers import File
from causalda_core.io.tables.reading import Table
from causalda_core.settings import Reading
from causalda_core.workspace.store import tables
from causalda_core.workspace.store.file_names import named_apart, stem_and_suffix
from causalda_core.workspace.store.history import State
from causalda_core.workspace.store.project import Project

_Offset = Callable[[Table, Table], int | None]
"""For the old table and the new: which old row the new one starts with, or None if their rows do not line up."""


def add_files(project: Project, uploads: Sequence[File]) -> list[str]:
    """An upload without reading options of its own is read by the project's."""
    base, present, reading = _present(project)
    added = named_apart(uploads, reading, present)
    action = f"add {quoted((file.name for file in added), 3)}"
    renamed = [
        f"There is a file named like '{upload.name}' already, so the new one is called '{file.name}'."
        for upload, file in zip(uploads, added, strict=True)
        if upload.name != file.name
    ]
    return [*renamed, *_take(project, action, base, [*present, *added], reading, lambda old, new: 0)]


def replace_file(project: Project, name: str, upload: File) -> list[str]:
    """The upload takes the file's place and stem, and so its domain's name and role."""
    base, present, reading = _present(project)
    at = _position(present, name)
    named_apart([upload], reading, present)
    present[at] = replace(upload, name=stem_and_suffix(name)[0] + stem_and_suffix(upload.name)[1])
    return _take(project, f"replace '{name}'", base, present, reading, lambda old, new: None)


def remove_file(project: Project, name: str) -> list[str]:
    base, present, reading = _present(project)
    at = _position(present, name)
    if len(present) == 1:
        raise InputError(f"'{name}' is the only file. Replace it, or add another first.")
    del present[at]

    def offset(old: Table, new: Table) -> int | None:
        return None if len(present) > 1 else 0 if at else len(old.frame) - len(new.frame)

    return _take(project, f"remove '{name}'", base, present, reading, offset)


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
    return _take(project, action, base, present, reading if name else changed(reading), offset, look_back=True)


def _present(project: Project) -> tuple[str, list[File], Reading]:
    provenance = project.provenance()
    return provenance.base, tables.originals(project.folder, provenance.base), provenance.reading


def _position(present: Sequence[File], name: str) -> int:
    names = [file.name for file in present]
    if name not in names:
        raise InputError(f"This project has no file '{name}'. Its files are {quoted(names)}.")
    return names.index(name)


def _take(
    project: Project,
    action: str,
    earlier_base: str,
    uploads: Sequence[File],
    reading: Reading,
    offset: _Offset,
    look_back: bool = False,
) -> list[str]:
    base = project.store_files(uploads, reading)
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
        fits = state.true_graph is None or columns.issuperset(state.true_graph.nodes)
        losses.extend([] if fits else ["The true graph names columns that are gone, so it was set aside."])
        operations = [operation for operation in kept.operations if not _left_out_a_removed_domain(operation, old, new)]
        return State(base, operations, kept.roles, state.true_graph if fits else None, kept.absent_targets)

    project.change(action, changed)
    return losses


def _left_out_a_removed_domain(operation: Mapping[str, Any], old: Table, new: Table) -> bool:
    """Such an operation must go with its file, or it would drop a later file of the same name."""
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
        earlier = project.state(manifest)
    return state
