"""Train: is it learning?"""

from typing import Any

import streamlit as st

from causalda_core.settings import MODEL_TITLES, SEED, TrainingSettings, on_theta_dim
from causalda_core.ui import gates, job_panel, shell, trust_panel
from causalda_core.ui.remarks import caveats, go_on_button
from causalda_core.ui.text import bullets, plain
from causalda_core.workspace import jobs
from causalda_core.workspace.editor import load_editor
from causalda_core.workspace.runs import describe_runs, runs_of

shell.ensure()

ADVICE = [
    "Follows your graph, and adapts only the modules that change. Choose it when you trust the graph.",
    "Needs no graph, and lets every column change. Choose it when you are unsure.",
]
STEPS_HELP = "A table trains until its losses stop falling, usually 600 steps. For images, 600 is the usual length."
RECIPES = {"default": "GDAN", "paper": "GDAN, as in the paper"}
RECIPE_ADVICE = [
    "Learns how the domains are turned, moved and drawn differently. A few thousand small images take minutes.",
    "The published design, for comparison. It is slower, and its images are rougher.",
]

st.title("Train")
project = shell.require_project()
data = gates.require_data(project)
assert data.domain is not None
version, running, runs = load_editor(project).current, jobs.active_job(project), runs_of(project)
graph = version.graph if version and version.fingerprint == project.manifest().fingerprint else None

if project.has_images:
    model = "gdan"
    preset = st.radio("Model", RECIPES, 0, RECIPES.__getitem__, captions=RECIPE_ADVICE, label_visibility="collapsed")
else:
    default = list(MODEL_TITLES).index(runs[0].job.request.method if runs else "cgdan" if version else "gdan")
    model = st.radio(
        "Model", MODEL_TITLES, default, MODEL_TITLES.__getitem__, captions=ADVICE, label_visibility="collapsed"
    )
    preset = "default"
lacks_graph = model == "cgdan" and graph is None
with st.container(horizontal=True, vertical_alignment="center"):
    asked = st.button("Train", type="primary", icon=":material/play_arrow:", disabled=bool(running) or lacks_graph)
    with st.popover("Expert settings"):
        settings: dict[str, Any] = {
            "steps": st.number_input(
                "Steps", 30, 20_000, TrainingSettings.steps, 100, placeholder="Automatic", help=STEPS_HELP
            ),
            "theta_dim": st.number_input(
                "Coordinates of θ",
                1,
                10,
                TrainingSettings.theta_dim,
                placeholder="Automatic",
                help="For each changing module. The data can identify one fewer than there are domains.",
            ),
            "target_weight": st.number_input("Weight of the targets (λ)", 0.01, 100.0, TrainingSettings.target_weight),
            "random_state": st.number_input("Seed", 0, 10**6, SEED),
        }
        if not project.has_images and st.toggle("As in the paper", help="The published networks and loss, to compare."):
            preset = "paper"
if excess := on_theta_dim(settings["theta_dim"], data.domain.nunique()):
    st.warning(excess)
if lacks_graph:
    st.info("C-GDAN needs a graph, and yours is out of date." if version else "C-GDAN needs a graph first.")
    shell.link("graph", "Go to Graph")
if asked:
    settings |= {} if preset == "default" else {"preset": preset}
    jobs.launch(jobs.create(project, "train", model, settings, graph if model == "cgdan" else None))
    st.rerun()

if running and running.request.kind != "train":
    st.info(
        f"{'A check' if running.request.kind == 'check' else 'Discovery'} is running. Training can start when it ends."
    )
if not runs:
    st.stop()

latest = runs[0]
st.header(plain(latest.title), anchor=False)
if running == latest.job:
    job_panel.live(latest.job)
elif latest.finished:
    if not latest.result().stopped:
        st.markdown(":green[:material/check_circle:] Training finished.")
    caveats(latest)
    for trust in latest.trust().values():
        if trust.warns:
            trust_panel.verdict(trust)
    job_panel.learning(latest.job, latest.job.status())
    bullets(latest.result().notes)
else:
    job_panel.ending(latest.job)
    go_on_button(latest)

st.header("All runs", anchor=False)
st.dataframe(describe_runs(runs), hide_index=True, alt="The project's runs")
if any(run.finished for run in runs):
    shell.next_step("explore", "slide θ between the domains")
