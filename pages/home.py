"""Home: what is this?"""

import time

import streamlit as st

from causalda_core.datasets.demos import DEMOS
from causalda_core.files import app_folder
from causalda_core.ui import shell
from causalda_core.ui.server.visitors import viewer, who_sees_what
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.sweep_view import drawing_view, sweep_view
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace.server.access import recent_projects
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.pretrained import CREDIT, READY, READY_TABLE

shell.ensure()

st.title("Predict where you have no labels")
st.markdown(
    "A model trained at one hospital, device or season often fails at the next. **causalda** learns a dial, θ, "
    "that turns one such *domain* into another, and uses it to predict in a domain that has no labels."
)
row = st.container(horizontal=True, vertical_alignment="center")
titles = {key: demo.title for key, demo in READY.items()}
chosen = row.segmented_control(
    "Live demo", titles, default="rotation", required=True, format_func=titles.__getitem__, label_visibility="collapsed"
)
ready = READY[chosen]
row.caption(ready.story)
if row.button("Open as a project", type="primary"):
    navigation.open_project(ready.open(), "explore")
sweep_view(f"home-{chosen}", ready.sweep(), {"at": 0.0, "play": True})
drawing_view("home-drawing", ready.readers())
st.caption(f"Try a 4 or a 7, and slide θ to the right. {CREDIT}")
navigation.link("learn", "New to this? Eight short lessons show why it works")

st.header("For tables, it also finds what changed", anchor=False)
st.markdown("It works out what causes what in your data, and which of those mechanisms differ between the domains.")
st.image(
    str(app_folder() / "assets" / "idea.svg"),
    width=900,
    alt="A causal graph with one changing node, and that node's distribution sliding from a source to a target",
)

*demo_columns, own = st.columns(len(DEMOS) + 1)
for column, (key, demo) in zip(demo_columns, DEMOS.items(), strict=True):
    with column.container(border=True, height="stretch"):
        st.subheader(demo.title, anchor=False)
        buttons, is_ready = st.container(horizontal=True), key == READY_TABLE.key
        if is_ready and buttons.button("Explore it, trained", type="primary"):
            navigation.open_project(READY_TABLE.open(), "explore")
        if buttons.button("Open this demo", key=f"demo-{key}"):
            navigation.open_project(Project.from_demo(key), "data")
        st.markdown(demo.story)
        st.caption(demo.credit)
with own.container(border=True, height="stretch"):
    st.subheader("Your own data", anchor=False)
    if st.button("Start a project"):
        navigation.open_project(None, "data")
    st.markdown("Bring a table or images from several domains, or make domains of digits.")
    st.caption("CSV, a workbook, SPSS, Stata, SAS, R, or a zip of images. It stays on the computer that runs this app.")

if recent := recent_projects(viewer()):
    st.subheader("Recent projects", anchor=False)
    older = len(recent) > 8 and st.toggle(f"Show all {len(recent)}")
    for project in recent if older else recent[:8]:
        manifest = project.manifest()
        label = f"**{plain(manifest.name)}** · {time.strftime('%d %b %Y, %H:%M', time.localtime(manifest.created))}"
        if st.button(label, key=f"open-{project.id}", type="tertiary", icon=":material/folder_open:"):
            navigation.open_project(project, "data")
with messages():
    who_sees_what()
