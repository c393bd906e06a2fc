"""Can I trust it? A target's verdict, the checks behind it, and the button that starts the deeper checks."""

import pandas as pd
import streamlit as st

from causalda_core.evaluation.metrics import percent
from causalda_core.evaluation.trust.verdicts import Trust
from causalda_core.plots import questions
from causalda_core.ui.shared import job_panel
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.text import plain
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.runs.run import Run

_BOXES = {
    "sound": (st.success, ":material/verified:"),
    "doubtful": (st.warning, ":material/warning:"),
    "against": (st.error, ":material/block:"),
}
_MARKS = {
    "passed": ":green[:material/check_circle:]",
    "failed": ":orange[:material/warning:]",
    "noted": ":blue[:material/info:]",
    "not run": ":gray[:material/radio_button_unchecked:]",
}


def verdict(trust: Trust) -> None:
    box, icon = _BOXES[trust.verdict]
    box(f"**For {plain(trust.domain)}:** {plain(trust.summary)}", icon=icon)


def evidence(trust: Trust) -> None:
    findings, beside = st.columns([3, 2], gap="large")
    for check in trust.checks:
        findings.markdown(f"{_MARKS[check.state]} **{check.question}**  \n{plain(check.finding)}")
    chart(questions.column_distances(trust), "gaps", "Each column's fit", beside)
    if trust.left_out:
        scores = {
            name: {"Metric": score.metric} | {method: score.shown(method) for method in score.scores}
            for name, score in trust.left_out.items()
        }
        beside.caption("The scores when a source plays the target")
        beside.dataframe(pd.DataFrame(scores).T, alt="The scores of each source as the target")
    changed = ""
    if trust.changed is not None:
        changed = f"Adapting clearly changes the prediction for {percent(trust.changed)} of the rows. "
    st.caption(
        f"{changed}No check reads the target's labels, so none can see a change that leaves the columns looking as "
        "they did, such as two classes swapping places."
    )


def deeper(run: Run) -> None:
    """Offer the checks that train again, or show their progress."""
    running, job = jobs.active_job(run.job.project), next(reversed(run.checking_jobs()), None)
    if job and job == running:
        job_panel.live(job)
    elif not any(trust.agreement is not None for trust in run.trust().values()):
        if job:
            job_panel.ending(job)
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Run the deeper checks", icon=":material/troubleshoot:", disabled=bool(running)):
                jobs.launch(jobs.create_from(run.job, "check", {"of": run.job.id}))
                st.rerun()
            st.caption("They train the model again, two to six times.")
