"""A run: a training job, and what it leaves in its folder."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import causalda_core as cda
from causalda_core import files
from causalda_core.data.source_data import rows_of
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.errors import InputError
from causalda_core.evaluation.scores import TargetScore
from causalda_core.evaluation.trust.verdicts import Trust
from causalda_core.io.original_cells import GivenRows
from causalda_core.settings import MODEL_TITLES
from causalda_core.workflows.prediction_tables import predictions_beside
from causalda_core.workspace.jobs.job import Job, Status, create, create_from, jobs_of
from causalda_core.workspace.runs import own_rows
from causalda_core.workspace.store import tables
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.store.editor import editing, load_editor
from causalda_core.workspace.store.project import Project

if TYPE_CHECKING:
    from causalda_core.models.cae.estimator import CAE
    from causalda_core.models.domain_model import DomainModel
    from causalda_core.models.protocols import Predictor


@dataclass(frozen=True)
class Result:
    comparisons: dict[str, TargetScore]
    notes: list[str]
    unmarked_changes: list[str]
    stopped: bool
    scored: bool = True
    """False while only the model is stored. ``comparisons`` is then empty, whatever labels there are."""


@dataclass(frozen=True)
class Run:
    job: Job

    @property
    def title(self) -> str:
        return f"Run {self.job.request.number}: {self.name}"

    @property
    def name(self) -> str:
        """The user's, or else one made from the settings."""
        request = self.job.request
        recipe = ", as in the paper" if request.settings.get("preset") == "paper" else ""
        added = f", with {request.settings['domain']}" if self.parent else ""
        return str(self.view().get("name") or f"{MODEL_TITLES[request.method]}{recipe}{added}")

    @property
    def settings(self) -> dict[str, Any]:
        """Those of its model."""
        return {name: value for name, value in self.job.request.settings.items() if name != "resumes"}

    @property
    def is_cae(self) -> bool:
        return self.job.request.method == "cae"

    @property
    def parent(self) -> "Run | None":
        """The run to which this one added a domain."""
        id = self.job.request.settings.get("adapts")
        return Run(self.job.sibling(id)) if id else None

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys([*self.job.data().targets, *([] if self.is_cae else self.model().targets_)]))

    @property
    def pair(self) -> tuple[str, str]:
        """A source and a target to start a comparison with."""
        domains = self.model().domains_
        target = self.job.request.settings["domain"] if self.parent else (self.targets or domains[-1:])[0]
        return min((name for name in domains if name != target), key=lambda name: name in self.targets), target

    @property
    def checkpoint_file(self) -> Path:
        return self.job.checkpoint_file

    @property
    def can_go_on(self) -> bool:
        """Whether training was stopped or interrupted, and left a checkpoint."""
        return self.checkpoint_file.exists() and not self.job.status().active

    def going_on(self) -> Job:
        """Make the job that trains on from this run's checkpoint.

        It gets copies of the checkpoint and the losses at once, so it can go on even if it ends before its first step.
        """
        checkpoint, losses = files.read_bytes(self.checkpoint_file), self.job.status().history
        job = create_from(self.job, "train", self.job.request.settings | {"resumes": self.job.id})
        files.write_bytes(job.checkpoint_file, checkpoint)
        job.report(Status(history=losses))
        return job

    @property
    def model_file(self) -> Path:
        return self.job.folder / "model.cda"

    @property
    def preparation(self) -> Preparation:
        recipe = tables.provenance(self.job.project.folder, self.job.request.table)
        return Preparation.of(
            tables.gaps_for_new_rows(self.job.project.folder, self.job.request.table), recipe.operations
        )

    def exported_model(self) -> bytes:
        return self.model().with_preparation(self.preparation).to_bytes()

    @property
    def finished(self) -> bool:
        """Whether its model can be used. After a stop or an interruption, the scores and checks are not awaited."""
        ended_early = self._early_file.exists() and (self.job.stop_asked or not self.job.status().active)
        return ended_early or self._result_file.exists()

    def store_model(self, model: "Predictor") -> None:
        """The first of three steps, before `store_scores` and `complete`. From here on, the training is not lost."""
        model.save(self.model_file)
        result = Result({}, model.notes_, list(getattr(model, "unmarked_changes_", ())), model.stopped_, scored=False)
        files.write_document(self._early_file, "run", asdict(result))

    def store_scores(self, comparisons: dict[str, TargetScore]) -> None:
        result = replace(self.result(), comparisons=comparisons, scored=True)
        files.write_document(self._early_file, "run", asdict(result))
        if not result.stopped:
            self.checkpoint_file.unlink(missing_ok=True)

    def complete(self) -> None:
        with files.writing(self._result_file):
            self._early_file.replace(self._result_file)

    @property
    def _result_file(self) -> Path:
        return self.job.folder / "run.json"

    @property
    def _early_file(self) -> Path:
        """The result so far, until the job has done all that it will."""
        return self.job.folder / "early.json"

    def store_trust(self, found: Mapping[str, Trust]) -> None:
        targets = [asdict(trust) for trust in found.values()]
        files.write_document(self.job.folder / "trust.json", "trust", {"targets": targets})

    def trust(self) -> dict[str, Trust]:
        """Empty for images, for a run that was stopped, and for one of an earlier release, until it is checked."""
        path = self.job.folder / "trust.json"
        with files.reading("trust", path):
            stored = files.read_document(path, "trust")["targets"] if path.exists() else []
            return {target["domain"]: Trust.from_dict(target) for target in stored}

    def checking_job(self) -> Job | None:
        """The latest job of deeper checks on this run."""
        checks = [job for job in jobs_of(self.job.project, "check") if job.request.settings["of"] == self.job.id]
        return checks[-1] if checks else None

    def result(self) -> Result:
        try:  # in this order, since the worker may rename the one to the other at any moment
            stored = files.read_document(path := self._early_file, "run")
        except InputError:
            stored = files.read_document(path := self._result_file, "run")
        with files.reading("run", path):
            comparisons = {
                target: TargetScore.from_dict(found, target, stored["notes"])
                for target, found in stored["comparisons"].items()
            }
            stored |= {"comparisons": comparisons}
            return Result(**stored)

    def model(self) -> "DomainModel":
        return _load(self.model_file)

    def cae(self) -> "CAE":
        return _load(self.model_file)

    def predictions(
        self, with_sources: bool, adapted: bool = True, most: int | None = None
    ) -> tuple[pd.DataFrame, list[str]]:
        """The user's own rows, or the first ``most``, with a prediction for each; and the added columns' names."""
        return _predictions(self, with_sources, adapted, most)

    def own_rows(self, with_sources: bool) -> GivenRows:
        """The rows that the predictions stand beside, as the user gave them."""
        given, column = own_rows.own_rows(self.job), self.job.request.roles.domain
        if with_sources or column is None:
            return given
        return own_rows.in_domains(given, self.predicted_rows(with_sources), column, self.targets)

    def predicted_rows(self, with_sources: bool) -> np.ndarray:
        data = self.job.data()
        return (
            np.arange(len(data.X))
            if with_sources or data.domain is None
            else np.flatnonzero(data.domain.isin(self.targets))
        )

    def outdated_by(self) -> str | None:
        """What has changed since this run: "data", "graph", or None."""
        request, project = self.job.request, self.job.project
        if request.fingerprint != project.manifest().fingerprint:
            return "data"
        version = load_editor(project).current if request.graph else None
        return "graph" if version and version.graph != request.graph else None

    def again_with_changes_marked(self) -> Job:
        """Mark the modules that turned out to change in a target, and make the job that trains that graph."""
        with editing(self.job.project) as editor:
            graph = editor.mark_changing(self.result().unmarked_changes)
        return create(self.job.project, "train", "cgdan", self.settings, graph)

    def view(self) -> dict[str, Any]:
        """The run's name, and where the user left the Explore page's controls."""
        path = self.job.folder / "view.json"
        return files.read_document(path, "run") if path.exists() else {}

    def update_view(self, changes: dict[str, Any]) -> None:
        with self.job.project.locked():
            files.write_document(self.job.folder / "view.json", "run", self.view() | changes)


