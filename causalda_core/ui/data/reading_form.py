"""How the files were read, and the form that overrules it."""

from typing import Any

import streamlit as st

from causalda_core.io.tables.formats.workbooks import sheet_names
from causalda_core.settings import DELIMITERS, EVERY_SHEET, Reading
from causalda_core.ui.data.undo_bar import remark
from causalda_core.ui.shared.text import bullets
from causalda_core.workspace.store import project_files
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.data_overview import overview

_ENCODINGS = ["utf-8", "utf-16", "windows-1252", "windows-1250", "windows-1251", "mac-roman", "shift-jis", "gb18030"]


def reading_options(now: Reading, sheets: list[str], key: str) -> dict[str, Any]:
    """Draw the fields, starting from ``now``, and return their values as arguments of `Reading.of`."""

    def choice(column: Any, title: str, name: str, options: list[Any], **more: Any) -> Any:
        options = list(dict.fromkeys([*options, *filter(None, [getattr(now, name)])]))
        index = None if getattr(now, name) is None else options.index(getattr(now, name))
        return column.selectbox(title, options, index, placeholder="Work it out", key=f"{key}-{name}", **more)

    first, second, third = st.columns(3)
    every = {EVERY_SHEET: "Each sheet is a domain"}
    gaps_help = "Values that mean a gap in any column, with spaces between them."
    return {
        "delimiter": choice(
            first, "Separator", "delimiter", list(DELIMITERS), format_func=lambda s: DELIMITERS.get(s, s)
        ),
        "decimal": choice(second, "Decimal mark", "decimal", [".", ","], format_func={".": "1.5", ",": "1,5"}.get),
        "encoding": choice(third, "Encoding", "encoding", _ENCODINGS),
        "header": first.number_input(
            "Line of the header",
            0,
            None,
            now.header,
            placeholder="Work it out",
            help="0 if there is none.",
            key=f"{key}-header",
        ),
        "gaps": second.text_input(
            "More gaps", " ".join(now.gaps), placeholder="-999 lost", help=gaps_help, key=f"{key}-gaps"
        ).split(),
        "sheet": choice(
            third,
            "Sheet",
            "sheet",
            [*every, *sheets],
            format_func=lambda s: every.get(s, s),
            accept_new_options=not sheets,
        ),
    }


def options_for_new_files(start: Reading) -> dict[str, Any]:
    """Draw the form, which resets after each upload. It is drawn while folded too, or Streamlit would forget it."""
    with st.expander("How to read new files"):
        return reading_options(start, [], f"new-{st.session_state['upload_turn']}-{hash(start)}")


def how_it_was_read(project: Project) -> None:
    bullets(overview(project).notes)
    with st.expander("Read it another way", key="reading-form", on_change="rerun") as folded:
        if not folded.open:
            return
        uploads, now, name = project.uploads(), project.provenance().reading, None
        if len(uploads) > 1:
            name = st.selectbox("File", [upload.name for upload in uploads], None, placeholder="All files", width=360)
        if name is not None:
            uploads = [upload for upload in uploads if upload.name == name]
            now = uploads[0].reading or now
        sheets = [sheet for upload in uploads for sheet in sheet_names(upload.content)]
        options = reading_options(now, sheets, f"reading-{project.manifest().table}-{name}")
        if st.button("Read again", type="primary"):
            wanted = vars(Reading.of(**options))
            changes = {option: value for option, value in wanted.items() if value != getattr(now, option)}
            remark(project_files.read_again(project, changes, name))
            st.rerun()
