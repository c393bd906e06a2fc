"""Who may open which project on a server that others can reach.

A visitor's projects carry the visitor's id in their manifest's ``owner``. Projects without one belong to the owner of
the server, who proves that with the key in ``ownership.py``.
"""

from contextlib import suppress
from dataclasses import dataclass

from causalda_core.errors import InputError
from causalda_core.workspace.store.project import Project


@dataclass(frozen=True)
class Viewer:
    """The person who opened a page. Functions take None instead when only this computer can reach the server."""

    id: str
    """Identifies the browser or the account."""
    is_owner: bool = False

    def may_open(self, project: Project) -> bool:
        maker = project.manifest().owner
        return maker == self.id or (maker is None and self.is_owner)


def open_project(id: str, viewer: Viewer | None) -> Project:
    """Open a project for a viewer. Another person's project is refused in the same words as a missing one."""
    if viewer is None:
        return Project.open(id)
    with suppress(InputError):
        if viewer.may_open(project := Project.open(id)):
            return project
    raise InputError(
        "This link names a project that is not one of yours. Open one from Home."
        + ("" if viewer.is_owner else " If you run this server, Home also says how to reach your projects.")
    )


def recent_projects(viewer: Viewer | None) -> list[Project]:
    """The projects that a viewer may open, the one last worked on first."""
    if viewer is None:
        return Project.recent(None)
    return list(filter(viewer.may_open, Project.recent(None, None if viewer.is_owner else viewer.id)))
