"""The menus that rename, copy, export, share and delete projects and runs."""

from collections.abc import Callable

import streamlit as st

from causalda_core.ui.shared import class_link, navigation
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace import housekeeping
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.server import sharing
from causalda_core.workspace.store import quotas
from causalda_core.workspace.store.project import Project


def project_menu(project: Project) -> None:
    menu = st.popover("Manage", icon=":material/settings:", key=(menu_key := f"manage-{project.id}"), on_change="rerun")
    class_link.slide_if_asked(project)
    if not menu.open:
        return
    manifest = project.manifest()
    with menu, messages():
        if name := _new_name(manifest.name, project.id):
            project.update(name=name)
            st.rerun()
        with st.container(horizontal=True):
            if st.button("Copy", icon=":material/content_copy:"):
                quotas.require_disk(manifest.owner, quotas.size_of(project.folder))
                navigation.open_project(housekeeping.copied(project), "data")
            file = "".join(sign if sign.isalnum() else "_" for sign in manifest.name) + housekeeping.SUFFIX
            download_button("Export", lambda: housekeeping.exported(project), file)
        if _deleted(manifest.name, "Its data, graph and runs", project.id, lambda: housekeeping.delete(project)):
            navigation.open_project(None, "home")
        if sharing.is_reachable():
            class_link.controls(project, menu_key)
        if quotas.apply_to(manifest.owner):
            st.caption(f"You use {quotas.used_by(manifest.owner) / 1e6:,.0f} of {quotas.disk_bytes() / 1e6:,.0f} MB.")


def run_menu(runs: list[Run]) -> None:
    menu = st.expander("Rename, copy or delete a run", key=f"manage-runs-{len(runs)}", on_change="rerun", width=520)
    if not menu.open:
        return
    with menu, messages():
        run = st.selectbox("Run", runs, format_func=lambda run: run.title, width=360)
        if name := _new_name(run.name, run.job.id):
            run.view.update({"name": name})
            st.rerun()
        if st.button("Copy", icon=":material/content_copy:", key="copy-run"):
            quotas.require_disk(run.job.project.manifest().owner, quotas.size_of(run.job.folder))
            housekeeping.copy_run(run)
            st.rerun()
        if _deleted(run.title, "Its model and scores", run.job.id, lambda: housekeeping.delete_run(run)):
            st.rerun()


def import_box() -> None:
    turn = st.session_state.setdefault("import_turn", 0)
    if chosen := st.file_uploader(f"A project that was exported as a {housekeeping.SUFFIX} file", key=f"import-{turn}"):
        with messages():
            project = housekeeping.imported(chosen.name, chosen.getvalue())
            st.session_state["import_turn"] += 1
            navigation.open_project(project, "data")


def _new_name(now: str, id: str) -> str | None:
    """Ask for a name, and give it if it is new. The key holds the present one, so a stale tab cannot undo a rename."""
    typed = " ".join(st.text_input("Name", now, 80, key=f"name-{id}-{hash(now)}").split())
    return typed if typed and typed != " ".join(now.split()) else None


def _deleted(name: str, parts: str, id: str, delete: Callable[[], None]) -> bool:
    """Offer to delete something, and ask before doing so. Gives whether it was deleted."""
    if st.button("Delete…", icon=":material/delete:", key=f"delete-{id}"):
        st.session_state["deleting"] = id
    if st.session_state.get("deleting") != id:
        return False
    st.warning(f"Delete '{plain(name)}'? {parts} cannot be brought back.")
    with st.container(horizontal=True):
        sure = st.button("Yes, delete", type="primary", key=f"sure-{id}")
        st.button("Keep it", key=f"keep-{id}", on_click=st.session_state.pop, args=["deleting"])
    if sure:
        delete()
    return sure
