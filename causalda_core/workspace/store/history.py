"""The parts of a project's history: the state that the user's choices add up to, and the record of one change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from causalda_core.data.roles import Roles
from causalda_core.data.transforms.operations import Operation, sparing_targets
from causalda_core.errors import quoted
from causalda_core.graph.causal_graph import CausalGraph

_UNDOABLE = ("table", "roles", "true_graph", "absent_targets")
_TASKS = {"auto": "decide the label's kind for me", "classification": "take the label as a class"}


@dataclass(frozen=True)
class State:
    """Everything that the Data page chooses."""

    base: str
    """The id of the table that was read from the files. It stands for the files and their reading options."""
    operations: list[Operation]
    roles: Roles
    true_graph: CausalGraph | None = None
    absent_targets: tuple[str, ...] = ()

    def following_roles(self, before: "State") -> "State":
        """This state, with its operations brought in line if the files or what is held out differ from ``before``."""
        old, new = (
            (state.base, state.roles.label, state.roles.domain, state.roles.targets) for state in (before, self)
        )
        return self if old == new else replace(self, operations=sparing_targets(self.operations, self.roles))


@dataclass(frozen=True)
class Change:
    """One entry of the history."""

    id: str
    action: str
    """What the user did, in words that can follow "Undo:"."""
    before: dict[str, Any]
    """The fields of the manifest that it changed, as they were stored until then."""

    @property
    def restored(self) -> dict[str, Any]:
        """What undoing puts back. An imported history cannot reach other fields, such as the owner."""
        return {field: self.before[field] for field in _UNDOABLE if field in self.before}


def role_change(old: Roles, new: Roles) -> str:
    """A change of roles in words. Where one choice brought others along, it names that choice."""
    for role in ("label", "domain"):
        if (name := getattr(new, role)) != getattr(old, role):
            return f"clear the {role}" if name is None else f"make '{name}' the {role}"
    if new.merge != old.merge:
        return "merge spellings" if new.merge else "keep spellings apart"
    for role, gained, lost in (("targets", "hold out", "stop holding out"), ("ignored", "ignore", "stop ignoring")):
        for verb, first, second in ((gained, new, old), (lost, old, new)):
            others = set(getattr(second, role))
            if names := [name for name in getattr(first, role) if name not in others]:
                return f"{verb} {quoted(names, 3)}"
    return _TASKS.get(new.task, "take the label as a number") if new.task != old.task else "change the roles"


def last_action(operations: Sequence[Operation]) -> int:
    """Where the operations of the last action start. Making domains also drops the rows that get none."""
    made = len(operations) > 1 and operations[-1] == {"do": "drop", "column": operations[-2].get("name"), "values": []}
    return len(operations) - 1 - made