def runs_of(project: Project) -> list[Run]:
    """Newest first."""
    return [Run(job) for job in reversed(jobs_of(project, "train"))]


def describe_runs(runs: Sequence[Run]) -> pd.DataFrame:
    return pd.DataFrame(map(_summary, runs))


def _summary(run: Run) -> dict[str, str]:
    status = run.job.status()
    state, scores = "in progress" if status.active else status.state, ""
    if run.finished:
        result = run.result()
        changed = run.outdated_by()
        state = ("stopped early" if result.stopped else "done") + (f", but the {changed} changed" if changed else "")
        scores = "; ".join(f"{target}: {found.summary()}" for target, found in result.comparisons.items())
        scores = scores if result.scored else "being scored" if status.active else "not scored"
    started = time.strftime("%d %b, %H:%M", time.localtime(run.job.request.created))
    return {"run": run.title, "started": started, "state": state, "score": scores}


@cached(2)
def _predictions(run: Run, with_sources: bool, adapted: bool, most: int | None) -> tuple[pd.DataFrame, list[str]]:
    data, given = run.job.data(), own_rows.first_rows(run.own_rows(with_sources), most)
    rows = run.predicted_rows(with_sources)[: len(given.rows)]
    domain = None if data.domain is None else data.domain.to_numpy()[rows]
    answers = run.model().answer(rows_of(data.inputs, rows), domain, adapted=adapted, unreadable="never refuse")
    predictions = predictions_beside(given, answers, run.model().label_)
    table = predictions.table if data.images is None else predictions.table.set_axis(rows)
    return table, predictions.added


@cached(4)
def _load(path: Path) -> Any:
    return cda.load(path)
