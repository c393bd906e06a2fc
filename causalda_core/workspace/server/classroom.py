"""Serving a class: giving projects to visitors, and the *handout*, an export that a teacher's link copies."""

import re
import secrets

from causalda_core import files
from causalda_core.errors import InputError
from causalda_core.workspace import housekeeping
from causalda_core.workspace.jobs import job
from causalda_core.workspace.store import quotas
from causalda_core.workspace.store.folders import home
from causalda_core.workspace.store.project import Project

_TOKEN = re.compile(r"[0-9a-z]{10,32}")
_SIGNS, _TOKEN_LENGTH = "23456789abcdefghjkmnpqrstuvwxyz", 10
"""A new token is short enough to type from a slide, with no signs that look alike. That leaves 49 bits to guess."""


def claim(project: Project, owner: str | None) -> None:
    """Give a project that was just made to its visitor. One that does not fit the quota is removed again."""
    if owner is None or project.manifest().owner is not None:
        return
    try:
        quotas.require_disk(owner, quotas.size_of(project.folder))
    except InputError:
        housekeeping.delete(project)
        raise
    project.update(owner=owner)


def hand_out(project: Project) -> str:
    """Store the project as a handout, and return the link's token. Handing it out again keeps the token."""
    if job.active_job(project):
        raise InputError("A job is still running, and students would get it unfinished. Wait for it, or stop it.")
    content, earlier = housekeeping.exported(project), handout_of(project)
    quotas.require_disk(project.manifest().owner, len(content))
    token = earlier or "".join(secrets.choice(_SIGNS) for _ in range(_TOKEN_LENGTH))
    files.write_bytes(project.folder / f"handout-{token}.zip", content)
    return token


def handout_of(project: Project) -> str | None:
    """The token of the project's handout, if it has one."""
    return next((path.stem.removeprefix("handout-") for path in project.folder.glob("handout-*.zip")), None)


def withdraw(project: Project) -> None:
    for path in project.folder.glob("handout-*.zip"):
        files.remove(path)


def own_copy(token: str, owner: str | None) -> Project:
    """Copy a handout for a student. If they have a copy of its latest edition already, return that instead."""
    token = token.strip().lower()
    handouts = list(home().glob(f"projects/*/handout-{token}.zip")) if _TOKEN.fullmatch(token) else []
    edition = f"{token} {handouts[0].stat().st_mtime_ns}" if handouts else token
    for project in Project.recent(None, owner) if owner else ():
        handout = project.manifest().handout or ""
        if handout in (edition, token) or (not handouts and handout.partition(" ")[0] == token):
            return project
    if not handouts:
        raise InputError("This link has been withdrawn, or is mistyped. Ask for a new one.")
    project = housekeeping.imported("the shared project", files.read_bytes(handouts[0]))
    claim(project, owner)
    project.update(handout=edition)
    return project
