"""Data: did it read my file right?"""

import streamlit as st

from causalda_core.analysis.shifts import most_shifted
from causalda_core.data.summary import describe_columns, describe_domains
from causalda_core.errors import counted
from causalda_core.plots.distributions import by_domain, marginals
from causalda_core.settings import WIDE
from causalda_core.ui import shell
from causalda_core.ui.domain_maker import domain_maker
from causalda_core.ui.image_data import image_data
from causalda_core.ui.roles_form import roles_form
from causalda_core.ui.text import bullets, messages, plain
from causalda_core.ui.uploads import upload_box, upload_error

shell.ensure()

st.title("Data")
upload_error()
project = shell.current_project()
if project is None:
    st.markdown(
        "A *domain* is a place, device or period that rows come from. The model learns from the *sources*, "
        "which have labels, and predicts for the *targets*, which need none."
    )
    own, maker = st.tabs(["Upload your own", "Make domains from digits"])
    with own:
        upload_box(None)
    with maker:
        domain_maker(None)
    shell.link("home", "No file at hand? Open a demo")
    st.stop()
if project.has_images:
    image_data(project)
    st.stop()

table = project.table()
rows, columns, reading, upload = st.tabs(["Rows", "Columns", "How it was read", "Add or replace files"])
# Of a wide table, the first columns and the last, where labels stand.
seen = table.frame.iloc[:, [*range(WIDE - 5), *range(-5, 0)]] if table.frame.shape[1] > WIDE else table.frame
rows.dataframe(seen.head(200), hide_index=True, height=180, placeholder="", alt="The table's first rows")
size = f"{counted(len(table.frame), 'row')} and {counted(table.frame.shape[1], 'column')}."
size += f" {WIDE} of the columns are shown." * (table.frame.shape[1] > WIDE)
rows.caption(plain(" ".join([size, *table.notes])))
columns.dataframe(describe_columns(seen), hide_index=True, alt="Each column's kind, gaps and values")
with reading:
    bullets(table.notes)
with upload:
    upload_box(project)

st.header("What is each column for?", anchor=False)
roles_form(project)

with messages():
    data = project.data()
    st.dataframe(describe_domains(data), hide_index=True, alt="Each domain's role and size")
    kind = "a class" if data.task == "classification" else "a number"
    st.caption(
        f"The label is taken as {kind}. A target's labels are held out: discovery and training never see them."
        if data.targets
        else f"The label is taken as {kind}. No domain is a target, so there will be no score. CAE needs none."
    )
    if data.domain is None or not data.can_adapt:
        st.info("All rows are one source, which is enough for CAE. GDAN and C-GDAN need a second domain.")
        shell.next_step("train", "train a model")
        st.stop()

    st.header("How do the domains differ?", anchor=False)
    ranked = most_shifted(data.X, data.domain)
    shown = st.multiselect("Columns to show, those that differ most first", ranked, ranked[:6], max_selections=12)
    if shown:
        st.plotly_chart(marginals(by_domain(data.X, data.domain), shown), alt="Each column's distribution by domain")
    shell.next_step(*("train", "train a model") if data.X.shape[1] > WIDE else ("graph", "find the causal graph"))
