"""The recipe of a CAE's fit: what its presets differ in, each choice with its reason.

What a caller may set, such as the weights of the loss's terms, is in `CAESettings`.
"""

from dataclasses import dataclass
from typing import Self

from causalda_core.models.cae.dag import SPARSITY


@dataclass(frozen=True)
class CAERecipe:
    # The network

    sigmoids: bool = False
    """Put a sigmoid after every layer. By default there are ReLUs, which learn faster, and a linear output."""
    n_codes: int | None = None
    """Used if the caller names no number. None takes one for each column, from 4 to 50."""
    dropout: bool = True
    """Hide random inputs and hidden units in training, or the codes learn the labels of the rows by heart."""
    learning_rate: float | None = None
    """None takes a rate that falls with the root of the number of columns, since a step moves all their weights."""
    averages_columns: bool = True
    """Average each term of the loss over the columns, so that the same λs suit any width. The paper sums."""
    refits_decoder: bool = True
    """A decoder that learned from noisy codes blurs, so its last layer is fitted again on clean ones."""

    # The graph

    standardises_codes: bool = True
    """Scale the codes alike before the DAG is fitted, so that the cut of weak arrows means the same for each."""
    one_hot_label: bool = True
    """Give the DAG a class as a one-hot block. The paper's single number puts the classes in an arbitrary order."""
    sparsity: float = SPARSITY
    """The weight of a lasso penalty on the arrows, which keeps the graph sparse where codes overlap."""
    completes_blanket: bool = True
    """Link further codes to the label where the cut left too few. See `blanket.completed`."""

    # The prediction

    votes: bool = True
    """Average the blanket's answer with two learners on the columns, which fail in other ways. See `voting`.

    Counts and images are left to the blanket: their many columns are each faint and noisy, which dropout suits.
    """

    @classmethod
    def paper(cls) -> Self:
        """The published network and loss. The paper gives no learning rate."""
        return cls(
            sigmoids=True,
            n_codes=50,
            dropout=False,
            learning_rate=0.001,
            averages_columns=False,
            refits_decoder=False,
            standardises_codes=False,
            one_hot_label=False,
            sparsity=0.0,
            completes_blanket=False,
            votes=False,
        )


CAE_RECIPES = {"default": CAERecipe(), "paper": CAERecipe.paper()}
