"""A running job, as pages show it. These parts only read what the worker writes."""

import json

import plotly.graph_objects as go
import streamlit as st

from causalda_core.glossary import meaning
from causalda_core.models.catalogue import MODEL_KINDS
from causalda_core.plots import results
from causalda_core.settings import TYPICAL_STEPS, CAESettings
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.image_sheets import captioned
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace.jobs import previews
from causalda_core.workspace.jobs.job import Job, Status
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store.caching import cached

_EVERY_SECONDS = 1.0
_WITHOUT_LOSSES = {"continues", "updates"}
"""A round of labels has no losses, and an update too few to chart."""


@st.fragment(run_every=_EVERY_SECONDS)
def brief(job: Job) -> None:
    """The sidebar's bar. It is on every page, so it is also what refreshes the page when the job ends."""
    with messages():
        status = job.status()
        if not status.active:
            st.rerun()
        st.progress(status.fraction, doing(job))


def doing(job: Job) -> str:
    return {"train": "Training", "check": "Checking", "compare": "Comparing"}.get(job.request.kind, "Discovering")


def live(job: Job) -> None:
    """The progress bar with its Stop button, and a training job's losses."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _bar(job)
        st.button("Stop", icon=":material/stop_circle:", disabled=job.stop_asked, on_click=job.stop)
    if job.request.kind == "train" and _WITHOUT_LOSSES.isdisjoint(job.request.settings):
        _live_learning(job)


@st.fragment(run_every=_EVERY_SECONDS)
def _bar(job: Job) -> None:
    with messages():
        status = job.status()
        st.progress(status.fraction, _stopping(job) if job.stop_asked else _headline(status))


@st.fragment(run_every=2 * _EVERY_SECONDS)  # charts are dear, and the worker needs the processor
def _live_learning(job: Job) -> None:
    with messages():
        learning(job, job.status())


@cached(2)
def _losses(history: str, planned: int, paper: bool) -> go.Figure:
    """The history comes as JSON, so that a class with copies of one run shares its figure."""
    return results.losses(json.loads(history), planned, paper)


def learning(job: Job, status: Status) -> None:
    """A training job's losses and, for images, its samples."""
    settings, terms = job.request.settings, ("generator", "MMD")
    if _WITHOUT_LOSSES.intersection(settings):
        return
    if not MODEL_KINDS[job.request.method].adapts:
        terms = ("code", "blanket")
        figure = results.rounds(status.history, CAESettings.rounds)
        caption = (
            "Each round trains the network, and then finds a graph over its codes and the label. The first four "
            "panels are the terms of the loss, before their weights. In the first round there is no graph to fit yet."
        )
    elif job.data().images is None:
        if "adapts" in settings:
            return
        paper = settings.get("preset") == "paper"
        figure = _losses(json.dumps(status.history), settings.get("steps") or TYPICAL_STEPS, paper)
        caption = (
            "Lower is better. Each distance compares generated rows with real ones, and is near 0 when they look alike."
        )
        if not paper:
            caption += " The target joins after about a third of the steps."
    else:
        with st.container(key="samples"):
            if pictures := previews.read(job):
                captioned(pictures, "Generated images of the domain")
            elif status.active:
                st.caption("Generated images of each domain will appear here in a few seconds.")
        if not status.history:
            return
        figure = results.image_losses(status.history)
        caption = (
            "Lower is better. Training takes turns between drawing images and reading them, so each line has gaps."
        )
    chart(figure, "losses", "The losses by training step")
    st.caption(caption, help=meaning(*terms))


def ending(job: Job) -> None:
    """Say why a job left no result, if it failed, was interrupted or was stopped."""
    status = job.status()
    if status.state == "failed":
        st.error(plain(status.error), icon=":material/error:")
    elif status.state == "interrupted":
        st.warning("This job was interrupted before it finished. Nothing else was lost: go on, or start it again.")
    elif status.state == "stopped":
        st.info(
            plain(status.error or "Stopped before there was a result. Nothing was changed."),
            icon=":material/stop_circle:",
        )


def _stopping(job: Job) -> str:
    if job.request.kind == "train" and Run(job).finished:
        return "Stopped. The model is stored and can be used. Scoring it now…"
    return "Stopping…"


def _headline(status: Status) -> str:
    parts = [status.stage]
    if "tests" in status.figures:
        parts.append(f"{status.figures['tests']:,.0f} tests, {status.figures['edges']:,.0f} edges left")
    if (left := status.seconds_left) is not None:
        parts.append(f"about {max(1, round(left))} s left" if left < 90 else f"about {left / 60:.0f} min left")
    return " · ".join(parts)
