"""What a finished run has to own up to, on every page that shows it."""

import streamlit as st

from causalda_core.errors import quoted
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.text import plain
from causalda_core.workspace.jobs import job
from causalda_core.workspace.runs.run import Run


def go_on_button(run: Run) -> None:
    project = run.job.project
    if run.can_go_on and st.button("Go on training", icon=":material/resume:", disabled=bool(job.active_job(project))):
        job.launch(run.going_on())
        navigation.open_project(project, "train")


def caveats(run: Run) -> None:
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
        go_on_button(run)
    if result.unmarked_changes and not run.outdated_by() and not run.parent:
        names = plain(quoted(result.unmarked_changes))
        st.warning(f"Not adapted: {names}. Your graph says constant, but the target differs there too.")
        if st.button("Mark as changing, and train again", type="primary", disabled=bool(job.active_job(project))):
            job.launch(run.again_with_changes_marked())
            navigation.open_project(project, "train")
