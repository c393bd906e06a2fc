"""The upload box. Files are stored the moment they arrive, since Streamlit forgets them on a page switch."""

import streamlit as st

from causalda_core.data.reading import File
from causalda_core.errors import InputError
from causalda_core.settings import Reading
from causalda_core.ui import navigation
from causalda_core.ui.reading_form import options_for_new_files
from causalda_core.ui.text import plain
from causalda_core.ui.visitors import visitor
from causalda_core.workspace import quotas
from causalda_core.workspace.project import Project


def upload_box(project: Project | None) -> None:
    adding = False
    if project is not None:
        by_file = project.manifest().roles.domain in (None, project.table().file_column) or project.has_images
        choices = ["Add them as more domains", "Replace the data"]
        adding = (
            st.radio("What new files do", choices, 0 if by_file and not project.how_made() else 1, horizontal=True)
            == choices[0]
        )
    turn = st.session_state.setdefault("upload_turn", 0)
    chosen = st.file_uploader(
        "One table with a domain column, or one file for each domain "
        "(CSV, a workbook, Parquet, ARFF, .mat, .npz or svmlight; also zipped). "
        "For images: a zip of domain/label/file.png folders, or an .npz",
        accept_multiple_files=True,
        key=f"upload-{turn}",
    )
    options = options_for_new_files("upload") if project is None or not project.has_images else {}
    if chosen:
        st.session_state["upload_turn"] += 1  # a new key empties the box
        uploads = [File(upload.name, upload.getvalue()) for upload in chosen]
        try:
            with st.spinner("Reading"):
                reading = None if Reading.of(**options) == Reading() else Reading.of(**options)
                quotas.require_disk(visitor(), sum(len(upload.content) for upload in uploads))
                if project is None:
                    navigation.open_project(Project.create(uploads, reading=reading), "data")
                project.set_uploads(uploads, adding, reading=reading)
        except InputError as error:
            st.session_state["upload_error"] = str(error)
        st.rerun()


def upload_error() -> None:
    if message := st.session_state.pop("upload_error", None):
        kept = " Your project is unchanged." if navigation.current_project() else ""
        st.error(plain(message + kept), icon=":material/error:")
