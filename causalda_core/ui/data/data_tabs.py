"""The tabs at the top of the Data page."""

import streamlit as st

from causalda_core.errors import counted
from causalda_core.settings import WIDE
from causalda_core.ui.data.column_maker import column_maker
from causalda_core.ui.data.reading_form import how_it_was_read
from causalda_core.ui.data.uploads import upload_box
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.data_overview import overview

_TABS = ["Rows", "Columns", "How it was read", "Make domains or classes", "Add or replace files"]


@st.fragment  # a click on a tab need not draw the rest of the page again
def data_tabs(project: Project) -> None:
    with messages():
        _tabs(project)


def _tabs(project: Project) -> None:
    table, seen = project.table(), overview(project)
    rows, columns, reading, making, upload = st.tabs(_TABS, key="data-tab", on_change="rerun")
    rows.dataframe(seen.shown.head(200), hide_index=True, height=180, placeholder="", alt="The table's first rows")
    sentences = [f"{counted(len(table.frame), 'row')} and {counted(table.frame.shape[1], 'column')}."]
    if table.frame.shape[1] > WIDE:
        sentences.append(f"{WIDE} of the columns are shown.")
    if seen.held_out_columns:
        sentences.append("The targets' labels are held out, and not shown.")
    rows.caption(plain(" ".join([*sentences, *seen.notes])))
    if columns.open:
        columns.dataframe(seen.columns, hide_index=True, alt="Each column's kind, gaps and values")
    with reading, messages():
        how_it_was_read(project)
    if making.open:
        with making, messages():
            column_maker(project)
    with upload:
        upload_box(project)
