"""The warnings about a run that every page shows with it, and the buttons that act on them."""

from collections.abc import Sequence

import streamlit as st

from causalda_core.errors import quoted
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.text import bullets, plain
from causalda_core.workspace.jobs import job
from causalda_core.workspace.runs.retraining import can_resume, resume, with_changes_marked
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.runs.state import outdated_by


def resume_button(run: Run) -> None:
    project = run.job.project
    if can_resume(run) and st.button(
        "Go on training", icon=":material/resume:", disabled=bool(job.active_job(project))
    ):
        job.launch(resume(run))
        navigation.open_project(project, "train")


def caveats(run: Run) -> None:
    """Say if a finished run was stopped, is not scored, or left a changing module unadapted."""
    result, project = run.result(), run.job.project
    if result.stopped:
        why = plain(run.job.status().error or "Stopped early.")
        st.warning(f"{why} The model can be used, but it is only as good as it had become.")
    if not result.scored:
        st.info(
            "The model is stored and can be used. Its scores will follow."
            if run.job.status().active
            else "The model is stored and can be used, but its job ended before it was scored."
        )
    if result.stopped or not result.scored:
        resume_button(run)
    if result.unmarked_changes and not outdated_by(run) and not run.parent:
        names = plain(quoted(result.unmarked_changes))
        st.warning(f"Not adapted: {names}. Your graph says constant, but the target differs there too.")
        if st.button("Mark as changing, and train again", type="primary", disabled=bool(job.active_job(project))):
            job.launch(with_changes_marked(run))
            navigation.open_project(project, "train")


def training_notes(notes: Sequence[str]) -> None:
    if notes:
        with st.expander(f"What training noticed ({len(notes)})"):
            bullets(notes)
