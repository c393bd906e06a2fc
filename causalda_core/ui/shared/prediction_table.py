"""A run's predictions: the first rows, and the downloads."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from causalda_core.errors import counted
from causalda_core.glossary import meaning
from causalda_core.io.writing import csv_bytes
from causalda_core.settings import WIDE
from causalda_core.ui.shared import downloads
from causalda_core.ui.shared.image_sheets import with_thumbnails
from causalda_core.workflows.export import has_source_only
from causalda_core.workspace.runs.run import Run

_SHOWN_ROWS = 500


def prediction_table(run: Run, prefer_source_only: bool) -> tuple[bool, bool]:
    """Gives the toggles' states: whether the sources' rows are included, and whether the predictions are adapted."""
    with st.container(horizontal=True, vertical_alignment="center"):
        button = st.container(width="content")
        has_targets = bool(run.targets)
        everything = st.toggle("Include the sources' rows", value=not has_targets, disabled=not has_targets)
        source_only = has_source_only(run.model()) and st.toggle(
            "Source only", prefer_source_only, help=meaning("source only")
        )
    first, added = run.predictions(everything, not source_only, _SHOWN_ROWS)
    with button:
        file = "predictions_source_only.csv" if source_only else "predictions.csv"
        download_button(lambda: run.predictions(everything, not source_only)[0], file)
    first_rows(first, added, run.job.data().images, len(run.own_rows(everything).cells))
    return everything, not source_only


def download_button(predictions: Callable[[], pd.DataFrame], file: str) -> None:
    downloads.download_button(
        "Download predictions", lambda: csv_bytes(predictions()), file, "text/csv", type="primary"
    )


def first_rows(predictions: pd.DataFrame, added: list[str], images: np.ndarray | None, count: int) -> None:
    """The ``added`` columns are shown first."""
    order = [*added, *predictions.columns.drop(added)]
    shown, pictures = predictions.head(_SHOWN_ROWS), None
    if images is not None:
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
    st.caption(f"The file has {counted(count, 'row')} in your order, with your own columns first.")
