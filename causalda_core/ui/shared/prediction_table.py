"""A run's predictions: the first rows, and the downloads."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from causalda_core.errors import counted
from causalda_core.glossary import meaning
from causalda_core.io.writing import csv_bytes
from causalda_core.models.protocols import DomainGenerator, Predictor
from causalda_core.settings import WIDE
from causalda_core.ui.shared import downloads
from causalda_core.ui.shared.image_sheets import with_thumbnails
from causalda_core.ui.shared.text import plain
from causalda_core.workflows.label_rounds import COVERAGE, has_intervals
from causalda_core.workflows.prediction_tables import Predictions
from causalda_core.workflows.verdicts import adapts_against_advice
from causalda_core.workspace.runs.predictions import given_rows, predictions_of
from causalda_core.workspace.runs.run import Run

_SHOWN_ROWS, _SHOWN_IMAGES = 500, 200


def prediction_table(run: Run) -> tuple[bool, bool, float | None]:
    """Show a run's predictions. Gives whether the sources' rows and the source-only column are in, and any coverage."""
    with st.container(horizontal=True, vertical_alignment="center"):
        button = st.container(width="content")
        has_targets = bool(run.targets)
        everything = st.toggle("Include the sources' rows", value=not has_targets, disabled=not has_targets)
        source_only = run.model().has_source_only_ and st.toggle(
            "Add the source-only prediction",
            any(map(adapts_against_advice, run.trust().values())),
            help=f"One more column, to compare with.\n\n{meaning('source only')}",
        )
        domains = run.model().domains_ if everything and run.kind.adapts else run.targets
        coverage = coverage_toggle(run.model(), domains, run.job.id)
    shown = predictions_of(run, everything, source_only, _SHOWN_ROWS, coverage)
    with button:
        download_button(lambda: predictions_of(run, everything, source_only, None, coverage).table, "predictions.csv")
    first_rows(shown, run.job.data().images, len(given_rows(run, everything).cells))
    if coverage and shown.remarks:
        st.caption(plain(" ".join(shown.remarks)))
    return everything, source_only, coverage


def coverage_toggle(model: Predictor, domains: list[Any], key: object) -> float | None:
    """Offer intervals or sets where the model has them. They are on at first if it has learned any labels."""
    if not isinstance(model, DomainGenerator) or not has_intervals(model, domains):
        return None
    title = f"Add {COVERAGE:.0%} {'sets' if model.label_column_.size else 'intervals'}"
    wanted = st.toggle(title, bool(model.labels_learned_.any()), f"coverage-{key}", meaning("coverage"))
    return COVERAGE if wanted else None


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
