"""What a page needs from earlier pages. Each function gives that, or ends the page with a link to where it is made."""

from collections.abc import Callable

import streamlit as st

from causalda_core.data.roles import Split
from causalda_core.errors import InputError
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.caveats import caveats
from causalda_core.workspace.jobs.job import active_job
from causalda_core.workspace.runs.chosen_run import choose_run, chosen_run, finished_runs
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.runs.state import outdated_by
from causalda_core.workspace.store.project import Project


def require_data(project: Project) -> Split:
    try:
        return project.data()
    except InputError as error:
        navigation.missing(f"The data are not ready. {error}", "data")


def require_run(project: Project, title: str, meanwhile: Callable[[], None] | None = None) -> Run:
    """Write the page's title, with the choice of a finished run beside it. ``meanwhile`` is shown if there is none."""
    runs, chosen = {run.job.id: run for run in finished_runs(project)}, chosen_run(project)
    heading, choice = st.columns([2, 1], vertical_alignment="center")
    heading.title(title)
    if chosen is None:
        waiting = "A job is still running. " if active_job(project) else ""
        navigation.missing(f"{waiting}This page needs a trained model.", "train", meanwhile)
    # The box keeps its run whatever another tab chooses. A new or renamed run changes its key, which resets it.
    titles = {run.title: run for run in runs.values()}
    key = f"run-{title}-{hash((*runs, *titles))}"
    shown = choice.selectbox(
        "Run",
        list(titles),
        list(runs).index(chosen.job.id),
        key=key,
        on_change=lambda: choose_run(titles[st.session_state[key]]),
        label_visibility="collapsed",
    )
    run = titles[shown]
    if changed := outdated_by(run):
        st.warning(
            f"Out of date: the {changed} changed after this run, which still shows the earlier version. "
            "Train again to use the change.",
            icon=":material/history:",
        )
    caveats(run)
    return run
