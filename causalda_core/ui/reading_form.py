"""How the files were read, and the form that overrules it."""

from typing import Any

import streamlit as st

from causalda_core.data.grids import sheet_names
from causalda_core.settings import DELIMITERS, EVERY_SHEET, Reading
from causalda_core.ui.text import bullets
from causalda_core.workspace.project import Project

_ENCODINGS = ["utf-8", "utf-16", "windows-1252", "windows-1250", "windows-1251", "mac-roman", "shift-jis", "gb18030"]


def reading_options(now: Reading, sheets: list[str], key: str) -> dict[str, Any]:
    """The arguments of `Reading.of`."""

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


def options_for_new_files(key: str) -> dict[str, Any]:
    """The form is drawn even while it is folded, or folding it would forget the choices."""
    with st.expander("How to read new files"):
        return reading_options(Reading(), [], key)


def how_it_was_read(project: Project) -> None:
    recipe = project.recipe()
    bullets(project.table().notes)
    if recipe.steps and st.button("Undo the last change", icon=":material/undo:"):
        project.set_steps(recipe.steps[:-1])
        st.rerun()
    with st.expander("Read it another way", key="reading-form", on_change="rerun") as folded:
        if folded.open:
            sheets = [name for upload in project.uploads() for name in sheet_names(upload.content)]
            options = reading_options(recipe.reading, sheets, f"reading-{project.manifest().table}")
            if st.button("Read again", type="primary"):
                project.set_uploads(project.uploads(), reading=Reading.of(**options), adding=True)
                st.rerun()
