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
    length: int = 1
    """Multiplies the planned number of steps."""

    # The targets

    estimates_shift: bool = True
    """Estimate how each target differs, its label prior above all. The paper takes the prior to be the sources'."""
    em_rounds: int = 2
    """Rounds of EM on a target's own rows. Each rests on guessed labels, so more would confirm their mistakes."""
    em_rows: int = 4000
    """The generated rows behind each round's guesses, which need not be as good as the final predictor."""

    # The predictors

    synthetic_rows: int = 8000
    """The generated rows that each domain's predictor learns from: enough that drawing them adds little noise."""
    network_steps: int = 400
    """The training steps of that predictor's small network."""
    trees: int = 30
    """Its extra trees. They are stored in the model file, once for each domain."""
    real_row_ensembles: bool = True
    """Also predict a target from real rows: the sources' as they would be there, and its own labelled ones. Those keep
    structure that the generator misses. The paper predicts from generated rows alone."""

    # A domain that `adapt` adds

    stand_in_rows: int = 3000
    """A model keeps none of its training rows, so this many generated ones stand in for the sources'."""
    adapt_steps: int = 120
    adapt_learning_rate: float = 0.1
    """Only the new θ is trained, so a few large steps are enough."""

    @classmethod
    def paper(cls) -> Self:
        """The published method. The paper gives its optimiser and batch size, but neither its rate nor its length."""
        return cls(
            perceptrons=True,
            optimiser="rmsprop",
            batch_size=128,
            learning_rate=0.002,
            length=3,
            estimates_shift=False,
            em_rounds=0,
            real_row_ensembles=False,
        )

    @classmethod
    def quick(cls) -> Self:
        """The default stages with small predictors, for examples, and for tests of what is done with a fit."""
        return cls(em_rows=1000, synthetic_rows=2000, network_steps=60, trees=8, stand_in_rows=1000, adapt_steps=60)


RECIPES = {"default": Recipe(), "paper": Recipe.paper(), "quick": Recipe.quick()}
