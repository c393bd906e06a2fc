"""The Predict page's parts. Uploads stay in the visitor's session, and nothing is stored."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from causalda_core.data.reading import File
from causalda_core.errors import quoted
from causalda_core.glossary import meaning
from causalda_core.models import loading
from causalda_core.settings import Reading
from causalda_core.ui.reading_form import options_for_new_files
from causalda_core.ui.text import plain
from causalda_core.workspace.exports import has_source_only
from causalda_core.workspace.predicting import NewRows, describe_model

T = TypeVar("T")
_NAMED, _NEW, _SOURCE_ONLY = -1, -2, -3
"""The choices that are no domain's number."""


def model_box() -> Any:
    upload = st.file_uploader("1. A model that causalda saved (model.cda)", key="predict-model")
    if upload is None:
        return None
    model = _kept("model", upload.file_id, lambda: loading.from_bytes(upload.name, upload.getvalue()))
    st.caption(plain(describe_model(model)))
    return model


def rows_box(model: Any) -> NewRows | None:
    uploads = st.file_uploader("2. The rows or images to predict for", accept_multiple_files=True, key="predict-rows")
    options = Reading.of(**options_for_new_files("predict"))
    if model is None or not uploads:
        return None
    given = [File(upload.name, upload.getvalue()) for upload in uploads]
    rows = _kept("rows", (model, options, *(u.file_id for u in uploads)), lambda: NewRows.read(model, given, options))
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
        st.info(plain(f"{unknown or 'The files do not say.'} Each domain has its own predictor, so choose above."))
        return None
    if choice == _NEW:
        st.caption("No check says whether adapting helps here. For those, use *Add a domain* on a run's Evaluate page.")
        return _kept("predictions", (rows, choice), rows.predictions_as_new)
    domain = model.domains_[choice] if choice >= 0 else None
    return _kept("predictions", (rows, choice), lambda: rows.predictions(domain, choice != _SOURCE_ONLY))


def _kept(name: str, inputs: Hashable, work: Callable[[], T]) -> T:
    key = f"predict-kept-{name}"
    if key not in st.session_state or st.session_state[key][0] != inputs:
        with st.spinner("Working"):
            st.session_state[key] = inputs, work()
    found: T = st.session_state[key][1]
    return found
