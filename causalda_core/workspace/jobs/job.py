"""Jobs: discovery, training and comparing, each in a worker process of its own.

The app writes a job's request and starts the worker. From then on it only reads the job's folder, so a
page switch, a reload or a restart of the server does not disturb the work.
"""

import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from causalda_core import files
from causalda_core.data.roles import Roles, Split, split
from causalda_core.errors import InputError
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.workflows.target_prior import Priors
from causalda_core.workspace.store import old_formats, quotas
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.store.project import Project

SEARCHES = ("discover", "bootstrap")
FOR_A_VISITOR = "--for-a-visitor"
"""The worker's flag for a job that has a time limit."""
_STARTING_SECONDS = 60
"""A worker that has not reported for this long after its job was made is taken to be dead."""
_OWN_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)
"""On Windows, which has no sessions, this keeps the server's Ctrl+C and closing window away from a worker."""


@dataclass(frozen=True)
class Request:
    """All that a job was asked to do, with the data and graph as they were at that moment."""

    kind: str
    """One of "discover", "bootstrap", "train", "check" and "compare"."""
    number: int
    created: float
    table: str
    roles: Roles
    fingerprint: str
    method: str
    """For a discovery "cdnod" or "pc", for a run "cgdan", "gdan" or "cae", and for a comparison its question."""
    settings: dict[str, Any]
    graph: CausalGraph | None
    target_prior: Priors = field(default_factory=dict)
    """What the user stated of the label in the targets that this job fits, or in the domain that it adds."""
    labels: dict[str, dict[int, Any]] = field(default_factory=dict)
    """The labels that the user typed for this job to learn: by target, and by the row's position in the table."""


@dataclass
class Status:
    """What a worker reports about its job."""

    state: str = "starting"
    """First "starting", "queued" or "running"; then "done", "stopped", "failed" or "interrupted"."""
    stage: str = "Starting"
    fraction: float = 0.0
    seconds_left: float | None = None
    figures: dict[str, float] = field(default_factory=dict)
    history: dict[str, list[list[float]]] = field(default_factory=dict)
    """For each loss, its points as [step, value]."""
    error: str | None = None
    heartbeat: float = 0.0

    @property
    def active(self) -> bool:
        return self.state in ("starting", "queued", "running")


@dataclass(frozen=True)
class Job:
    """A folder under a project's ``jobs``, with the request, the worker's status, and the results."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def project(self) -> Project:
        return Project(self.folder.parent.parent)

    @cached_property
    def request(self) -> Request:
        path = self.folder / "job.json"
        with files.reading("job", path):
            stored = _up_to_date(files.read_document(path, "job"))
            graph = stored["graph"] and CausalGraph.from_dict(stored["graph"])
            stored |= {"roles": Roles.from_dict(stored["roles"]), "graph": graph}
            return Request(**stored)

    @property
    def checkpoint_file(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    def sibling(self, id: str) -> "Job":
        return Job(files.inside(self.folder.parent, id))

    def data(self) -> Split:
        return _data_of(self)

    def status(self) -> Status:
        """The worker's last report, or "interrupted" if it died before it could report its end."""
        status = self._reported()
        starting = status.state == "starting" and time.time() - self.request.created < _STARTING_SECONDS
        # A living worker holds its lock. The heartbeat would be a worse test: it goes stale while a laptop sleeps.
        if not status.active or starting or is_held(self.folder / "worker.lock"):
            return status
        status = self._reported()  # it may have finished just now
        return replace(status, state="interrupted") if status.active else status

    def report(self, status: Status) -> None:
        files.write_document(self.folder / "status.json", "job", asdict(status) | {"heartbeat": time.time()})

    def stop(self) -> None:
        files.write_bytes(self.folder / "stop", b"")

    @property
    def stop_asked(self) -> bool:
        return (self.folder / "stop").exists()

    def _reported(self) -> Status:
        path = self.folder / "status.json"
        with files.reading("job", path):
            return Status(**files.read_document(path, "job")) if path.exists() else Status()


