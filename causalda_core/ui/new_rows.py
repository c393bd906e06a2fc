"""The Predict page's parts. Uploads stay in the visitor's session, and nothing is stored."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from causalda_core.data.preparation import Preparation
from causalda_core.data.reading import File
from causalda_core.errors import quoted
from causalda_core.glossary import meaning
from causalda_core.models import loading
from causalda_core.settings import Reading
from causalda_core.ui import navigation
from causalda_core.ui.reading_form import options_for_new_files
from causalda_core.ui.text import plain
from causalda_core.workspace.exports import has_source_only
from causalda_core.workspace.predicting import NewRows, describe_model
from causalda_core.workspace.project import Project
from causalda_core.workspace.runs import runs_of

T = TypeVar("T")
_ADVICE = "Choose the domain above. For a site, device or period that the model has not met, choose 'A new domain'."
_NAMED, _NEW, _SOURCE_ONLY = -1, -2, -3
"""The choices that are no domain's number."""


def model_box(project: Project | None) -> tuple[Any, Preparation] | None:
    """An upload, or else a run of the open project."""
    upload = st.file_uploader("1. A model that causalda saved (model.cda)", key="predict-model")
    runs = [run for run in runs_of(project) if run.finished] if project else []
    if upload is not None:
        chosen = _kept("model", upload.file_id, lambda: loading.from_bytes(upload.name, upload.getvalue()))
    elif runs:
        run = st.selectbox("Or one of this project's", runs, format_func=lambda run: run.title)
        chosen = run.model(), run.preparation
    else:
        navigation.link("train" if project else "home", "No model yet? Train one")
        return None
    st.caption(plain(describe_model(chosen[0])))
    return chosen


def rows_box(chosen: tuple[Any, Preparation] | None) -> NewRows | None:
    uploads = st.file_uploader("2. The rows or images to predict for", accept_multiple_files=True, key="predict-rows")
    options = Reading.of(**options_for_new_files("predict"))
    if chosen is None or not uploads:
        return None

    def read() -> NewRows:
        rows = NewRows.read(*chosen, [File(upload.name, upload.getvalue()) for upload in uploads], options)
        rows.require_columns()
        return rows

    rows = _kept("rows", (chosen[0], options, *(upload.file_id for upload in uploads)), read)
    st.caption(plain(" ".join(rows.table.notes)))
    for sentence in rows.unseen_categories:
        st.warning(plain(sentence))
    return rows


def predictions_for(rows: NewRows) -> pd.DataFrame | None:
    """None until the user has said where the rows are from, if the files and the model leave that open."""
    model = rows.model
    if model.kind == "cae":
        return _kept("predictions", rows, rows.predictions)
    is_named = rows.named_domain is not None and not rows.unknown_domains
    titles = {_NAMED: "As the files say"} if is_named else {}
    titles |= {number: str(name) for number, name in enumerate(model.domains_)}
    titles |= {_NEW: "A new domain: find its θ first"}
    titles |= {_SOURCE_ONLY: "Anywhere: do not adapt"} if has_source_only(model) else {}
    choice = st.selectbox(
        "3. Which domain are they from?",
        titles,
        0 if is_named else None,
        titles.__getitem__,
        help=meaning("domain", "θ", "source only"),
        width=420,
    )
    if choice is None:
        unknown = f"The model has not met {quoted(rows.unknown_domains)}." if rows.unknown_domains else ""
        st.info(plain(f"{unknown or 'The files do not say.'} {_ADVICE}"))
        return None
    if choice == _NEW:
        st.caption("Nothing here checks whether adapting helps. *Add a domain*, on Evaluate, does.")
        return _kept("predictions", (rows, choice), rows.predictions_as_new)
    domain = model.domains_[choice] if choice >= 0 else None
    predictions = _kept("predictions", (rows, choice), lambda: rows.predictions(domain, choice != _SOURCE_ONLY))
    for sentence in _kept("doubts", (rows, choice), lambda: rows.doubts(domain)) if choice != _SOURCE_ONLY else ():
        st.warning(plain(sentence))
    return predictions


def _kept(name: str, inputs: Hashable, work: Callable[[], T]) -> T:
    key = f"predict-kept-{name}"
    if key not in st.session_state or st.session_state[key][0] != inputs:
        with st.spinner("Working"):
            st.session_state[key] = inputs, work()
    found: T = st.session_state[key][1]
    return found
