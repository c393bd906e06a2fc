"""Changing a project's files, operations, roles and true graph, such that each change can be undone."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from causalda_core.data.roles import Roles
from causalda_core.data.transforms.carry_over import still_valid
from causalda_core.data.transforms.operations import Operation, sparing_targets
from causalda_core.errors import InputError, quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.io.tables.reading import Table
from causalda_core.workspace.store import quotas, tables
from causalda_core.workspace.store.manifest import Manifest
from causalda_core.workspace.store.project import Project

_TASK_ACTIONS = {
    "auto": "decide the label's kind for me",
    "classification": "take the label as a class",
    "regression": "take the label as a number",
}


@dataclass(frozen=True)
class State:
    """The choices that can be undone: those of a manifest, with its table split into a base and operations."""

    base: str
    """The id of the table that was read from the files. It identifies the files and their reading options."""
    operations: list[Operation]
    roles: Roles
    true_graph: CausalGraph | None = None
    absent_targets: tuple[str, ...] = ()

    @property
    def held_out(self) -> tuple[object, ...]:
        """The choices that decide which cells are held-out labels."""
        return self.base, self.roles.label, self.roles.domain, self.roles.targets


def state_of(project: Project, manifest: Manifest) -> State:
    provenance = tables.provenance(project.folder, manifest.table)
    return State(provenance.base, provenance.operations, manifest.roles, manifest.true_graph, manifest.absent_targets)


def change(project: Project, action: str | None, changed: Callable[[State], State]) -> None:
    """Make one change, and record it for `undo`.

    Args:
        action: What the user did, in words that can follow "Undo:". If None, the change of roles is described.
        changed: Computes the new state from the present one. It runs under the lock, so no other tab can interfere.
    """
    with project.locked():
        before = project.manifest()
        old = state_of(project, before)
        new = changed(old)
        if new.held_out != old.held_out:
            new = replace(new, operations=sparing_targets(new.operations, new.roles))
        after = replace(before, roles=new.roles, true_graph=new.true_graph, absent_targets=new.absent_targets)
        if (new.base, new.operations) != (old.base, old.operations):
            after = replace(after, table=tables.store_changed(project.folder, new.base, new.operations))
        if after != before:
            project.write(before.followed_by(after, action or _describe_role_change(old.roles, new.roles)))


def undo(project: Project, id: str | None = None) -> None:
    """Restore the state before the last change. With an ``id``, refuse unless that change is still the last."""
    with project.locked():
        manifest = project.manifest()
        if manifest.last_change is None or id not in (None, manifest.last_change.id):
            raise InputError("That is no longer the last change, perhaps because of another tab. Nothing was undone.")
        earlier = manifest.undone()
        project.table(earlier.table)  # raises if that table is damaged
        project.write(earlier)


def change_roles(project: Project, roles_for: Callable[[Roles], Roles]) -> None:
    change(project, None, lambda state: replace(state, roles=roles_for(state.roles)))


def change_operations(
    project: Project,
    action: str,
    operations_for: Callable[[list[Operation]], list[Operation]],
    roles_for: Callable[[Table, Roles], Roles],
) -> None:
    """Change the operations and then the roles, as one entry in the history. ``roles_for`` gets the new table."""
    quotas.require_disk(project.manifest().owner)

    def changed(state: State) -> State:
        operations = operations_for(state.operations)
        table = project.table(tables.store_changed(project.folder, state.base, operations))
        return replace(state, operations=operations, roles=roles_for(table, still_valid(table, state.roles)))

    change(project, action, changed)


def set_true_graph(project: Project, graph: CausalGraph | None) -> None:
    action, truth = ("set the true graph", replace(graph, evidence=None)) if graph else ("remove the true graph", None)
    change(project, action, lambda state: replace(state, true_graph=truth))


def _describe_role_change(old: Roles, new: Roles) -> str:
    """Name the choice that the user made, and not the other roles that changed as a result."""
    for role in ("label", "domain"):
        if (name := getattr(new, role)) != getattr(old, role):
            return f"clear the {role}" if name is None else f"make '{name}' the {role}"
    if new.ordered != old.ordered:
        return "make the domains periods" if new.ordered else "give the domains no order"
    if new.merge != old.merge:
        return "merge spellings" if new.merge else "keep spellings apart"
    for verb, names, others in (
        ("hold out", new.targets, set(old.targets)),
        ("stop holding out", old.targets, set(new.targets)),
        ("ignore", new.ignored, set(old.ignored)),
        ("stop ignoring", old.ignored, set(new.ignored)),
    ):
        if difference := [name for name in names if name not in others]:
            return f"{verb} {quoted(difference, 3)}"
    return _TASK_ACTIONS[new.task] if new.task != old.task else "change the roles"
