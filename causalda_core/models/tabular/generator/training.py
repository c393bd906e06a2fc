"""Training the generator: all of it in a fit, the modules that an edit touched, or only a new domain's θ.

Training may run on a GPU. Random numbers are always drawn on the CPU, and the trained generator returns there.
"""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from causalda_core.errors import InputError
from causalda_core.files import PathLike
from causalda_core.models.optimisation import Descent
from causalda_core.models.recipe import RECIPES, Recipe
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.checkpoints import Checkpoint
from causalda_core.models.tabular.generator.generative_model import GenerativeModel
from causalda_core.models.tabular.generator.objective import NewDomainObjective, Objective, PaperObjective
from causalda_core.models.tabular.generator.schedule import Schedule
from causalda_core.models.tabular.generator.updating import UpdateObjective, only_training
from causalda_core.models.tabular.rows import TrainingRows
from causalda_core.settings import TrainingSettings


@dataclass(frozen=True)
class TrainingRecord:
    steps: int
    breakdowns: int
    """How often training broke down, and went back to earlier weights."""
    ran_out: bool
    """Whether the losses were still falling at the most steps that the stopping rule allows."""


def train_generator(
    model: GenerativeModel, rows: TrainingRows, skill: float, context: FitContext, path: PathLike | None
) -> TrainingRecord:
    """Train the mechanisms and every domain's θ.

    Args:
        skill: The share of the label's variance that the features explain in the sources.
        path: A checkpoint file to keep up to date, and to go on from if it exists.
    """
    recipe, device = context.recipe, device_for(context.settings.device)
    checkpoint = None if path is None else _checkpoint(path, model, rows, context)
    context = replace(context, settings=_scaled(context.settings, recipe))
    generator = model.generator.to(device)
    loss = PaperObjective if recipe.perceptrons else Objective
    objective = loss(generator, model.prior, rows.dequantised.to(device), rows.targets, context, skill)
    descent = Descent(generator.parameters(), recipe.optimiser)
    restored = checkpoint and checkpoint.restore(descent, context.rng)
    schedule = restored or Schedule.of(context.settings.steps, recipe.length)
    record = _descend(objective, descent, schedule, "Training the generator", context, checkpoint)
    generator.cpu()
    return record


def train_modules(
    model: GenerativeModel, rows: TrainingRows, skill: float, context: FitContext, columns: Collection[int]
) -> TrainingRecord:
    """Train the modules of these columns, with all others held fixed. The targets have a say only if one has a θ."""
    if not columns:
        return TrainingRecord(0, 0, False)
    recipe, device = context.recipe, device_for(context.settings.device)
    settings = _scaled(context.settings, recipe)
    context = replace(context, settings=replace(settings, learning_rate=recipe.update_pace * settings.learning_rate))
    generator = model.generator.to(device)
    changes = any(module.theta_dim and module.columns[0] in columns for module in generator.structure.modules)
    targets = rows.targets if changes else []
    objective = UpdateObjective(generator, model.prior, rows.dequantised.to(device), targets, context, skill)
    objective.touched = columns
    schedule = Schedule.of(math.ceil(recipe.update_length * Schedule.of(settings.steps, recipe.length).planned))
    with only_training(generator, columns) as weights:
        record = _descend(objective, Descent(weights), schedule, "Training the edited modules", context, None)
    generator.cpu()
    return record


def train_new_theta(model: GenerativeModel, rows: TrainingRows, context: FitContext) -> TrainingRecord:
    """Train the θ of the last domain, with the mechanisms and all other θs held fixed."""
    theta = model.generator.raw_theta
    if not theta.shape[1]:
        return TrainingRecord(0, 0, False)

    def last_row_only(gradient: Tensor) -> Tensor:
        return torch.cat([torch.zeros_like(gradient[:-1]), gradient[-1:]])

    loss = PaperObjective if context.recipe.perceptrons else NewDomainObjective
    objective = loss(model.generator, model.prior, rows.dequantised, rows.targets, context, skill=0.0)
    with theta.requires_grad_().register_hook(last_row_only):
        schedule = Schedule.of(context.settings.steps)
        record = _descend(objective, Descent([theta]), schedule, "Finding the domain's θ", context, None)
    theta.requires_grad_(False)
    return record


def device_for(name: object) -> torch.device:
    """The device for the estimator's ``device`` setting. "auto" takes a GPU if there is one."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", str(name)):
        raise InputError(f"device must be 'auto', 'cpu', 'cuda' or one such as 'cuda:1', but it is {name!r}.")
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(str(name))
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"torch finds no GPU '{name}' on this computer. Use device='auto' or 'cpu'.")
    return device


def _descend(
    objective: Objective,
    descent: Descent,
    schedule: Schedule,
    stage: str,
    context: FitContext,
    checkpoint: Checkpoint | None,
) -> TrainingRecord:
    """The training loop. It runs until the schedule ends or the caller stops it."""
    reporter = context.reporter
    while not (schedule.finished or reporter.stopped):
        with torch.enable_grad():
            loss, figures = objective(schedule)
        if descent.step(loss, context.settings.learning_rate * schedule.rate):
            schedule.advance(figures)
            reporter.generator_at(schedule.step, schedule.expected)
            reporter.report(stage, figures)
            if checkpoint and (checkpoint.due or schedule.finished or reporter.stopped):
                checkpoint.write(descent, schedule, context.rng)
    reporter.generator_at(schedule.step, schedule.expected)
    return TrainingRecord(schedule.step, descent.breakdowns, schedule.ran_out)


def _scaled(settings: TrainingSettings, recipe: Recipe) -> TrainingSettings:
    """The recipe's own batch size and rate, scaled as the caller scaled the defaults."""
    if recipe.batch_size is not None:
        batch = round(recipe.batch_size * settings.batch_size / TrainingSettings.batch_size)
        settings = replace(settings, batch_size=max(8, batch))
    if recipe.learning_rate is not None:
        rate = recipe.learning_rate * settings.learning_rate / TrainingSettings.learning_rate
        settings = replace(settings, learning_rate=rate)
    return settings


def _checkpoint(path: PathLike, model: GenerativeModel, rows: TrainingRows, context: FitContext) -> Checkpoint:
    """The checkpoint for these rows, this structure, these settings, these stated priors and this seed.

    The settings name a preset. A recipe that is not that preset's is part of the identity too.
    """
    identity = (model.generator.structure, replace(context.settings, device="cpu"), context.rng.initial_seed())
    own_recipe = () if context.recipe == RECIPES[context.settings.preset] else (context.recipe,)
    stated = sorted(context.stated.items())
    return Checkpoint(path, [rows.exact.values, rows.exact.domain], (*identity, *own_recipe, *stated))
