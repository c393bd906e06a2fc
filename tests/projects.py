"""Shortcuts for putting a project into a given state."""

from causalda_core.workspace.store import history


def set_operations(project, operations):
    """Replace all of a project's operations, as one entry in its history."""
    history.change_operations(project, "set the operations", lambda _: list(operations), lambda _, roles: roles)
