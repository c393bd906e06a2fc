"""The Explore page for a run on images."""

from functools import partial

import streamlit as st

from causalda_core.inspection.image_sweep import COLUMNS
from causalda_core.names import spelling
from causalda_core.settings import SEED
from causalda_core.ui.explore.domain_pair import domain_pair
from causalda_core.ui.explore.web_page import share_button
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.remembered import remembered
from causalda_core.ui.shared.script_box import script_box
from causalda_core.ui.shared.sweep_view import drawing_view, sweep_view
from causalda_core.workflows.export import generated_images
from causalda_core.workspace.reports import scripts
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.views.images import readers_of, scene_of, sweep_of

_DOWNLOADED = 1000


def _buttons(run: Run, first: str, second: str) -> None:
    st.button(
        "New noise",
        icon=":material/casino:",
        help="The noise chooses each image's style. It stays fixed while θ moves.",
        on_click=lambda: run.view.update({"noise": run.view.get("noise", SEED) + 1}),
    )
    share_button(run, first, second)


def image_explorer(run: Run) -> None:
    first, second = domain_pair(run, beside=partial(_buttons, run))
    model, view, stage = run.model(), run.view.read(), st.container()
    classes = {spelling(name): name for name in model.schema_.label.categories}
    shown = list(classes)[:COLUMNS]
    if len(classes) > COLUMNS:
        chosen = st.multiselect("Classes", classes, max_selections=COLUMNS, **remembered(run, "classes", shown))
        shown = chosen or shown
    sweep = sweep_of(run, first, second, tuple(classes[name] for name in shown))
    with stage:
        sweep_view(f"sweep-{run.job.id}", scene_of(sweep), view, run.view.update)
        drawing_view(f"drawing-{run.job.id}", readers_of(run))
    where = sweep.arguments_at(view)

    def at_this_theta() -> bytes:
        return generated_images(model, _DOWNLOADED, **where, random_state=sweep.seed)

    downloads = {
        "Animated GIF": (sweep.gif, "sweep.gif", "image/gif"),
        "Strip figure": (sweep.strip, "strip.png", "image/png"),
        "Sweep as arrays": (sweep.arrays, "sweep.npz", None),
        f"{_DOWNLOADED:,} images at this θ": (at_this_theta, "generated.npz", None),
    }
    with st.container(horizontal=True):
        for label, (content, name, mime) in downloads.items():
            download_button(label, content, name, mime)
    with st.expander("θ of each domain"):
        st.dataframe(model.theta_.round(2), alt="Each domain's θ")
        st.caption("θ has no unit. It only says where the domains lie in relation to each other.")
    script_box("explore", lambda: scripts.of_samples(run, where, _DOWNLOADED, sweep.seed))
