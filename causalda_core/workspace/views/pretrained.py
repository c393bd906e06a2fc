"""The ready-trained demos in ``assets/demos``. ``make demos`` runs this module, which trains them again."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from causalda_core import files
from causalda_core.datasets.domain_maker import Amounts
from causalda_core.settings import SEED
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.jobs.discoveries import Discovery, graph_to_train
from causalda_core.workspace.runs.run import MODEL_FILE, READERS_FILE, RESULT_FILE, TRUST_FILE, Run, runs_of
from causalda_core.workspace.store import made_domains
from causalda_core.workspace.store.editor import editing
from causalda_core.workspace.store.project import Project

SETTINGS = {"steps": 1500, "random_state": SEED}
CREDIT = "Digits from MNIST, by LeCun, Cortes and Burges."
_GRAPH_FILE = "graph.json"
_RESULTS = (MODEL_FILE, RESULT_FILE, TRUST_FILE, READERS_FILE)


@dataclass(frozen=True)
class PretrainedDemo:
    key: str
    title: str
    story: str
    amounts: Amounts
    noise: int
    """The seed of the sheet that it opens on, chosen by eye among eight. No score depends on it."""

    @property
    def folder(self) -> Path:
        return files.app_folder() / "assets" / "demos" / self.key

    def sweep(self) -> dict[str, Any]:
        """The sweep that Home draws. It is stored, so that Home does not wait for torch."""
        return _document(self.folder / "sweep.json", "sweep")

    def readers(self) -> dict[str, Any]:
        return _document(self.folder / READERS_FILE, "readers")

    def open(self) -> Project:
        """A new project with the demo's images, and its model as a finished run."""
        run = _finished(self._job(), self.folder)
        run.view.update({"noise": self.noise})
        return run.job.project

    def rebuild(self) -> None:
        """Train the demo, and replace its files."""
        _keep(_trained(self._job()), self.folder)
        self.draw_again()

    def draw_again(self) -> None:
        """Halve the model's file by storing its weights in 16 bits, and store what Home draws of it."""
        from causalda_core.models.persistence import tensor_files
        from causalda_core.workspace.views.images import sweep_of

        header, tensors = tensor_files.read(path := self.folder / MODEL_FILE, "model")
        halved = {name: tensor.half() for name, tensor in tensors.items() if name.endswith("weight")}
        tensor_files.write(path, "model", header, tensors | halved)
        (run,) = runs_of(self.open())
        sweep = sweep_of(run, run.model().domains_[0], run.model().domains_[-1])
        files.write_document(self.folder / "sweep.json", "sweep", sweep.for_the_browser())

    def _job(self) -> jobs.Job:
        project = made_domains.new_project("mnist", self.amounts, self.title)
        return jobs.create(project, "train", "gdan", SETTINGS)


@dataclass(frozen=True)
class PretrainedTable:
    """One of the `DEMOS`, with its discovered graph and a C-GDAN of the default settings."""

    key: str

    @property
    def folder(self) -> Path:
        return files.app_folder() / "assets" / "demos" / self.key

    def open(self) -> Project:
        search = self._search()
        project, request = search.job.project, search.job.request
        files.write_bytes(search.job.folder / _GRAPH_FILE, files.read_bytes(self.folder / _GRAPH_FILE))
        search.job.report(jobs.Status("done", fraction=1.0))
        with editing(project) as editor:
            editor.start(search.graph, request.fingerprint, search.job.id)
        return _finished(self._job(project), self.folder).job.project

    def rebuild(self) -> None:
        from causalda_core.workspace import worker

        worker.work((search := self._search()).job)
        _keep(_trained(self._job(search.job.project)), self.folder)
        search.graph.save(self.folder / _GRAPH_FILE)

    def _search(self) -> Discovery:
        return Discovery.ask(Project.from_demo(self.key), "cdnod", {})

    def _job(self, project: Project) -> jobs.Job:
        return jobs.create(project, "train", "cgdan", {"random_state": SEED}, graph_to_train(project))


def _trained(job: jobs.Job) -> Run:
    from causalda_core.workspace import tasks

    tasks.train(job, lambda _: True, lambda _: None)
    return Run(job)


def _keep(run: Run, folder: Path) -> None:
    files.make_folder(folder)
    for name in _RESULTS:
        if (run.job.folder / name).exists():
            files.write_bytes(folder / name, files.read_bytes(run.job.folder / name))


def _finished(job: jobs.Job, folder: Path) -> Run:
    """The job, as if it had just given the results that the folder keeps."""
    for name in _RESULTS:
        if (folder / name).exists():
            files.write_bytes(job.folder / name, files.read_bytes(folder / name))
    job.report(jobs.Status("done", fraction=1.0))
    return Run(job)


READY_TABLE = PretrainedTable("penguins")
READY = {
    demo.key: demo
    for demo in (
        PretrainedDemo(
            "rotation",
            "Turning digits",
            "The model saw digits at 0° and at 45°, and was told no angle. It draws all the others by itself.",
            {"rotation": (0, 45)},
            noise=3,
        ),
        PretrainedDemo(
            "thickness",
            "Turning and thickening",
            "Four domains differ in two ways, so θ has two coordinates. Mix them with the sliders, or on the pad.",
            {"rotation": (0, 45), "thickness": (0, 1.5)},
            noise=7,
        ),
    )
}


@cache
def _document(path: Path, kind: str) -> dict[str, Any]:
    return files.read_document(path, kind)


if __name__ == "__main__":
    import sys

    (READY.get(sys.argv[1]) or READY_TABLE).rebuild()
