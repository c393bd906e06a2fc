"""Data: did it read my file right?"""

import streamlit as st

from causalda_core.settings import WIDE
from causalda_core.ui import shell
from causalda_core.ui.data.audit_panel import audit_panel
from causalda_core.ui.data.data_tabs import data_tabs
from causalda_core.ui.data.domain_maker import domain_maker
from causalda_core.ui.data.image_data import image_data
from causalda_core.ui.data.roles_form import roles_form
from causalda_core.ui.data.undo_bar import undo_bar
from causalda_core.ui.data.uploads import upload_box, upload_error
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.managing import import_box
from causalda_core.ui.shared.text import messages
from causalda_core.workspace.views.data_overview import differences, overview

shell.ensure()


st.title("Data")
upload_error()
project = navigation.current_project()
if project is None:
    st.markdown(
        "A *domain* is a place, device or period that rows come from. The model learns from the *sources*, "
        "which have labels, and predicts for the *targets*, which need none."
    )
    own, maker, earlier = st.tabs(["Upload your own", "Make domains from digits", "Import a project"])
    with own:
        upload_box(None)
    with maker:
        domain_maker(None)
    with earlier:
        import_box()
    navigation.link("home", "No file at hand? Open a demo")
    st.stop()
undo_bar(project)
if project.has_images:
    image_data(project)
    st.stop()

data_tabs(project)
seen = overview(project)

st.header("What is each column for?", anchor=False)
roles_form(project)

with messages():
    audit_panel(seen)
    data = project.data()
    st.dataframe(seen.domains, hide_index=True, alt="Each domain's role and size")
    kind = "a class" if data.task == "classification" else "a number"
    if data.y is None:
        st.info(
            "There is no label, so nothing will be predicted. You can still find the graph, slide θ, and move rows."
        )
    elif data.targets:
        st.caption(
            f"The label is taken as {kind}. A target's labels are held out: discovery and training never see them."
        )
    else:
        st.caption(f"The label is taken as {kind}. No domain is a target, so there will be no score. CAE needs none.")
    if not data.can_adapt:
        st.info("All rows are one source, which is enough for CAE. GDAN and C-GDAN need a second domain.")
        navigation.next_step("train", "train a model")
        st.stop()

    st.header("How do the domains differ?", anchor=False)
    shown = st.multiselect(
        "Columns to show, those that differ most first", seen.ranked, seen.ranked[:6], max_selections=12
    )
    if shown:
        chart(differences(seen, tuple(shown)), "domains", "Each column's distribution by domain")
    if data.X.shape[1] > WIDE:
        navigation.next_step("train", "train a model")
    else:
        navigation.next_step("graph", "find the causal graph")
