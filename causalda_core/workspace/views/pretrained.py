"""The ready-trained demos in ``assets/demos``. ``make demos`` runs this module, which trains them again."""

import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from causalda_core import files
from causalda_core.datasets.domain_maker import Amounts
from causalda_core.settings import SEED
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store import made_domains
from causalda_core.workspace.store.project import Project

SETTINGS = {"steps": 1500, "random_state": SEED}
CREDIT = "Digits from MNIST, by LeCun, Cortes and Burges."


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
        return _sweep(self.folder / "sweep.json")

    def open(self) -> Project:
        """A new project with the demo's images, and its model as a finished run."""
        job = self._job()
        with files.writing(job.folder):
            for name in ("model.cda", "run.json"):
                shutil.copyfile(self.folder / name, job.folder / name)
        Run(job).view.update({"noise": self.noise})
        job.report(jobs.Status("done", fraction=1.0))
        return job.project

    def rebuild(self) -> None:
        """Train the demo, and replace its files."""
        from causalda_core.workspace import tasks
        from causalda_core.workspace.views.image_sweep import Sweep

        run = Run(self._job())
        tasks.train(run.job, lambda _: True, lambda _: None)
        files.make_folder(self.folder)
        for name in ("model.cda", "run.json"):
            shutil.copyfile(run.job.folder / name, self.folder / name)
        model = run.model()
        sweep = Sweep(model, run.job.data(), model.domains_[0], model.domains_[-1], tuple(model.classes_), self.noise)
        files.write_document(self.folder / "sweep.json", "sweep", sweep.for_the_browser())

    def _job(self) -> jobs.Job:
        project = made_domains.new_project("mnist", self.amounts, self.title)
        return jobs.create(project, "train", "gdan", SETTINGS)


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
            "Four domains differ in two ways, so θ has two coordinates. Drag the dot on the pad to mix them.",
            {"rotation": (0, 45), "thickness": (0, 1.5)},
            noise=7,
        ),
    )
}


@cache
def _sweep(path: Path) -> dict[str, Any]:
    return files.read_document(path, "sweep")


if __name__ == "__main__":
    import sys

    READY[sys.argv[1]].rebuild()