def _up_to_date(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored request as the present format would have it.

    In format 1, a discovery had no index, and took the label to have no causes. Format 4 added the stated priors
    and the typed labels.
    """
    stored["target_prior"] = dict(stored.get("target_prior", {}))
    typed = stored.get("labels", {}).items()
    stored["labels"] = {target: {int(row): label for row, label in labels.items()} for target, labels in typed}
    stored["roles"] = old_formats.roles(stored["roles"])
    if stored["kind"] == "discover":
        stored["settings"].setdefault("knowledge", {"label_has_causes": False})
        stored["settings"].setdefault("index", None)
    return stored


@cached(2)
def _data_of(job: Job) -> Split:
    """A job's table and roles never change, and Explore asks for them at every move of a slider."""
    data = whole_data(job.project, job.request.table, job.request.roles)
    if data.held_out is None or not (rows := [row for labels in job.request.labels.values() for row in labels]):
        return data
    held_out = data.held_out.copy()
    held_out.iloc[rows] = None  # a row whose label is learned cannot be scored
    return replace(data, held_out=held_out)


@cached(2)
def whole_data(project: Project, table: str, roles: Roles) -> Split:
    """A table by these roles, with all its held-out labels."""
    return split(project.table(table), roles)


def jobs_of(project: Project, kind: str | None = None) -> list[Job]:
    """Oldest first."""
    jobs = [Job(path.parent) for path in project.folder.glob("jobs/*/job.json")]
    return sorted((job for job in jobs if kind in (None, job.request.kind)), key=lambda job: job.request.created)


def active_job(project: Project) -> Job | None:
    latest = jobs_of(project)[-1:]
    return latest[0] if latest and latest[0].status().active else None


def create(
    project: Project,
    kind: str,
    method: str,
    settings: Mapping[str, Any],
    graph: CausalGraph | None = None,
    target_prior: Priors | None = None,
) -> Job:
    """Make a job on the project's present data. `launch` starts it."""
    manifest = project.manifest()
    request = Request(kind, 0, 0.0, manifest.table, manifest.roles, manifest.fingerprint, method, dict(settings), graph)
    return _register(project, replace(request, target_prior=target_prior or {}))


def create_from(
    parent: Job,
    kind: str,
    settings: Mapping[str, Any],
    table: str | None = None,
    roles: Roles | None = None,
    target_prior: Priors | None = None,
    labels: dict[str, dict[int, Any]] | None = None,
    graph: CausalGraph | None = None,
) -> Job:
    """A job that builds on another, with that one's data, graph, priors and labels, whatever the project holds now."""
    old = parent.request
    request = replace(old, kind=kind, settings=dict(settings), table=table or old.table, roles=roles or old.roles)
    request = replace(request, labels=old.labels if labels is None else labels, graph=graph or old.graph)
    return _register(parent.project, request if target_prior is None else replace(request, target_prior=target_prior))


def _register(project: Project, request: Request) -> Job:
    """Give a request its number, time and folder, unless the project or its visitor has a job running."""
    owner = project.manifest().owner
    quotas.require_disk(owner)
    with project.locked():
        if active_job(project):
            raise InputError("This project already has a job running. Wait for it, or stop it.")
        # With one place each in the queue, no visitor can crowd out the others.
        for other in Project.recent(None, owner) if quotas.apply_to(owner) else ():
            if active_job(other):
                raise InputError(f"You have a job running in '{other.manifest().name}'. Wait for it, or stop it.")
        number = 1 + max((job.request.number for job in jobs_of(project, request.kind)), default=0)
        job = Job(project.folder / "jobs" / secrets.token_hex(6))
        files.make_folder(job.folder)
        write_request(job.folder, replace(request, number=number, created=time.time()))
    return job


def write_request(folder: Path, request: Request) -> None:
    graph = request.graph and request.graph.to_dict()
    files.write_document(folder / "job.json", "job", asdict(replace(request, graph=None)) | {"graph": graph})


def launch(job: Job) -> Job:
    """Start the worker, in a session of its own so that it outlives the server."""
    package_parent = str(Path(files.__file__).resolve().parent.parent)
    search_path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), package_parent]))
    limited = [FOR_A_VISITOR] if quotas.apply_to(job.project.manifest().owner) else []
    with files.writing(job.folder), (job.folder / "worker.log").open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "causalda_core.workspace.worker", str(job.folder), *limited],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=os.environ | {"PYTHONPATH": search_path},
            start_new_session=True,
            creationflags=_OWN_CONSOLE,
        )

    def reap() -> None:
        """Collect the ended process, and mark the job of one that died before its first report."""
        if process.wait() and (job.folder / "job.json").exists() and job.status().state == "starting":
            job.report(Status("interrupted"))

    threading.Thread(target=reap, daemon=True).start()
    return job


def is_held(lock: Path) -> bool:
    """Whether a living process holds this lock. The system frees it when its holder dies."""
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True
