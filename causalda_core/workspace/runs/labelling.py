"""Labelling a few rows of a run's target. Each round is a run of its own, so deleting it undoes the round."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from causalda_core import files
from causalda_core.data.source_data import rows_of
from causalda_core.errors import InputError
from causalda_core.evaluation.score_estimate import ScoreEstimate
from causalda_core.io.containers import File
from causalda_core.models.labelling.given_labels import OddLabels
from causalda_core.models.protocols import DomainGenerator
from causalda_core.names import plain
from causalda_core.workflows import label_rounds, label_sheets
from causalda_core.workflows.label_rounds import Round
from causalda_core.workflows.label_sheets import Labels
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.runs.model_cache import once
from causalda_core.workspace.runs.own_rows import own_rows
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store.label_drafts import Draft, DraftFile

BATCH = 20
_ROUNDS_FILE = "rounds.json"


@dataclass(frozen=True)
class Labelling:
    """One target of a run, with the labels that the user has typed for it. Rows go by their positions in the table."""

    run: Run
    target: str

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.run.job.data().domain == self.target)

    @cached_property
    def inputs(self) -> Any:
        return rows_of(self.run.job.data().inputs, self.rows)

    @property
    def is_open(self) -> bool:
        """False if the networks were trained on the target's labels, as with partly labelled images."""
        schema = self.run.model().schema_
        return bool(schema.takes_labels(schema.index_of(self.target)))

    @property
    def learned(self) -> Labels:
        """The typed labels that this run has learned."""
        return self.run.job.request.labels.get(self.target, {})

    def draft(self) -> Draft:
        """At first it has the run's own labels, or else the rows that the model suggests."""
        if draft := self._file.read():
            return draft
        first = self.learned or dict.fromkeys(self._suggested({}, BATCH))
        return self._file.change(lambda labels: first | labels)

    def sheet(self) -> pd.DataFrame:
        return label_sheets.sheet(own_rows(self.run.job), self.draft().labels, self.run.model().label_)

    def type_in(self, typed: Labels) -> None:
        """An empty text withdraws a label."""
        cleaned = {row: (label.strip() or None) if isinstance(label, str) else label for row, label in typed.items()}
        self._file.change(lambda labels: labels | cleaned, typed=True)

    def ask_for_more(self, count: int) -> None:
        """Rows that are on the sheet count as labelled, so the new ones lie elsewhere."""
        if not (rows := self._suggested(self.draft().labels, count)):
            raise InputError("Every row that the model can read is on the sheet, or has a label already.")
        self._file.change(lambda labels: labels | {row: labels.get(row) for row in rows})

    def take_sheet(self, upload: File) -> int:
        """Take the labels of a filled sheet, and say how many it had. An empty cell leaves a label as it was."""
        table = self.run.job.project.table(self.run.job.request.table)
        found = Draft(label_sheets.read_sheet(upload, table.frame, self.rows, self.run.model().label_)).known
        self._file.change(lambda labels: labels | found)
        return len(found)

    def hidden(self) -> Labels:
        """The held-out labels of the sheet's empty rows."""
        request, empty = self.run.job.request, [row for row, label in self.draft().labels.items() if label is None]
        held_out = jobs.whole_data(self.run.job.project, request.table, request.roles).held_out
        assert held_out is not None
        return {row: plain(label) for row, label in zip(empty, held_out.iloc[empty], strict=True) if pd.notna(label)}

    def reveal(self) -> None:
        revealed = self.hidden()
        self._file.change(lambda labels: labels | revealed)

    def odd_labels(self) -> list[OddLabels]:
        """Their messages count rows as the sheet does. Labels that this run has learned were looked over before."""
        known = self.draft().known
        column = label_sheets.as_column(known, range(max(known, default=0) + 1))
        new = {row for row, label in known.items() if self.learned.get(row) != label}
        return [odd for odd in self.run.model().odd_labels(column) if new.intersection(odd.rows)]

    def next_round(self) -> jobs.Job:
        """Make the job that learns the draft's labels."""
        labels = self.run.job.request.labels | {self.target: self.draft().known}
        settings = {name: value for name, value in self.run.job.request.settings.items() if name != "resumes"}
        return jobs.create_from(self.run.job, "train", settings | {"continues": self.run.job.id}, labels=labels)

    def y(self, model: DomainGenerator, typed: Labels) -> np.ndarray:
        """A label or None for each of the target's rows: the typed one, or else one that came with the table."""
        y = self.run.job.data().y
        assert y is not None
        own = y.iloc[self.rows].astype(object).to_numpy(na_value=None, copy=True)
        for odd in model.odd_labels(own):  # as `fit` does
            own[odd.rows] = own[odd.rows] if odd.by_default == "learn" else None
        given = label_sheets.as_column(typed, self.rows)
        return np.where(pd.isna(given), own, given)

    def last_round(self) -> Round | None:
        return rounds_of(self.run).get(self.target)

    def estimate(self) -> ScoreEstimate | None:
        """The score as this run stands, also before any round."""
        if last := self.last_round():
            return last.estimate
        model, key = self.run.model(), ("estimate", self.run.job.request.fingerprint, self.target)

        def estimated() -> ScoreEstimate | None:
            return label_rounds.estimate_if_possible(model, self.inputs, self.y(model, self.learned), self.target)

        return once(self.run, key, estimated)

    @property
    def _file(self) -> DraftFile:
        request = self.run.job.request
        return DraftFile.of(self.run.job.project, request.table, request.roles, self.target)

    def _suggested(self, taken: Labels, count: int) -> list[int]:
        model = self.run.model()
        is_taken = pd.notna(self.y(model, {})) | np.isin(self.rows, list(taken))
        # Only which rows have a label counts here, so any valid one can stand in.
        stand_in = np.where(is_taken, model.label_column_.predictions(np.zeros(1)).astype(object), None)
        rows: list[int] = self.rows[model.suggest_labels(self.inputs, count, domain=self.target, y=stand_in)].tolist()
        return rows


def with_labels_learned(run: Run, model: DomainGenerator) -> DomainGenerator:
    """The worker's part: learn the run's labels in each target, and store what that did."""
    rounds = {}
    for target, typed in run.job.request.labels.items():
        labelling = Labelling(run, target)
        y, before = labelling.y(model, typed), model
        model = label_rounds.learned(model, labelling.inputs, y, target)
        rounds[target] = asdict(Round.between(before, model, labelling.inputs, y, target))
    files.write_document(run.job.folder / _ROUNDS_FILE, "labels", {"rounds": rounds})
    return model


def rounds_of(run: Run) -> dict[str, Round]:
    path = run.job.folder / _ROUNDS_FILE
    with files.reading("labels", path):
        stored = files.read_document(path, "labels")["rounds"] if path.exists() else {}
        return {target: Round.from_dict(found) for target, found in stored.items()}
