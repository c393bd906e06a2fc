"""GDAN, the generative domain adaptation network (Gong, Zhang et al., 2018, section 4)."""

from typing import Any

from causalda_core.data.dataset import Dataset
from causalda_core.models.domain_model import DomainModel
from causalda_core.models.recipe import Recipe
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.structure import single_module
from causalda_core.models.tabular.plan import Plan
from causalda_core.settings import TrainingSettings

_PAPER_HIDDEN, _PAPER_NOISE = 128, 20


class GDAN(DomainModel):
    """One generator X = g(Y, E, θ) for all domains, each of which has its own small θ.

    Y is the label, and E is random noise. GDAN needs no graph, and any column may change.
    A target's predictor hedges between adapting and leaving its columns alone, as the evidence allows. `DomainModel`
    describes the methods and attributes.
    X is a table, or images of shape (n, h, w) or (n, h, w, c): uint8 or floats in 0-1, at most 64 a side.

    Args:
        theta_dim: The coordinates of θ. By default one fewer than there are labelled domains, or one for each
            target if that is more, and at most 3; for images, as many as the domains clearly differ in.
        preset: "default"; "paper" for the published networks, loss and optimiser; or "quick" for smaller predictors
            on a table, to try things out.
        task: "classification", "regression", or "auto", which takes text, booleans and up to 20 distinct
            whole numbers as classes.
        steps: The generator's training steps. By default a table's go on until its losses stop falling. Images
            train in several stages, which this scales: 600 is the usual length, and 1,200 twice that.
        batch_size, learning_rate: Those of the generator. The paper's preset and images scale their own by these.
        target_weight: The paper's λ: the weight of the unlabelled domains in the loss.
        device: Where a table's generator trains: "auto" takes a CUDA GPU if there is one, or else "cpu".
        random_state: A seed, for a fit that can be repeated.

    Example:
        >>> import numpy as np, pandas as pd, causalda_core as cda
        >>> rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 150)
        >>> ill = pd.Series(rng.choice(["no", "yes"], 300), name="ill")
        >>> X = pd.DataFrame({"fever": rng.normal(37 + 2 * (ill == "yes") + 2 * (site == "new"), 0.3)})
        >>> model = cda.GDAN(steps=200, preset="quick", random_state=0)
        >>> model = model.fit(X, ill.mask(site == "new"), domain=site)  # the new site has no labels
        >>> model.predict(pd.DataFrame({"fever": [39.0, 39.0]}), domain=["old", "new"]).tolist()
        ['yes', 'no']
    """

    kind = "gdan"

    def __init__(
        self,
        theta_dim: int | None = TrainingSettings.theta_dim,
        *,
        preset: str | Recipe = "default",
        task: str = "auto",
        steps: int | None = TrainingSettings.steps,
        batch_size: int = TrainingSettings.batch_size,
        learning_rate: float = TrainingSettings.learning_rate,
        target_weight: float = TrainingSettings.target_weight,
        device: str = TrainingSettings.device,
        random_state: Any = None,
    ) -> None:
        self.theta_dim = theta_dim
        self.preset = preset
        self.task = task
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.target_weight = target_weight
        self.device = device
        self.random_state = random_state

    def _plan(self, data: Dataset, schema: Schema, context: FitContext) -> Plan:
        theta_dim = context.settings.theta_dim
        structure = single_module(data.encoder, context.most_coordinates, theta_dim)
        if context.recipe.perceptrons:
            structure = structure.as_in_the_paper(_PAPER_HIDDEN, _PAPER_NOISE, theta_dim)
        return Plan(data, structure, data.features)
