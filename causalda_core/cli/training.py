"""The subcommand that trains a model."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import causalda_core as cda
from causalda_core.cli.inputs import read_data, reading_options
from causalda_core.cli.options import (
    DomainColumn,
    Files,
    Ignored,
    Output,
    Read,
    Seed,
    Sheet,
    Targets,
    Task,
)
from causalda_core.cli.terminal import claim_output, print_notes, progress_bar
from causalda_core.errors import InputError, counted
from causalda_core.models.catalogue import model_kind
from causalda_core.models.protocols import Autoencoder, Predictor
from causalda_core.settings import SEED, TrainingSettings

if TYPE_CHECKING:
    from causalda_core.evaluation.scores import TargetScore
    from causalda_core.evaluation.trust.verdicts import Trust


def fit(
    paths: Files,
    label: Annotated[str | None, typer.Option(help="The column to predict. Images need none.")] = None,
    domain: DomainColumn = None,
    target: Targets = None,
    ignore: Ignored = None,
    graph: Annotated[Path | None, typer.Option(help="A graph file for cgdan. By default one is discovered.")] = None,
    model: Annotated[
        str | None,
        typer.Option(help="cgdan, gdan, or cae, which needs no domains. By default cgdan, and gdan for images."),
    ] = None,
    preset: Annotated[
        str, typer.Option(help="default, paper for the published recipe, or quick for a rough cgdan or gdan.")
    ] = "default",
    output: Output = Path("model.cda"),
    theta_dim: Annotated[int | None, typer.Option(help="The coordinates of θ.")] = TrainingSettings.theta_dim,
    steps: Annotated[
        int | None, typer.Option(help="By default until the losses stop falling. For cae, those of each round.")
    ] = TrainingSettings.steps,
    task: Task = "auto",
    seed: Seed = SEED,
    sheet: Sheet = None,
    read: Read = None,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = TrainingSettings.device,
    checkpoint: Annotated[Path | None, typer.Option(help="A file to keep training in, and to go on from.")] = None,
) -> None:
    """Train a model, say whether to trust it, and score it beside source-only baselines if a target has labels."""
    claim_output(output, [*paths, graph] if graph else paths)
    reading = reading_options(sheet, read)
    data = read_data(paths, reading, label, domain, target, ignore, task)
    if data.y is None:
        raise InputError("Training needs a label. Name the column to predict with --label.")
    kind = model_kind(model or ("cgdan" if data.images is None else "gdan"))
    settings: dict[str, Any] = {"preset": preset, "steps": steps, "random_state": seed}
    if kind.adapts:
        if data.domain is None:
            raise InputError(
                "Training needs domains. Name their column with --domain, give a file for each, or use --model cae."
            )
        settings |= {"theta_dim": theta_dim, "device": device}
    elif theta_dim or checkpoint or device not in ("auto", "cpu"):
        raise InputError("CAE has no θ or checkpoint, and trains on the CPU. Leave those options out.")
    given_graph = None if graph is None else cda.CausalGraph.load(graph)

    from causalda_core.data.transforms.preparation import Preparation
    from causalda_core.workflows.train import NewModel, train

    plan, summary = NewModel(kind.name, settings, given_graph, checkpoint), _Summary(output)
    try:
        with progress_bar() as progress, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "θ has")  # it is among the notes
            train(plan, data, Preparation(reading.gaps), summary, progress)
    finally:  # the model is saved even if scoring fails
        print_notes(summary.notes)
    print(*summary.verdicts, *summary.scores, f"Wrote {output}", sep="\n")


@dataclass
class _Summary:
    """The command's `TrainingOutput`. It saves the model, and keeps lines to print after the progress bar."""

    path: Path
    notes: list[str] = field(default_factory=list)
    verdicts: list[str] = field(default_factory=list)
    scores: list[str] = field(default_factory=list)

    def store_model(self, model: Predictor) -> None:
        model.save(self.path)
        self.notes = model.notes_
        if isinstance(model, Autoencoder):
            codes = counted(len(model.codes_), "code")
            self.verdicts.append(f"The label's blanket has {len(model.blanket_)} of {codes}.")

    def store_scores(self, scores: dict[str, "TargetScore"]) -> None:
        for target, score in scores.items():
            self.scores.append(f"{target}: {score.verdict()}")
            self.scores += [f"  {method:<14}{score.shown(method)}" for method in score.scores]

    def store_trust(self, trust: Mapping[str, "Trust"]) -> None:
        self.verdicts += [f"{target}: {verdict}" for target, verdict in trust.items()]
