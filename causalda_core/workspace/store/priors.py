"""What the user has said on the Train page of the label in each target. It holds only for the data it was said of."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from causalda_core import files
from causalda_core.data.roles import Roles, split
from causalda_core.errors import InputError
from causalda_core.workflows.target_prior import PriorQuestion, Priors
from causalda_core.workspace.store import tables
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.store.project import Project

_FILE = "priors.json"


@dataclass(frozen=True)
class Answers:
    """A project's answers to its `question`, as the data stand now."""

    question: PriorQuestion
    about: str
    """A hash of the table and of the roles that bear on the question."""
    current: Priors
    set_aside: Priors
    """Answers about the same label and targets from before the data changed. They count only if the user says so."""


def load_answers(project: Project) -> Answers:
    manifest = project.manifest()
    question, about = _question(project.folder, manifest.table, manifest.roles), _about(project)
    stored, fitting = stored_answers(project), Priors()
    if stored["columns"] == [manifest.roles.label, manifest.roles.domain]:
        for target in filter(stored["answers"].__contains__, question.targets):
            with suppress(InputError):  # as when a class is gone
                fitting[target] = question.checked(target, stored["answers"][target])
    return Answers(question, about, *((fitting, {}) if stored["about"] == about else ({}, fitting)))


def store_answers(project: Project, about: str, priors: Priors) -> None:
    """Keep the answers, unless the data that they are ``about`` have just been changed in another tab."""
    with project.locked():
        if about == _about(project):
            roles = project.manifest().roles
            content = {"about": about, "columns": [roles.label, roles.domain], "answers": priors}
            files.write_document(project.folder / _FILE, "priors", content)


def stored_answers(project: Project) -> dict[str, Any]:
    path = project.folder / _FILE
    if not path.exists():
        return {"about": None, "columns": None, "answers": {}}
    with files.reading("priors", path):
        stored = files.read_document(path, "priors")
        return {"about": stored["about"], "columns": stored["columns"], "answers": dict(stored["answers"])}


def _about(project: Project) -> str:
    manifest = project.manifest()
    return replace(manifest, roles=replace(manifest.roles, ignored=())).fingerprint


@cached(4)
def _question(project: Path, table: str, roles: Roles) -> PriorQuestion:
    return PriorQuestion.for_fit(split(tables.load(project, table), roles))
