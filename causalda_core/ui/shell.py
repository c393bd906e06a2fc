"""The frame around every page: the menu, the link's project, and the sidebar."""

import sys
from contextvars import ContextVar

import streamlit as st

from causalda_core.files import app_folder
from causalda_core.ui.server.visitors import greet, viewer, visitor
from causalda_core.ui.shared import job_panel, managing
from causalda_core.ui.shared.navigation import PAGES, current_project, open_project, page_of
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace import preloading
from causalda_core.workspace.jobs.job import active_job
from causalda_core.workspace.milestones import milestones_of
from causalda_core.workspace.server import access, classroom
from causalda_core.workspace.store import quotas
from causalda_core.workspace.store.project import Project

_MILESTONE_MARKS = {
    "done": ":green[:material/check_circle:]",
    "outdated": ":orange[:material/history:]",
    "open": ":gray[:material/radio_button_unchecked:]",
}
_inside = ContextVar("inside the shell", default=False)


def run() -> None:
    # Each small torch or numpy call releases the GIL, and would by default wait 5 ms to get it back from other pages.
    sys.setswitchinterval(0.0005)
    assets = app_folder() / "assets"
    st.set_page_config(
        page_title="causalda", page_icon=str(assets / "icon.svg"), layout="wide", initial_sidebar_state=220
    )
    st.logo(str(assets / "logo.svg"), icon_image=str(assets / "icon.svg"), size="large")
    st.html(assets / "app.css")
    page = st.navigation([page_of(name) for name in PAGES])
    token = _inside.set(True)
    try:
        if page.url_path:  # Home needs none of it
            preloading.wait_for(preloading.MODELS)
        with messages():
            greet()
        with messages():
            _follow_link(page.url_path)
        with st.sidebar, messages():
            _sidebar()
        with messages():
            page.run()
    finally:
        preloading.start(preloading.MODELS)
        _inside.reset(token)


def ensure() -> None:
    """Each page calls this first. Streamlit skips ``app.py`` when a server's first visit is a deep link."""
    if not _inside.get():
        run()
        st.stop()


def _follow_link(page: str) -> None:
    """Open the project that the address names, and write its id back there, since a page switch clears it.

    A lesson's address is meant to be shared, and so names no project. A class link leads on from Home to its copy.
    """
    if for_anyone := page == "learn":
        st.query_params.pop("project", None)
    if token := st.query_params.pop("copy", None):
        copy = classroom.own_copy(token, visitor())
        if not page:
            open_project(copy, "data")
        st.query_params["project"] = copy.id
    project = current_project()
    if id := st.query_params.get("project") or (project and project.id):
        st.session_state["project"] = None
        st.session_state["project"] = project = access.open_project(id, viewer())
        if visitor() is None:
            quotas.lift(project.manifest().owner)
        if not for_anyone:
            st.query_params["project"] = id


def _milestones(project: Project) -> None:
    lines = [
        f"{_MILESTONE_MARKS[state]} {title}" + (" (out of date)" if state == "outdated" else "")
        for title, state in milestones_of(project).items()
    ]
    st.markdown("  \n".join(lines))
    if job := active_job(project):
        job_panel.brief(job)


def _sidebar() -> None:
    if project := current_project():
        st.caption("Project")
        st.markdown(f"**{plain(project.manifest().name)}**")
        with messages():  # a damaged project must still be open to export and deletion
            _milestones(project)
        managing.project_menu(project)
