"""Graph: what causes what, and what changed?"""

import streamlit as st

from causalda_core.graph.differences import differences, edge_texts
from causalda_core.settings import DiscoverySettings
from causalda_core.ui import gates, job_panel, shell
from causalda_core.ui.graph_editor import graph_editor
from causalda_core.ui.text import bullets, plain
from causalda_core.workspace import jobs
from causalda_core.workspace.editor import editing, load_editor

shell.ensure()

METHODS = {"cdnod": "CD-NOD: the graph, and what changes", "pc": "PC: the graph alone"}

st.title("Graph")
project = shell.require_project()
if project.has_images:
    st.info("Images get no causal graph, and need none.", icon=":material/info:")
    st.markdown(
        "A causal graph has an arrow where changing one variable would change another. Pixels do not cause each "
        "other: painting over one leaves its neighbours as they were. They look related because they share causes, "
        "which are *what* is shown, and *how* it was drawn or photographed.\n\n"
        "So GDAN treats the whole image as one effect, with three causes: its **class**, some **noise** that gives "
        "it a style, and **θ**, which holds what differs between the domains."
    )
    shell.next_step("train", "train a model on the images")
    st.stop()
data = gates.require_data(project)
manifest, editor = project.manifest(), load_editor(project)
running = jobs.active_job(project)

with st.container(horizontal=True, vertical_alignment="center"):
    asked = st.button(
        "Discover again" if editor.current else "Discover the graph",
        type="secondary" if editor.current else "primary",
        icon=":material/search:",
        disabled=running is not None,
    )
    method = st.selectbox("Method", METHODS, format_func=METHODS.__getitem__, label_visibility="collapsed", width=330)
    with st.popover("Expert settings"):
        alpha = st.select_slider(
            "Significance level (α)",
            [0.0001, 0.001, 0.005, 0.01, 0.05, 0.1],
            DiscoverySettings.alpha,
            help="A smaller level keeps fewer edges.",
        )
        depth = st.slider(
            "Most columns held fixed in a test", 0, 5, DiscoverySettings.max_depth, help="More is slower."
        )
if asked:
    jobs.launch(jobs.create(project, "discover", method, {"alpha": alpha, "max_depth": depth}))
    st.rerun()

with st.container():
    if running and running.request.kind == "discover":
        job_panel.live(running)
    elif discoveries := jobs.jobs_of(project, "discover"):
        job_panel.ending(discoveries[-1])
    if editor.current and editor.current.fingerprint != manifest.fingerprint:
        st.warning(
            "Out of date: the data or their roles changed after this graph was made. Discover again, or keep it. "
            "If it was found with labels that are now held out, keeping it flatters the score.",
            icon=":material/history:",
        )
        if st.button("Keep this graph"):
            with editing(project) as stored:
                stored.carry_over(data, manifest.fingerprint)
            st.rerun()

if editor.current is None:
    st.markdown(
        "Discovery tests which columns stay linked when others are held fixed, and draws an arrow from each "
        "cause to its effect. A *module* is the mechanism that makes one column from its causes. With labels "
        "from two domains or more, CD-NOD also finds the modules that change between them. You can then correct "
        "the graph by hand."
    )
    shell.link("train", "Or skip the graph: GDAN trains without one")
    st.stop()

graph = editor.current.graph
graph_editor(project, editor)

modules = ", ".join(" + ".join(module) for module in graph.changing_modules())
changing = "unknown, so each module gets a θ" if graph.changing is None else modules or "none"
st.markdown(f"**Changing between domains:** {plain(changing)}")
st.markdown(
    f"**The label's blanket:** {plain(', '.join(graph.markov_blanket()) or 'empty')}",
    help="The label's causes, its effects, and their other causes. C-GDAN predicts from these columns alone.",
)
if graph.notes:
    with st.expander(f"What discovery noticed ({len(graph.notes)})", expanded=True):
        bullets(graph.notes)
if manifest.true_graph:
    with st.expander("Compare with the true graph"):
        bullets(differences(graph, manifest.true_graph) or ["This is the true graph."])
with st.expander("All edges, as text"):
    st.text("\n".join(edge_texts(graph).values()) or "No edges.")
    st.download_button("Download the graph", graph.to_json(), "graph.json", "application/json", on_click="ignore")
shell.next_step("train", "train a model")
