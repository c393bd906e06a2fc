"""The subcommand that trains a model."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import causalda_core as cda
from causalda_core.cli.inputs import read_data, read_priors, reading_options
from causalda_core.cli.options import (
    DomainColumn,
    Files,
    Ignored,
    Ordered,
    Output,
    Read,
    Seed,
    Sheet,
    TargetPrior,
    Targets,
    Task,
)
from causalda_core.cli.terminal import claim_output, fork_lines, print_notes, progress_bar
from causalda_core.errors import InputError, counted
from causalda_core.models.catalogue import ModelKind, model_kind
from causalda_core.models.protocols import Autoencoder, Predictor
from causalda_core.settings import SEED, TrainingSettings

if TYPE_CHECKING:
    from causalda_core.data.roles import Split
    from causalda_core.evaluation.scores import TargetScore
    from causalda_core.evaluation.trust.verdicts import Trust
    from causalda_core.workflows.target_prior import Priors


def fit(
    paths: Files,
    label: Annotated[
        str | None, typer.Option(help="The column to predict. Without one, the model can sample and translate.")
    ] = None,
    domain: DomainColumn = None,
    target: Targets = None,
    target_prior: TargetPrior = None,
    ordered: Ordered = False,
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
    data = read_data(paths, reading, label, domain, target, ignore, task, ordered)
    kind = model_kind(model or ("cgdan" if data.images is None else "gdan"))
    if data.y is None:
        if target or target_prior or not kind.adapts or data.domain is None:
            raise InputError("This training needs a label. Name the column to predict with --label.")
        print_notes(["No --label was given, so the model will sample and translate, but not predict."])
    settings: dict[str, Any] = {"preset": preset, "steps": steps, "random_state": seed}
    if kind.adapts:
        if data.domain is None:
            raise InputError(
                "Training needs domains. Name their column with --domain, give a file for each, or use --model cae."
            )
        settings |= {"theta_dim": theta_dim, "device": device}
    elif theta_dim or checkpoint or device not in ("auto", "cpu"):
        raise InputError("CAE has no θ or checkpoint, and trains on the CPU. Leave those options out.")
    priors = _priors(target_prior, data, kind) if target_prior else {}
    given_graph = None if graph is None else cda.CausalGraph.load(graph)

    from causalda_core.data.transforms.preparation import Preparation
    from causalda_core.workflows.train import NewModel, train

    plan, summary = NewModel(kind.name, settings, given_graph, checkpoint, priors), _Summary(output)
    try:
        with progress_bar() as progress, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "θ has")  # it is among the notes
            train(plan, data, Preparation(reading.gaps), summary, progress)
    finally:  # the model is saved even if scoring fails
        print_notes(summary.notes)
    print(*summary.verdicts, *summary.scores, f"Wrote {output}", sep="\n")


def _priors(texts: list[str], data: "Split", kind: ModelKind) -> "Priors":
    """The priors that were stated, if this model can take any."""
    from causalda_core.workflows.target_prior import PriorQuestion

    if not kind.adapts:
        raise InputError("CAE does not adapt to a target. Leave out --target-prior, or use --model gdan.")
    if data.images is not None:
        raise InputError("A prior can be stated for tables only. Leave out --target-prior.")
    return read_priors(PriorQuestion.for_fit(data), texts)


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
            self.scores += [
                f"  {method:<{max(14, *(len(name) + 2 for name in score.scores))}}{score.shown(method)}"
                for method in score.scores
            ]

    def store_trust(self, trust: Mapping[str, "Trust"]) -> None:
        from causalda_core.workflows.verdicts import other_notes, summary, title

        self.notes = other_notes(self.notes, [found.fork for found in trust.values()])
        for target, found in trust.items():
            self.verdicts.append(f"{target}: {title(found)}. {summary(found, beside_fork=True)}")
            self.verdicts += fork_lines(found.fork) if found.fork and found.fork.disagrees else []
