"""The project's files, and the upload box. Uploads are stored at once, as Streamlit forgets them on a page switch."""

from dataclasses import replace

import streamlit as st

from causalda_core.errors import InputError
from causalda_core.io.containers import File, is_project_export
from causalda_core.settings import Reading
from causalda_core.ui.data.reading_form import options_for_new_files
from causalda_core.ui.data.undo_bar import remark
from causalda_core.ui.server.visitors import visitor
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace import housekeeping
from causalda_core.workspace.store import made_domains, project_files, quotas, tables
from causalda_core.workspace.store.project import Project

_ADD, _REPLACE_ONE, _REPLACE_ALL = "Add them as more domains", "Replace one file", "Replace the data"


def upload_box(project: Project | None) -> None:
    """Draw the upload box. Without a project, an upload starts one."""
    turn = st.session_state.setdefault("upload_turn", 0)
    way, replaced, usual = _REPLACE_ALL, "", Reading()
    if project is not None:
        names = tables.file_names(project.folder, project.manifest().table)
        _file_list(project, names)
        ways = [_ADD, _REPLACE_ONE, _REPLACE_ALL]
        way = st.radio(
            "What new files do", ways, 2 if made_domains.how_made(project) else 0, horizontal=True, key=f"way-{turn}"
        )
        if way == _REPLACE_ONE:
            replaced = st.selectbox("The file to replace", names, width=360)
            file_reading = tables.file_readings(project.folder, project.manifest().table)[names.index(replaced)]
            usual = file_reading or project.provenance().reading
        elif way == _ADD:
            usual = project.provenance().reading
    chosen = st.file_uploader(
        "One table with a domain column, or one file for each domain "
        "(CSV, a workbook, SPSS, Stata, SAS, R, Parquet, ARFF, .mat, .npz or svmlight; also zipped). "
        "For images: a zip of domain/label/file.png folders, or an .npz",
        accept_multiple_files=True,
        key=f"upload-{turn}",
    )
    options = options_for_new_files(usual) if project is None or not project.has_images else {}
    if chosen:
        st.session_state["upload_turn"] += 1  # a new key empties the box
        try:
            with st.spinner("Reading"):
                uploads = [File(upload.name, upload.getvalue()) for upload in chosen]
                _store_uploads(project, uploads, Reading.of(**options), way, replaced)
        except InputError as error:
            st.session_state["upload_error"] = str(error)
        st.rerun()


def upload_error() -> None:
    with st.container():
        if message := st.session_state.pop("upload_error", None):
            kept = " Your project is unchanged." if navigation.current_project() else ""
            st.error(plain(message + kept), icon=":material/error:")


def _file_list(project: Project, names: list[str]) -> None:
    with messages():
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(names) == 1:
                st.markdown(f"The data come from {plain(repr(names[0]))}.")
                return
            clicked = [
                name for name in names if st.button(f"Remove {plain(name)}", f"remove-{name}", icon=":material/close:")
            ]
        if clicked:
            remark(project_files.remove_file(project, clicked[0]))
            st.rerun()


def _store_uploads(project: Project | None, uploads: list[File], reading: Reading, way: str, replaced: str) -> None:
    quotas.require_disk(visitor(), sum(len(upload.content) for upload in uploads))
    if len(uploads) == 1 and is_project_export(uploads[0].content):
        imported = housekeeping.imported(uploads[0].name, uploads[0].content)
        remark([f"'{uploads[0].name}' is an exported project, so it was opened as a project of its own."])
        navigation.open_project(imported, "data")
    if project is None:
        navigation.open_project(Project.create(uploads, reading=reading), "data")
    if way == _REPLACE_ALL:
        project_files.replace_all(project, uploads, reading=reading)
    elif way == _ADD:
        remark(project_files.add_files(project, [replace(upload, reading=reading) for upload in uploads]))
    elif len(uploads) == 1:
        remark(project_files.replace_file(project, replaced, replace(uploads[0], reading=reading)))
    else:
        raise InputError(f"Choose one file to replace '{replaced}', not {len(uploads)}.")
