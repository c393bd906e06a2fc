"""A run is a training job, seen by what it leaves in its folder. This module names a run and reads its results.

model.cda       the model, with its table's preparation
readers.json    for images, the predictors that read a drawing in the browser
early.json      the `RunResult` so far, while the job has more to do
run.json        the same, once the job has done all that it will
trust.json      the checks of whether to trust the model
view.json       the `ViewState`
rounds.json     what its typed labels did, from `labelling`
edit.json       what the edit of the graph did, from `updating`

`writer` stores the first four. See also `predictions`, `retraining` and `state`.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import causalda_core as cda
from causalda_core import files
from causalda_core.data.roles import usual_pair
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.errors import InputError, counted
from causalda_core.evaluation.scores import TargetScore
from causalda_core.evaluation.trust.verdicts import Trust
from causalda_core.models.catalogue import MODEL_KINDS, ModelKind
from causalda_core.workspace.jobs.job import Job, jobs_of
from causalda_core.workspace.runs.view_state import ViewState
from causalda_core.workspace.store import tables
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.store.project import Project

MODEL_FILE, EARLY_RESULT_FILE, RESULT_FILE, TRUST_FILE = "model.cda", "early.json", "run.json", "trust.json"
READERS_FILE = "readers.json"


@dataclass(frozen=True)
class RunResult:
    """What pages say about a run without loading its model."""

    comparisons: dict[str, TargetScore]
    """Each target's score beside the baselines."""
    notes: list[str]
    unmarked_changes: list[str]
    """The nodes that differ in a target, though the graph marks them as constant."""
    stopped: bool
    scored: bool = True
    """False while only the model is stored. ``comparisons`` is then empty, whatever labels there are."""


@dataclass(frozen=True)
class Run:
    job: Job

    @property
    def kind(self) -> ModelKind:
        return MODEL_KINDS[self.job.request.method]

    @property
    def title(self) -> str:
        return f"Run {self.job.request.number}: {self.name}"

    @property
    def name(self) -> str:
        """The name that the user gave it, or else one made from its settings."""
        paper = ", as in the paper" if self.settings.get("preset") == "paper" else ""
        added = f", with {self.settings['domain']}" if self.parent else ""
        told = ", told a prior" if self.job.request.target_prior else ""
        count = sum(map(len, self.job.request.labels.values()))
        labels = f", {counted(count, 'label')}" if self.job.request.labels else ""
        updated = ", updated" if self.before_edit else ""
        return str(self.view.get("name") or f"{self.kind.title}{paper}{updated}{added}{told}{labels}")

    @property
    def settings(self) -> dict[str, Any]:
        """The job's settings, without the note of which run it resumes, continues with more labels, or updates."""
        settings = self.job.request.settings
        return {name: value for name, value in settings.items() if name not in ("resumes", "continues", "updates")}

    @property
    def parent(self) -> "Run | None":
        """The run to which this one added a domain."""
        id = self.settings.get("adapts")
        return Run(self.job.sibling(id)) if id else None

    @property
    def before_edit(self) -> "Run | None":
        """The run whose modules this one took over, after an edit of the graph."""
        id = self.job.request.settings.get("updates")
        return Run(self.job.sibling(id)) if id else None

    @property
    def targets(self) -> list[str]:
        """The domains that the user chose as targets, and any other that the model took for one."""
        unlabelled = self.model().targets_ if self.kind.adapts else []
        return list(dict.fromkeys([*self.job.data().targets, *unlabelled]))

    @property
    def pair(self) -> tuple[str, str]:
        """The source and the target that pages set side by side at first."""
        return usual_pair(self.model().domains_, self.targets, self.settings["domain"] if self.parent else None)

    @property
    def view(self) -> ViewState:
        return ViewState(self.job)

    @property
    def finished(self) -> bool:
        """Whether its model can be used. After a stop or an interruption, the scores and checks are not awaited."""
        has_model = (self.job.folder / EARLY_RESULT_FILE).exists()
        ended_early = has_model and (self.job.stop_asked or not self.job.status().active)
        return ended_early or (self.job.folder / RESULT_FILE).exists()

    @property
    def model_file(self) -> Path:
        return self.job.folder / MODEL_FILE

    def model(self) -> Any:
        """The fitted model. Ask `models.protocols` what it can do."""
        return _load_up_to_date(self.job)

    def result(self) -> RunResult:
        try:  # in this order, since the worker may rename the one to the other at any moment
            stored = files.read_document(path := self.job.folder / EARLY_RESULT_FILE, "run")
        except InputError:
            stored = files.read_document(path := self.job.folder / RESULT_FILE, "run")
        with files.reading("run", path):
            stored["comparisons"] = {
                target: TargetScore.from_dict(score, target, stored["notes"])
                for target, score in stored["comparisons"].items()
            }
            return RunResult(**stored)

    def trust(self) -> dict[str, Trust]:
        """Each target's checks. Empty if none were run, as for images, CAE, or after a stop."""
        path = self.job.folder / TRUST_FILE
        with files.reading("trust", path):
            stored = files.read_document(path, "trust")["targets"] if path.exists() else []
            return {target["domain"]: Trust.from_dict(target) for target in stored}

    def checking_jobs(self) -> list[Job]:
        """The jobs of deeper checks on this run, oldest first."""
        return [job for job in jobs_of(self.job.project, "check") if job.request.settings["of"] == self.job.id]


def runs_of(project: Project) -> list[Run]:
    """Newest first."""
    return [Run(job) for job in reversed(jobs_of(project, "train"))]


def preparation_of(job: Job) -> Preparation:
    """What was done to a job's table, and so must be done to new rows too."""
    folder, table = job.project.folder, job.request.table
    return Preparation.of(tables.gaps_for_new_rows(folder, table), tables.provenance(folder, table).operations)


@cached(4)
def _load_up_to_date(job: Job) -> Any:
    """Earlier releases stored a run's model without its preparation, which is then taken from the run's table."""
    model = cda.load(job.folder / MODEL_FILE)
    has_preparation = model.preparation_.gaps or model.preparation_.operations
    return model if has_preparation else model.with_preparation(preparation_of(job))
