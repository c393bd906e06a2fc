"""Projects whose domains come from the domain maker, which rotates, tints or otherwise alters base images.

Base images are named by a key: that of a bundled set, or the id of a table of the user's own images.
Stored files call this key the "stock".
"""

from typing import Any

from causalda_core.datasets import domain_maker
from causalda_core.datasets.domain_maker import BUNDLED, Amounts, BaseImages, bundled
from causalda_core.workspace.store import project_files, tables
from causalda_core.workspace.store.project import Project


def new_project(key: str, amounts: Amounts, name: str | None = None) -> Project:
    """Start a project with domains made from bundled images."""
    project = Project.create([domain_maker.make_domains(bundled(key), amounts)], {"stock": key, "amounts": amounts})
    if name:
        project.update(name=name)
    return project


def make_domains(project: Project, key: str, amounts: Amounts) -> None:
    """Replace a project's data by domains made from base images."""
    upload = domain_maker.make_domains(base_images(project, key), amounts)
    action = f"make domains by {' and '.join(amounts)}"
    project_files.replace_all(project, [upload], {"stock": key, "amounts": amounts}, action=action)


def how_made(project: Project) -> dict[str, Any] | None:
    """The "stock" and "amounts" of the present images, or None if the domain maker did not make them."""
    return tables.how_made(project.folder, project.manifest().table)


def own_images_key(project: Project) -> str | None:
    """The key of the user's own images as they were uploaded, or None if there are none."""
    if made := how_made(project):
        return None if made["stock"] in BUNDLED else made["stock"]
    return project.manifest().table if project.has_images else None


def base_images(project: Project, key: str) -> BaseImages:
    return bundled(key) if key in BUNDLED else BaseImages.of(project.table(key))
