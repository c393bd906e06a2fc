"""The pages, the open project, and the ways from one page to another."""

from collections.abc import Callable
from typing import NoReturn

import streamlit as st

from causalda_core.files import app_folder
from causalda_core.ui.server.visitors import visitor
from causalda_core.ui.shared.text import plain
from causalda_core.workspace.server import classroom
from causalda_core.workspace.store.project import Project

PAGES = {
    "home": "home",
    "data": "table",
    "graph": "hub",
    "train": "model_training",
    "explore": "tune",
    "evaluate": "fact_check",
    "predict": "online_prediction",
    "learn": "school",
}
"""Each page with its icon."""


def current_project() -> Project | None:
    return st.session_state.get("project")


def require_project() -> Project:
    return current_project() or missing("There are no data yet. Upload a file, or open a demo on Home.", "data")


def open_project(project: Project | None, page: str) -> NoReturn:
    """Go to a page with this project open, or with none."""
    if project:
        classroom.claim(project, visitor())
    st.session_state["project"] = project
    st.switch_page(page_of(page), query_params={"project": project.id} if project else {})


def link(page: str, label: str) -> None:
    project = current_project()
    query = {"project": project.id} if project else None
    st.page_link(page_of(page), label=label, icon=":material/arrow_forward:", icon_position="right", query_params=query)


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


def page_of(name: str) -> "st.Page":
    path = app_folder() / "pages" / f"{name}.py"
    return st.Page(path, title=name.title(), icon=f":material/{PAGES[name]}:", url_path=name, default=name == "home")
