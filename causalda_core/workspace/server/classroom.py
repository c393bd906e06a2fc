"""One server for a class: whose project is whose, what each visitor may use, and the teacher's link."""

import re
import secrets

from causalda_core import files
from causalda_core.errors import InputError
from causalda_core.workspace import housekeeping
from causalda_core.workspace.jobs import job
from causalda_core.workspace.store import quotas
from causalda_core.workspace.store.folders import home
from causalda_core.workspace.store.project import Project

_TOKEN = re.compile(r"[0-9a-f]{32}")


def claim(project: Project, owner: str | None) -> None:
    """Give a project that was just made to its visitor. One that does not fit the quota is removed again."""
    if owner is None:
        return
    if project.manifest().owner is None:
        try:
            quotas.require_disk(owner, quotas.size_of(project.folder))
        except InputError:
            housekeeping.delete(project)
            raise
        project.update(owner=owner)


def hand_out(project: Project) -> str:
    """Keep the project as it is now, for students to copy. The token stays the same when it is handed out again."""
    if job.active_job(project):
        raise InputError("A job is still running, and students would get it unfinished. Wait for it, or stop it.")
    content, earlier = housekeeping.exported(project), handout_of(project)
    quotas.require_disk(project.manifest().owner, len(content))
    token = earlier or secrets.token_hex(16)
    files.write_bytes(project.folder / f"handout-{token}.zip", content)
    return token


def handout_of(project: Project) -> str | None:
    return next((path.stem.removeprefix("handout-") for path in project.folder.glob("handout-*.zip")), None)


def withdraw(project: Project) -> None:
    with files.writing(project.folder):
        for path in project.folder.glob("handout-*.zip"):
            path.unlink()


def own_copy(token: str, owner: str | None) -> Project:
    """A student who follows the link again gets the copy that they have, or one more if it has been updated since."""
    found = list(home().glob(f"projects/*/handout-{token}.zip")) if _TOKEN.fullmatch(token) else []
    edition = f"{token} {found[0].stat().st_mtime_ns}" if found else token
    for project in Project.recent(None, owner) if owner else ():
        handout = project.manifest().handout or ""
        if handout in (edition, token) or (not found and handout.partition(" ")[0] == token):
            return project
    if not found:
        raise InputError("This link has been withdrawn, or is mistyped. Ask for a new one.")
    project = housekeeping.imported("the shared project", files.read_bytes(found[0]))
    claim(project, owner)
    project.update(handout=edition)
    return project
