"""The frame around every page: navigation, the open project, and the sidebar."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import NoReturn

import streamlit as st

from causalda_core.files import app_folder
from causalda_core.ui import job_panel
from causalda_core.ui.text import messages, plain
from causalda_core.ui.visitors import greet, visitor
from causalda_core.workspace import classroom
from causalda_core.workspace.jobs import active_job
from causalda_core.workspace.project import Project
from causalda_core.workspace.steps import steps_of

_PAGES = {
    "home": "home",
    "data": "table",
    "graph": "hub",
    "train": "model_training",
    "explore": "tune",
    "evaluate": "fact_check",
}
_STEP_MARKS = {
    "done": ":green[:material/check_circle:]",
    "outdated": ":orange[:material/history:]",
    "open": ":gray[:material/radio_button_unchecked:]",
}
_inside = ContextVar("inside the shell", default=False)


def run() -> None:
    # Each small torch or numpy call lets other visitors' pages in, and would then wait 5 ms for its turn.
    sys.setswitchinterval(0.0005)
    assets = app_folder() / "assets"
    st.set_page_config(page_title="causalda", page_icon=str(assets / "icon.svg"), layout="wide")
    st.logo(str(assets / "logo.svg"), icon_image=str(assets / "icon.svg"), size="large")
    st.html(assets / "app.css")
    page = st.navigation([_page(name) for name in _PAGES])
    token = _inside.set(True)
    try:
        with messages():
            greet()
            _follow_link()
        with st.sidebar, messages():
            _sidebar()
        with messages():
            page.run()
    finally:
        _inside.reset(token)


def ensure() -> None:
    """Each page calls this first. Streamlit skips ``app.py`` when a server's first visit is a deep link."""
    if not _inside.get():
        run()
        st.stop()


def current_project() -> Project | None:
    return st.session_state.get("project")


def require_project() -> Project:
    return current_project() or missing("There are no data yet. Upload a file, or open a demo on Home.", "data")


def open_project(project: Project | None, page: str) -> NoReturn:
    """Go to a page with this project open, or with none."""
    if project:
        classroom.claim(project, visitor())
    st.session_state["project"] = project
    st.switch_page(_page(page), query_params={"project": project.id} if project else {})


def link(page: str, label: str) -> None:
    project = current_project()
    query = {"project": project.id} if project else None
    st.page_link(_page(page), label=label, icon=":material/arrow_forward:", icon_position="right", query_params=query)


def next_step(page: str, label: str) -> None:
    with st.container(key="next_step"):
        link(page, f"Next: {label}")


def missing(what: str, page: str, meanwhile: Callable[[], None] | None = None) -> NoReturn:
    """End a page that was reached too early, and say where to go."""
    st.info(plain(what), icon=":material/info:")
    with st.container(key="go_back"):
        link(page, f"Go to {page.title()}")
    if meanwhile:
        meanwhile()
    st.stop()


def _page(name: str) -> "st.Page":
    path = app_folder() / "pages" / f"{name}.py"
    return st.Page(path, title=name.title(), icon=f":material/{_PAGES[name]}:", url_path=name, default=name == "home")


def _follow_link() -> None:
    """The address names the project, so a reload finds it. A page switch clears it, so it is written back."""
    if token := st.query_params.pop("copy", None):
        st.query_params["project"] = classroom.own_copy(token, visitor()).id
    project = current_project()
    if id := st.query_params.get("project") or (project and project.id):
        st.session_state["project"] = None
        st.session_state["project"] = Project.open(id, visitor())
        st.query_params["project"] = id


def _steps(project: Project) -> None:
    steps = steps_of(project).items()
    st.markdown("  \n".join(f"{_STEP_MARKS[at]} {step}{' (out of date)' * (at == 'outdated')}" for step, at in steps))
    if job := active_job(project):
        job_panel.brief(job)


def _sidebar() -> None:
    from causalda_core.ui import managing  # which opens projects through this module

    if project := current_project():
        st.caption("Project")
        st.markdown(f"**{plain(project.manifest().name)}**")
        with messages():  # a damaged project must still be open to export and deletion
            _steps(project)
        managing.project_menu(project)
