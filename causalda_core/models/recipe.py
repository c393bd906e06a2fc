"""The recipe of a fit on a table: the choices that shape the result, each with its reason.

The presets are values of it. So is an ablation, as in ``GDAN(preset=replace(Recipe(), em_rounds=0))``.
"""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Recipe:
    # The generator

    perceptrons: bool = False
    """Use the paper's plain networks and its loss of MMDs alone. By default each mechanism can be inverted, which gives
    a likelihood, and lets training recover the noise behind a real row."""
    uses_theta: bool = True
    """Without θ, every domain is generated alike. That shows what θ adds."""
    likelihood_weight: float = 1.0
    """The likelihood learns the sources' mechanisms in far fewer steps than an MMD does."""
    joint_mmd_every: int = 4
    """The joint MMD of rows and labels costs more than the likelihood and only corrects it, so few steps have it."""
    optimiser: str = "adam"
    batch_size: int | None = None
    """Stands in for the estimator's default, and is scaled as the caller scales that. None takes it as it is."""
    learning_rate: float | None = None
    """Likewise."""
    length: float = 1.0
    """Multiplies the planned number of steps."""

    calibrates: bool = True
    """Correct each domain's generated rows after training. The predictors never read the corrected ones."""

    # The targets

    weighs_readings: bool = True
    """Weigh changed instruments against other cases, and hedge between them. The paper takes the first for granted, and
    predicts from generated rows alone."""
    estimates_prior: bool = True
    """Estimate a target's label prior where the evidence is clear. Otherwise it is taken to be the sources'."""
    leaves_sources_out: bool = True
    """Count as evidence whether aligning pays when a source plays the target."""
    joins_generated_rows: bool = True
    """Let a learner on generated rows join the aligned columns. It follows changes that are no offset or gain."""
    em_rounds: int = 2
    """Rounds of EM on a target's own rows. Each rests on guessed labels, so more would confirm their mistakes."""

    # The predictors

    synthetic_rows: int = 5000
    """The generated rows that a target's predictor learns from: enough that drawing them adds little noise."""
    trees: int = 100
    """The extra trees of the source-only ensemble. The other learners have a fixed part of this number."""

    # A domain that `adapt` adds

    stand_in_rows: int = 3000
    """A model keeps none of its training rows, so this many generated ones stand in for the sources'."""
    adapt_steps: int = 120
    adapt_learning_rate: float = 0.1
    """Only the new θ is trained, so a few large steps are enough."""

    # The modules that `CGDAN.update` trains

    update_length: float = 0.25
    """Their steps, as a share of those planned for a fit."""
    update_pace: float = 2.5
    """Multiplies the learning rate, since those steps are few."""

    @classmethod
    def paper(cls) -> Self:
        """The published method. The paper gives its optimiser and batch size, but neither its rate nor its length."""
        return cls(
            perceptrons=True,
            calibrates=False,
            optimiser="rmsprop",
            batch_size=128,
            learning_rate=0.002,
            length=4.5,
            weighs_readings=False,
            em_rounds=0,
        )

    @classmethod
    def quick(cls) -> Self:
        """The default stages with small predictors, for examples, and for tests of what is done with a fit."""
        return cls(synthetic_rows=2000, trees=30, stand_in_rows=1000, adapt_steps=60)


RECIPES = {"default": Recipe(), "paper": Recipe.paper(), "quick": Recipe.quick()}
