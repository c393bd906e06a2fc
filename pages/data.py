"""Data: did it read my file right?"""

import streamlit as st

from causalda_core.errors import counted
from causalda_core.settings import WIDE
from causalda_core.ui import navigation, shell
from causalda_core.ui.audit_panel import audit_panel
from causalda_core.ui.charts import chart
from causalda_core.ui.column_maker import column_maker
from causalda_core.ui.domain_maker import domain_maker
from causalda_core.ui.image_data import image_data
from causalda_core.ui.managing import import_box
from causalda_core.ui.reading_form import how_it_was_read
from causalda_core.ui.roles_form import roles_form
from causalda_core.ui.text import messages, plain
from causalda_core.ui.uploads import upload_box, upload_error
from causalda_core.workspace.preparing import differences, overview

shell.ensure()

TABS = ["Rows", "Columns", "How it was read", "Make domains or classes", "Add or replace files"]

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
if project.has_images:
    image_data(project)
    st.stop()

table, seen = project.table(), overview(project)
rows, columns, reading, making, upload = st.tabs(TABS, key="data-tab", on_change="rerun")
rows.dataframe(seen.shown.head(200), hide_index=True, height=180, placeholder="", alt="The table's first rows")
size = f"{counted(len(table.frame), 'row')} and {counted(table.frame.shape[1], 'column')}."
size += f" {WIDE} of the columns are shown." * (table.frame.shape[1] > WIDE)
rows.caption(plain(" ".join([size, *table.notes])))
if columns.open:
    columns.dataframe(seen.columns, hide_index=True, alt="Each column's kind, gaps and values")
with reading, messages():
    how_it_was_read(project)
if making.open:
    with making, messages():
        column_maker(project)
with upload:
    upload_box(project)

st.header("What is each column for?", anchor=False)
roles_form(project)

with messages():
    audit_panel(seen)
    data = project.data()
    st.dataframe(seen.domains, hide_index=True, alt="Each domain's role and size")
    kind = "a class" if data.task == "classification" else "a number"
    st.caption(
        f"The label is taken as {kind}. A target's labels are held out: discovery and training never see them."
        if data.targets
        else f"The label is taken as {kind}. No domain is a target, so there will be no score. CAE needs none."
    )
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
    navigation.next_step(*("train", "train a model") if data.X.shape[1] > WIDE else ("graph", "find the causal graph"))
