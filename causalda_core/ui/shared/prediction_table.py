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
from causalda_core.workflows.prediction_tables import Predictions
from causalda_core.workflows.verdicts import adapts_against_advice
from causalda_core.workspace.runs.predictions import given_rows, predictions_of
from causalda_core.workspace.runs.run import Run

_SHOWN_ROWS, _SHOWN_IMAGES = 500, 200


def prediction_table(run: Run) -> tuple[bool, bool]:
    """Show a run's predictions. Gives the toggles' states: whether the sources' rows and source-only column are in."""
    with st.container(horizontal=True, vertical_alignment="center"):
        button = st.container(width="content")
        has_targets = bool(run.targets)
        everything = st.toggle("Include the sources' rows", value=not has_targets, disabled=not has_targets)
        source_only = run.model().has_source_only_ and st.toggle(
            "Add the source-only prediction",
            any(map(adapts_against_advice, run.trust().values())),
            help=f"One more column, to compare with.\n\n{meaning('source only')}",
        )
    shown = predictions_of(run, everything, source_only, _SHOWN_ROWS)
    with button:
        download_button(lambda: predictions_of(run, everything, source_only).table, "predictions.csv")
    first_rows(shown, run.job.data().images, len(given_rows(run, everything).cells))
    return everything, source_only


def download_button(predictions: Callable[[], pd.DataFrame], file: str) -> None:
    downloads.download_button(
        "Download predictions", lambda: csv_bytes(predictions()), file, "text/csv", type="primary"
    )


def first_rows(predictions: Predictions, images: np.ndarray | None, count: int) -> None:
    """Show the first of ``count`` rows, with the predictions in front of the user's own columns."""
    added, shown, pictures = predictions.added, predictions.table.head(_SHOWN_ROWS), None
    order = [*added, *shown.columns.drop(added)]
    if images is not None:
        shown = with_thumbnails(shown.head(_SHOWN_IMAGES), images)
        order = ["image", added[0], "label", "file", "domain", *added[1:]]
        pictures = {"image": st.column_config.ImageColumn()}
    st.dataframe(
        shown[order[:WIDE]],
        column_config=pictures,
        hide_index=True,
        height=300,
        placeholder="",
        alt="The first predictions",
    )
    st.caption(f"The file has {counted(count, 'row')} in your order, with your own columns first.")
