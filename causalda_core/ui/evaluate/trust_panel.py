"""Can I trust it? A target's verdict, the checks behind it, and the button that starts the deeper checks."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from causalda_core.evaluation.metrics import percent
from causalda_core.evaluation.trust.verdicts import Trust
from causalda_core.glossary import meaning
from causalda_core.plots import questions
from causalda_core.ui.shared import job_panel, navigation
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.remembered import remembered
from causalda_core.ui.shared.text import plain
from causalda_core.workflows import verdicts
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.runs.run import Run

_LOOKS = {
    "sound": (st.success, ":material/verified:"),
    "cannot tell": (st.info, ":material/help:"),
    "against": (st.info, ":material/do_not_touch:"),
    "doubtful": (st.warning, ":material/warning:"),
}
_TALLEST_ROWS = 6
_MARKS = {
    "passed": ":green[:material/check_circle:]",
    "failed": ":orange[:material/warning:]",
    "noted": ":blue[:material/info:]",
    "not run": ":gray[:material/radio_button_unchecked:]",
}


def verdict(trust: Trust, beside_fork: bool = False) -> None:
    box, icon = _LOOKS["doubtful" if verdicts.adapts_against_advice(trust) else trust.verdict]
    title, summary = verdicts.title(trust).lower(), verdicts.summary(trust, beside_fork)
    box(f"**For {plain(trust.domain)}: {title}.** {plain(summary)}", icon=icon)


def in_brief(trust: Mapping[str, Trust]) -> None:
    """One target's verdict or a table of several, with a link to where they are explained."""
    if len(trust) > 1:
        _overview(trust)
    elif trust:
        verdict(next(iter(trust.values())))
    if any(found.verdict == "cannot tell" for found in trust.values()):
        navigation.link("evaluate", "See the two readings side by side, and settle it")
    elif len(trust) > 1:
        navigation.link("evaluate", "See the reasons")


def chosen_target(run: Run) -> str | None:
    """The target whose verdict to show. Several are listed, and the choice opens on the first that is not sound."""
    trust, targets = run.trust(), run.model().targets_
    if len(targets) < 2:
        return next(iter(targets), None)
    if trust:
        _overview(trust)
    first = next((name for name, found in trust.items() if found.warns), targets[0])
    default = run.settings["domain"] if run.settings.get("domain") in targets else first
    return st.selectbox("Look closer at", targets, width=260, **remembered(run, "verdict on", default, targets))


def _overview(trust: Mapping[str, Trust]) -> None:
    st.dataframe(
        verdicts.overview(trust),
        hide_index=True,
        height="content" if len(trust) <= _TALLEST_ROWS else 36 * (_TALLEST_ROWS + 1),
        column_config={"Verdict": st.column_config.TextColumn(help=meaning("verdict"))},
        alt="Each target's verdict",
    )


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
        f"{changed}No check reads held-out labels, so none can see a change that leaves the columns looking as "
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
