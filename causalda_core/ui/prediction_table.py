"""A run's predictions: the first rows, and the downloads."""

import streamlit as st

from causalda_core.data.writing import csv_bytes
from causalda_core.errors import counted
from causalda_core.settings import WIDE
from causalda_core.ui.image_sheets import with_thumbnails
from causalda_core.workspace.runs import Run


def prediction_table(run: Run, prefer_source_only: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        button = st.container(width="content")
        has_targets = bool(run.targets)
        everything = st.toggle("Include the sources' rows", value=not has_targets, disabled=not has_targets)
        source_only = run.has_source_only and st.toggle(
            "Source only", prefer_source_only, help="Predict from the labelled rows as they are, without adapting."
        )
        st.download_button(
            "Download the model", run.model_file.read_bytes, "model.cda", on_click="ignore", type="tertiary"
        )
    predictions, added = run.predictions(everything, not source_only)
    button.download_button(
        "Download predictions",
        lambda: csv_bytes(predictions),
        "predictions_source_only.csv" if source_only else "predictions.csv",
        "text/csv",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
    order = [*added, *predictions.columns.drop(added)]
    shown, pictures = predictions.head(500), None
    if (images := run.job.data().images) is not None:
        shown = with_thumbnails(shown.head(200), images)
        order = ["image", added[0], "label", "file", "domain", *added[1:]]
        pictures = {"image": st.column_config.ImageColumn()}
    shown, order = shown[order[:WIDE]], order[:WIDE]
    st.dataframe(
        shown,
        column_order=order,
        column_config=pictures,
        hide_index=True,
        height=300,
        placeholder="",
        alt="The first predictions",
    )
    st.caption(f"The file has {counted(len(predictions), 'row')} in your order, with your own columns first.")
