"""The Data page for a project of images."""

import streamlit as st

from causalda_core.data.audit.summary import describe_domains
from causalda_core.ui.data.domain_maker import domain_maker
from causalda_core.ui.data.roles_form import targets_choice
from causalda_core.ui.data.uploads import upload_box
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.image_sheets import real_sheets
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace.store.project import Project


def image_data(project: Project) -> None:
    table = project.table()
    # A new key returns to the first tab, once the maker or an upload has given new images.
    key = f"image-tabs-{project.manifest().table}"
    domains, maker, upload = st.tabs(["Your domains", "Make domains", "Add or replace files"], key=key)
    with maker:
        domain_maker(project)
    with upload:
        upload_box(project)
    with domains, messages():
        st.caption(plain(" ".join(table.notes)))
        sheets = st.container()
        choice, summary = st.columns([1, 2])
        with choice:
            targets_choice(project, list(table.frame["domain"].unique()))
        data = project.data()
        with sheets:
            real_sheets(data)
        summary.dataframe(describe_domains(data), hide_index=True, alt="Each domain's role and size")
        choice.caption(
            "A target's labels are held out: training never sees them."
            if data.targets
            else "Every image will get a prediction. For a score as well, choose a labelled domain as a target."
        )
        if not data.can_adapt:
            st.info("All images are in one domain, which is enough for CAE. For GDAN, add or make a second domain.")
        navigation.next_step("train", "train a model")
