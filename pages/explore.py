"""Explore: what lies between and beyond my domains?"""

from causalda_core.models.protocols import Autoencoder, ImageGenerator
from causalda_core.ui import shell
from causalda_core.ui.explore.code_explorer import code_explorer
from causalda_core.ui.explore.image_explorer import image_explorer
from causalda_core.ui.explore.table_explorer import table_explorer
from causalda_core.ui.shared import gates, navigation

shell.ensure()

run = gates.require_run(navigation.require_project(), "Explore")
model = run.model()
if isinstance(model, Autoencoder):
    code_explorer(run)
elif isinstance(model, ImageGenerator):
    image_explorer(run)
else:
    table_explorer(run)
if model.has_label_:
    navigation.next_step("evaluate", "see whether it helped, and get predictions")
