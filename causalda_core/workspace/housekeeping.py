"""Copying, deleting, exporting and importing projects and runs.

A copy is built in the folder of drafts and then renamed into place, and a deletion starts by renaming into that folder.
So a crash never leaves half a project or run where pages would list it.
"""

import io
import os
import re
import secrets
import shutil
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from causalda_core import files
from causalda_core.data.roles import split
from causalda_core.errors import InputError
from causalda_core.io.archives import zip_members
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.runs.labelling import rounds_of
from causalda_core.workspace.runs.run import Run, runs_of
from causalda_core.workspace.runs.state import describe_runs
from causalda_core.workspace.store.editor import load_editor
from causalda_core.workspace.store.folders import home
from causalda_core.workspace.store.label_drafts import all_drafts
from causalda_core.workspace.store.priors import stored_answers
from causalda_core.workspace.store.project import Project

SUFFIX = ".causalda"
_KEPT = re.compile(
    r"(project|editor|priors)\.json|(trials|labels)/\w+\.json|tables/\w+/(table\.json|rows\.parquet|images\.npy|upload-\d+)"
    r"|jobs/\w+/[\w-]+\.(json|cda|png|safetensors)",
    re.ASCII,
)
"""The paths that are part of a project. Locks, logs and handouts are not."""
_ABANDONED_SECONDS = 3600


def exported(project: Project) -> bytes:
    """The whole project as one zip. A job that is under way will show as interrupted."""
    buffer = io.BytesIO()
    with project.locked(), zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in _contents(project.folder):
            if name == "project.json":
                content = replace(project.manifest(), owner=None, handout=None).to_bytes()
            archive.writestr(name, content)
    return buffer.getvalue()


def imported(name: str, content: bytes) -> Project:
    """Make a project from an exported zip. It is refused if it has a strange file, or if any part does not open."""
    members = {member.path: member for member in zip_members(name, content) if not member.is_clutter}
    if "project.json" not in members:
        raise InputError(f"'{name}' is not a causalda project. Choose a file that was made with Export.")
    if strange := next((path for path in members if not _KEPT.fullmatch(path)), None):
        raise InputError(f"'{name}' holds '{strange}', which is no part of a project. Export it again.")
    project = Project(home() / "projects" / secrets.token_hex(16))
    with _building(project.folder) as draft:
        _fill(draft, ((path, member.read()) for path, member in members.items()))
        try:
            _open_whole(Project(draft))
        except InputError as error:
            raise InputError(f"Cannot import '{name}'. " + str(error).replace(f"{draft}{os.sep}", "")) from None
        Project(draft).write(replace(Project(draft).manifest(), owner=None, handout=None))
    return project


def copied(project: Project) -> Project:
    copy = Project(home() / "projects" / secrets.token_hex(16))
    with project.locked(), _building(copy.folder) as draft:
        _fill(draft, _contents(project.folder))
        manifest = project.manifest()
        Project(draft).write(replace(manifest, name=f"Copy of {manifest.name}", created=time.time(), handout=None))
    return copy


def delete(project: Project) -> None:
    with project.locked():
        _require_idle(project)
        _remove(project.folder)


def copy_run(run: Run) -> Run:
    project, request = run.job.project, run.job.request
    copy = jobs.Job(project.folder / "jobs" / secrets.token_hex(6))
    with project.locked(), _building(copy.folder) as draft:
        _require_idle(project)
        kept = [path for path in run.job.folder.iterdir() if _KEPT.fullmatch(f"jobs/{run.job.id}/{path.name}")]
        _fill(draft, ((path.name, files.read_bytes(path)) for path in kept))
        number = runs_of(project)[0].job.request.number + 1
        jobs.write_request(draft, replace(request, number=number, created=time.time()))
    return Run(copy)


def delete_run(run: Run) -> None:
    """Delete a run and its checks. A run that added a domain to it has all that it needs, and stays."""
    project = run.job.project
    with project.locked():
        _require_idle(project)
        for job in [*run.checking_jobs(), run.job]:
            _remove(job.folder)


def _require_idle(project: Project) -> None:
    if jobs.active_job(project):
        raise InputError("This project has a job running. Stop it first, or wait for it.")


def _contents(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.rglob("*")):
        if _KEPT.fullmatch(name := path.relative_to(folder).as_posix()):
            with suppress(FileNotFoundError):  # a worker may drop its checkpoint just now
                yield name, files.patiently(path.read_bytes)


def _fill(folder: Path, contents: Iterable[tuple[str, bytes]]) -> None:
    for name, content in contents:
        files.make_folder((folder / name).parent)
        files.write_bytes(folder / name, content)


def _open_whole(project: Project) -> None:
    """Read all that pages will, so that damage shows now. Jobs that were under way become interrupted."""
    with files.reading("project", project.folder / "project.json"):
        split(project.table(), replace(project.manifest().roles, targets=()))
        project.uploads()
        load_editor(project)
        for job in jobs.jobs_of(project):
            project.table(job.request.table)
            if job.status().active:
                job.report(jobs.Status("interrupted"))
        stored_answers(project)
        all_drafts(project)
        describe_runs(runs := runs_of(project))
        for run in runs:
            run.trust()
            rounds_of(run)


@contextmanager
def _building(folder: Path) -> Iterator[Path]:
    """Give a draft to fill, which becomes ``folder`` if the block succeeds."""
    draft = _aside()
    try:
        yield draft
        files.make_folder(folder.parent)
        files.move(draft, folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _remove(folder: Path) -> None:
    with files.writing(folder):
        aside = _aside()
        files.patiently(lambda: folder.rename(aside))
    shutil.rmtree(aside, ignore_errors=True)


def _aside() -> Path:
    """A new name in the folder of drafts. What a crash left there long ago is cleared away."""
    drafts = home() / "drafts"
    files.make_folder(drafts)
    for path in drafts.iterdir():
        created = path.name.partition("-")[0]
        if created.isdecimal() and int(created) < time.time() - _ABANDONED_SECONDS:
            shutil.rmtree(path, ignore_errors=True)
    return drafts / f"{int(time.time())}-{secrets.token_hex(6)}"
