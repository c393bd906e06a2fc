"""Storing a run's results in its folder, each as soon as the worker has it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from causalda_core import files
from causalda_core.errors import InputError
from causalda_core.evaluation.scores import TargetScore
from causalda_core.evaluation.trust.verdicts import Trust
from causalda_core.models.protocols import CausalGenerator, Predictor
from causalda_core.workspace.runs.run import EARLY_RESULT_FILE, READERS_FILE, RESULT_FILE, TRUST_FILE, Run, RunResult


@dataclass(frozen=True)
class RunWriter:
    """The worker's `TrainingOutput`."""

    run: Run

    def store_model(self, model: Predictor) -> None:
        model.save(self.run.model_file)
        unmarked = list(model.unmarked_changes_) if isinstance(model, CausalGenerator) else []
        self._store_early(RunResult({}, model.notes_, unmarked, model.stopped_, scored=False))

    def store_scores(self, scores: dict[str, TargetScore]) -> None:
        """A run that was not stopped has no more use for its checkpoint now."""
        result = replace(self.run.result(), comparisons=scores, scored=True)
        self._store_early(result)
        if not result.stopped:
            with suppress(InputError):  # one that stays only takes up room
                files.remove(self.run.job.checkpoint_file)

    def store_readers(self, readers: Mapping[str, object]) -> None:
        files.write_document(self.run.job.folder / READERS_FILE, "readers", readers)

    def store_trust(self, trust: Mapping[str, Trust]) -> None:
        targets = [asdict(target) for target in trust.values()]
        files.write_document(self.run.job.folder / TRUST_FILE, "trust", {"targets": targets})

    def complete(self) -> None:
        """Mark the result as final."""
        folder = self.run.job.folder
        files.move(folder / EARLY_RESULT_FILE, folder / RESULT_FILE)

    def _store_early(self, result: RunResult) -> None:
        files.write_document(self.run.job.folder / EARLY_RESULT_FILE, "run", asdict(result))
