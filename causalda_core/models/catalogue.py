"""The kinds of model, and what each needs in order to be fitted. This module does not load torch.

Forms, flags and jobs read these facts before any model exists. For a fitted model, see `protocols`.
"""

from dataclasses import dataclass

from causalda_core.settings import require_choice


@dataclass(frozen=True)
class ModelKind:
    """One entry of the catalogue.

    Attributes:
        name: Its name in the command, in jobs and in model files.
        title: Its name in sentences and charts.
        class_name: Its public class, such as ``causalda_core.GDAN``.
        adapts: Whether it learns from the targets' rows. It then needs two domains, and has a θ.
        uses_graph: Whether it follows a causal graph over the columns.
        reads_images: Whether it can be fitted on images.
    """

    name: str
    title: str
    class_name: str
    adapts: bool
    uses_graph: bool
    reads_images: bool


MODEL_KINDS = {
    kind.name: kind
    for kind in (
        ModelKind("cgdan", "C-GDAN", "CGDAN", adapts=True, uses_graph=True, reads_images=False),
        ModelKind("gdan", "GDAN", "GDAN", adapts=True, uses_graph=False, reads_images=True),
        ModelKind("cae", "CAE", "CAE", adapts=False, uses_graph=False, reads_images=True),
    )
}


def model_kind(name: str) -> ModelKind:
    """Look a kind up by a name that a user gave."""
    require_choice("The model", name, tuple(MODEL_KINDS))
    return MODEL_KINDS[name]
