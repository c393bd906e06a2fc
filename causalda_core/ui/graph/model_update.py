"""Under the canvas: updating the model to the edited graph, and what that did."""

import streamlit as st

from causalda_core.errors import counted
from causalda_core.evaluation.metrics import percent
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.ui.shared import job_panel
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.runs.updating import EditEffect, run_to_update, updated
from causalda_core.workspace.store.project import Project

_MOST_SCORES = 4


def model_update(project: Project, graph: CausalGraph, running: jobs.Job | None) -> None:
    """Shown once C-GDAN has been trained on the present data."""
    if (run := run_to_update(project)) is None:
        return
    with st.container(border=True, key="model_update"), messages():
        if running and "updates" in running.request.settings:
            job_panel.live(running)
        elif run.job.request.graph != graph:
            if (last := jobs.jobs_of(project)[-1]).request.settings.get("updates") == run.job.id:
                job_panel.ending(last)
            with st.container(horizontal=True, vertical_alignment="center"):
                if st.button("Update the model", type="primary", icon=":material/refresh:", disabled=bool(running)):
                    jobs.launch(updated(run))
                    st.rerun()
                st.markdown(
                    f"**{plain(run.title)}** has an earlier graph. Only the modules that differ are trained again."
                )
        else:
            st.markdown(f":green[:material/check_circle:] **{plain(run.title)}** follows this graph.")
            if effect := EditEffect.of(run):
                _effect(run, effect)


def _effect(run: Run, effect: EditEffect) -> None:
    result = run.result()
    with st.container(horizontal=True, gap="large"):
        if effect.separability:
            st.metric(
                "Real rows told from generated ones",
                " → ".join(f"{value:.2f}" for value in effect.separability),
                help="The AUC of a forest that tries to tell them apart. Lower is better, and 0.50 is a perfect fit. "
                "Chance alone moves it by about 0.02.",
                width="content",
            )
        if effect.rows:
            st.metric(
                "Predictions that changed",
                percent(effect.changed / effect.rows),
                help=f"{effect.changed:,} of {counted(effect.rows, 'row')}. A number counts if it moved by a tenth of "
                "the label's standard deviation. The predictors are fitted again, so a few change by chance.",
                width="content",
            )
        scored = [(target, score) for target, score in result.comparisons.items() if target in effect.scores]
        for target, score in scored[:_MOST_SCORES]:
            with st.container(width="content", gap=None):
                st.metric(plain(f"{target}: {score.metric}"), f"{effect.scores[target]} → {score.shown(score.model)}")
                st.caption(plain(f"Best source-only baseline: {score.shown(score.best_baseline)}"))
    st.caption(plain(f"Against run {effect.earlier}, which Undo brings back. {result.notes[0]}"))
    if scored:
        st.caption("Choosing edits by a held-out score flatters that score. Edit by what you know.")
