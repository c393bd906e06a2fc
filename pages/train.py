"""Train: is it learning?"""

import streamlit as st

from causalda_core.settings import WIDE, on_theta_dim
from causalda_core.ui import shell
from causalda_core.ui.evaluate import trust_panel
from causalda_core.ui.shared import gates, job_panel, managing, navigation
from causalda_core.ui.shared.caveats import caveats, resume_button, training_notes
from causalda_core.ui.shared.script_box import script_box
from causalda_core.ui.shared.text import plain
from causalda_core.ui.train import prior_form, training_form
from causalda_core.workflows.verdicts import other_notes
from causalda_core.workspace.jobs import durations, job
from causalda_core.workspace.jobs.discoveries import graph_to_train
from causalda_core.workspace.reports import scripts
from causalda_core.workspace.runs.retraining import can_resume
from causalda_core.workspace.runs.run import runs_of
from causalda_core.workspace.runs.state import describe_runs
from causalda_core.workspace.store.editor import load_editor

shell.ensure()

st.title("Train")
project = navigation.require_project()
data = gates.require_data(project)
version, running, runs = load_editor(project).current, job.active_job(project), runs_of(project)
has_graph = version is not None and version.fingerprint == project.manifest().fingerprint

kind, preset = training_form.model_choice(data, runs[0] if runs else None, version is not None)
lacks_domains = kind.adapts and not data.can_adapt
lacks_graph = kind.uses_graph and not has_graph
priors = prior_form.of_project(project) if kind.adapts and data.can_adapt and data.images is None and data.label else {}
with st.container(horizontal=True, vertical_alignment="center"):
    blocked = bool(running) or lacks_graph or lacks_domains or priors is None
    asked = st.button("Train", type="primary", icon=":material/play_arrow:", disabled=blocked)
    settings = training_form.expert_settings(kind, preset, project.has_images)
    st.caption(durations.in_words(durations.of_training(data, kind.name, settings["steps"])))
if lacks_domains:
    st.info("This model needs at least two domains. Choose the domain column, or add a file for each domain.")
    navigation.link("data", "Go to Data")
elif lacks_graph:
    st.info("C-GDAN needs a graph, and yours is out of date." if version else "C-GDAN needs a graph first.")
    navigation.link("graph", "Go to Graph")
elif kind.adapts and data.domain is not None:
    if excess := on_theta_dim(settings["theta_dim"], data.domain.nunique() - len(data.targets)):
        st.warning(excess)
    if data.X.shape[1] > WIDE:
        st.info(f"With {data.X.shape[1]:,} columns, CAE is much quicker than this model.")
if asked and priors is not None:
    graph = graph_to_train(project) if kind.uses_graph else None
    job.launch(job.create(project, "train", kind.name, settings, graph, priors))
    st.rerun()

if running and running.request.kind != "train":
    st.info(f"{job_panel.doing(running)} now. Training can start when that ends.")
if not runs:
    st.stop()

latest = runs[0]
st.header(plain(latest.title), anchor=False)
if running == latest.job:
    job_panel.live(latest.job)
elif latest.finished:
    if not latest.result().stopped:
        st.markdown(":green[:material/check_circle:] Training finished.")
    if latest.job.status().state == "failed":  # while it was scored or checked
        job_panel.ending(latest.job)
    caveats(latest)
    trust_panel.in_brief(trust := latest.trust())
    job_panel.learning(latest.job, latest.job.status())
    training_notes(other_notes(latest.result().notes, [found.fork for found in trust.values()]))
    script_box("train", lambda: scripts.of_model(latest))
else:
    job_panel.ending(latest.job)
    resume_button(latest)
    if can_resume(latest):
        job_panel.learning(latest.job, latest.job.status())

st.header("All runs", anchor=False)
st.dataframe(describe_runs(runs), hide_index=True, alt="The project's runs")
managing.run_menu(runs)
if finished := [run for run in runs if run.finished]:
    step = "slide θ between the domains" if finished[0].kind.adapts else "look inside the codes"
    navigation.next_step("explore", step)
