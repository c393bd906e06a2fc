"""The Predict page's parts. Uploads stay in the visitor's session, also on other pages, and nothing is stored."""

import secrets
from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from causalda_core.errors import InputError, quoted
from causalda_core.glossary import meaning
from causalda_core.io.containers import File
from causalda_core.models import loading
from causalda_core.models.protocols import DomainGenerator, Predictor
from causalda_core.settings import Reading
from causalda_core.ui.data.reading_form import reading_options
from causalda_core.ui.evaluate import fork_panel
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.prediction_table import coverage_toggle
from causalda_core.ui.shared.text import bullets, plain
from causalda_core.ui.train import prior_form
from causalda_core.workflows.predict import NewRows, describe_model
from causalda_core.workflows.prediction_tables import Predictions
from causalda_core.workflows.target_prior import PriorQuestion, Priors
from causalda_core.workspace.runs.chosen_run import choose_run, chosen_run, finished_runs
from causalda_core.workspace.store.project import Project

T = TypeVar("T")
_ADVICE = "Choose the domain above. For a site, device or period that the model has not met, choose 'A new domain'."
_LISTED_REASONS = 3
_NAMED, _NEW, _SOURCE_ONLY = -1, -2, -3
"""The choices of domain other than one of the model's, which go by their positions."""


def model_box(project: Project | None) -> Predictor | None:
    """Ask for the model: an uploaded one, or else a run of the open project."""
    model: Predictor
    uploads = _lasting_uploads("1. A model that causalda saved (model.cda)", "predict-model", several=False)
    if uploads:
        model = _kept("model", uploads, lambda: loading.from_bytes(uploads[0].name, uploads[0].content))
    elif project and (run := chosen_run(project)):
        runs = finished_runs(project)
        key = f"predict-run-{run.job.id}-{[other.title for other in runs]}"
        st.selectbox(
            "Or one of this project's",
            runs,
            runs.index(run),
            lambda run: run.title,
            key=key,
            on_change=lambda: choose_run(st.session_state[key]),
        )
        model = _kept("model", run, run.model)
    else:
        navigation.link("train" if project else "home", "No model yet? Train one")
        return None
    if not model.has_label_:
        st.info(
            "This model was fitted without a label, so it cannot predict. Choose another, or train one with a label."
        )
        return None
    st.caption(plain(describe_model(model)))
    return model


def rows_box(model: Predictor | None) -> NewRows | None:
    """Ask for the files, and read them once there is a model too."""
    uploads = _lasting_uploads("2. The rows or images to predict for", "predict-rows", several=True)
    with st.expander("How to read these files"):
        options = Reading.of(**reading_options(st.session_state.get("predict-reading", Reading()), [], "predict"))
    st.session_state["predict-reading"] = options
    if model is None or not uploads:
        return None

    def read() -> NewRows:
        rows = NewRows.read(model, uploads, options)
        rows.require_columns()
        return rows

    rows = _kept("rows", (model, options, uploads), read)
    st.caption(plain(" ".join(rows.table.notes)))
    return rows


def predictions_for(rows: NewRows) -> Predictions | None:
    """Ask which domain the rows are from, and predict. Gives None while that question is open."""
    model = rows.model
    if not isinstance(model, DomainGenerator):
        return _kept("predictions", rows, rows.predictions)
    try:
        unknown = rows.unknown_domains
        is_named = rows.named_domain is not None and not unknown
        why_not = f"The model has not met {quoted(unknown)}." if unknown else "The files do not say."
    except InputError as error:
        is_named, why_not = False, f"The domain cannot be made from the files. {error}"
    titles = {_NAMED: "As the files say"} if is_named else {}
    titles |= {number: str(name) for number, name in enumerate(model.domains_)}
    titles |= {_NEW: "A new domain: find its θ first"}
    titles |= {_SOURCE_ONLY: "Anywhere: do not adapt"} if model.has_source_only_ else {}
    chosen_for, choice = st.session_state.get("predict-domain", (None, None))
    if chosen_for is not rows:
        choice = _NAMED if is_named else None
    choice = st.selectbox(
        "3. Which domain are they from?",
        titles,
        None if choice is None else list(titles).index(choice),
        titles.__getitem__,
        key=f"predict-domain-{id(rows)}",
        help=meaning("domain", "θ", "source only"),
        width=420,
    )
    st.session_state["predict-domain"] = rows, choice
    if choice is None:
        st.info(plain(f"{why_not} {_ADVICE}"))
        return None
    if choice == _NEW:
        return _as_new(rows, model)
    domain = model.domains_[choice] if choice >= 0 else None
    if choice == _SOURCE_ONLY:
        return _kept("predictions", (rows, choice), lambda: rows.predictions(adapted=False))
    coverage = coverage_toggle(model, model.domains_ if domain is None else [domain], id(model))
    return _kept("predictions", (rows, choice, coverage), lambda: rows.predictions(domain, coverage=coverage))


def _as_new(rows: NewRows, model: DomainGenerator) -> Predictions | None:
    """Ask what is known of the label in the new domains, and adapt to them. Gives None while an answer is invalid."""
    priors: Priors | None = {}
    if rows.table.images is None:
        with st.container(border=True):
            # A new token for other rows or another model, so that no answer outlives what it was about.
            token = _kept("question", rows, secrets.token_hex)
            priors = prior_form.in_session(PriorQuestion.for_model(model, rows.new_domains), f"predict-prior-{token}")
    if priors is None:
        return None
    predictions = _kept("predictions", (rows, _NEW, priors), lambda: rows.predictions_as_new(priors))
    for name, fork in predictions.forks.items():
        fork_panel.readings(name, fork)
    st.caption("A verdict needs the labelled rows. *Add a domain*, on Evaluate, gives one.")
    return predictions


def remarks(predictions: Predictions) -> None:
    """Show what was odd about the rows. The table cuts a reason short or may not reach it, so the first are listed."""
    for remark in predictions.remarks:
        st.warning(plain(remark))
    if len(predictions.reasons):
        first = predictions.reasons.drop_duplicates().head(_LISTED_REASONS)
        bullets(f"Row {row + 1:,}: {reason}" for row, reason in zip(first.index, first, strict=True))


def _lasting_uploads(title: str, key: str, several: bool) -> tuple[File, ...]:
    """An upload box empties when its page is left, so its files are kept until they are replaced or removed."""
    kept = f"{key}-files"

    def keep() -> None:
        uploads = st.session_state[key] if several else filter(None, [st.session_state[key]])
        st.session_state[kept] = tuple(File(upload.name, upload.getvalue()) for upload in uploads or ())

    in_the_box = st.file_uploader(title, accept_multiple_files=several, key=key, on_change=keep)
    uploads: tuple[File, ...] = st.session_state.get(kept, ())
    if uploads and not in_the_box:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(f"Using {quoted(upload.name for upload in uploads)}."), width="content")
            st.button(
                "Remove", key=f"{key}-remove", icon=":material/close:", on_click=lambda: st.session_state.pop(kept)
            )
    return uploads


def _kept(name: str, inputs: object, work: Callable[[], T]) -> T:
    """The result of ``work``, which is kept in the session until the ``inputs`` change."""
    key = f"predict-kept-{name}"
    if key not in st.session_state or st.session_state[key][0] != inputs:
        with st.spinner("Working"):
            st.session_state[key] = inputs, work()
    result: T = st.session_state[key][1]
    return result
