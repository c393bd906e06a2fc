"""Graph: what causes what, and what changed?"""

import streamlit as st

from causalda_core.ui import shell
from causalda_core.ui.graph import forms, import_export, questions, reviews
from causalda_core.ui.graph.discovery_form import discovery_form, screening
from causalda_core.ui.graph.editor import edit, graph_editor
from causalda_core.ui.graph.evidence import evidence
from causalda_core.ui.graph.model_update import model_update
from causalda_core.ui.shared import gates, job_panel, navigation
from causalda_core.ui.shared.script_box import script_box
from causalda_core.ui.shared.text import messages
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.jobs.discoveries import Discovery
from causalda_core.workspace.reports import scripts
from causalda_core.workspace.store.editor import load_editor

shell.ensure()

st.title("Graph")
project = navigation.require_project()
if project.has_images:
    st.info("Images get no causal graph, and need none.", icon=":material/info:")
    st.markdown(
        "A causal graph has an arrow where changing one variable would change another. Pixels do not cause each "
        "other: painting over one leaves its neighbours as they were. They look related because they share causes, "
        "which are *what* is shown, and *how* it was drawn or photographed.\n\n"
        "So GDAN treats the whole image as one effect, with three causes: its **class**, some **noise** that gives "
        "it a style, and **θ**, which holds what differs between the domains."
    )
    navigation.next_step("train", "train a model on the images")
    st.stop()
data = gates.require_data(project)
manifest, editor = project.manifest(), load_editor(project)
running, version, columns = jobs.active_job(project), editor.current, data.nodes
discovery = Discovery.behind(project, version) if version else None
found = discovery.graph.evidence if discovery else None

if data.label and (version is None or version.graph.label != data.label):
    questions.label_question(project, editor, data.label, None)
discovery_form(project, data, version is not None, discovery, busy=running is not None)
with st.container():
    if running and running.request.kind in jobs.SEARCHES:
        job_panel.live(running)
    elif searches := [job for job in jobs.jobs_of(project) if job.request.kind in jobs.SEARCHES]:
        job_panel.ending(searches[-1])
    with messages():
        screening(project, expanded=version is None)
    if version and version.fingerprint != manifest.fingerprint:
        st.warning(
            "Out of date: the data or their roles changed after this graph was made. Discover again, or keep it. "
            "If it was found with labels that are now held out, keeping it flatters the score.",
            icon=":material/history:",
        )
        if st.button("Keep this graph"):
            edit(project, lambda stored: stored.carry_over(data, manifest.fingerprint))

if version is None:
    st.markdown(
        "Discovery tests which columns stay linked when others are held fixed, and draws an arrow from each "
        "cause to its effect. A *module* is the mechanism that makes one column from its causes. With labels "
        "from two domains or more, CD-NOD also finds the modules that change between them. You can then correct "
        "the graph by hand."
    )
    st.markdown("If you know some of the graph already, draw that first. Discovery will then search around it.")
    import_export.blank_button(project, columns)
    with st.expander("Import a graph", icon=":material/upload:"):
        import_export.import_box(project, columns)
    navigation.link("train", "Or skip the graph: GDAN and CAE train without one")
    st.stop()

graph = version.graph
graph_editor(project, editor, found)
if version.fingerprint == manifest.fingerprint:
    model_update(project, graph, running)
evidence(project, data, graph, discovery)
questions.directions(project, editor, found)


def knowledge_tab() -> None:
    if data.label and graph.label == data.label:
        questions.label_question(project, editor, data.label, found)
    forms.knowledge(project, editor.knowledge, columns, found.chains if found else ())


TABS = {
    "Summary": lambda: reviews.summary(project, editor, columns),
    "Changes": lambda: reviews.changes(project, graph, discovery),
    "Check against the data": lambda: reviews.checks(project, graph, editor.knowledge, discovery),
    "Compare": lambda: reviews.comparisons(project, graph, discovery),
    "Edge table": lambda: forms.edge_table(project, graph, columns, found.support if found else None),
    "Text": lambda: forms.text(project, graph, columns),
    "Knowledge": knowledge_tab,
    "Import": lambda: import_export.import_tab(project, columns),
    "Export": lambda: import_export.export_box(editor, found),
}
if wanted := st.session_state.pop(import_export.NEXT_TAB, None):
    st.session_state["graph_tab"] = wanted
for tab, show in zip(st.tabs(list(TABS), key="graph_tab", on_change="rerun"), TABS.values(), strict=True):
    if tab.open:
        with tab, messages():
            show()
script_box("graph", lambda: scripts.of_graph(graph, discovery))
navigation.next_step("train", "train a model")
