"""Label a few rows: the estimated score, the rows to label, and the buttons that start the next round."""

from typing import Any

import pandas as pd
import streamlit as st

from causalda_core.errors import counted, quoted
from causalda_core.evaluation.metrics import written
from causalda_core.glossary import meaning
from causalda_core.io.containers import File
from causalda_core.io.writing import csv_bytes
from causalda_core.names import spelling
from causalda_core.settings import WIDE
from causalda_core.ui.shared import job_panel
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.image_sheets import with_thumbnails
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workflows.label_sheets import ROW
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.runs.labelling import BATCH, Labelling
from causalda_core.workspace.runs.run import Run

TITLE = "Label a few rows"
_PICTURE_HEIGHT = 64


def invitation(tab_key: str) -> None:
    """A button under a verdict that is not sound, which opens this tab."""
    if st.session_state.get(tab_key) != TITLE:
        st.button(TITLE, icon=":material/edit_note:", on_click=lambda: st.session_state.update({tab_key: TITLE}))


def label_rows(run: Run, target: str) -> None:
    labelling = Labelling(run, target)
    if not labelling.is_open:
        st.info(plain(f"This model was trained on the labels of '{target}'. Add more to the data, and train again."))
        return
    _standing(labelling)
    running = jobs.active_job(run.job.project)
    if running and "continues" in running.request.settings:
        job_panel.live(running)
        return
    if (last := jobs.jobs_of(run.job.project)[-1]).request.settings.get("continues") == run.job.id:
        job_panel.ending(last)
    _table(labelling)
    _buttons(labelling, blocked=bool(running))
    _spreadsheet(labelling)


def _standing(labelling: Labelling) -> None:
    estimate, last = labelling.estimate(), labelling.last_round()
    if estimate and estimate.labels:
        value, low, high = (written(x, estimate.metric) for x in (estimate.value, estimate.low, estimate.high))
        score, interval, changed = st.columns(3)
        score.metric(f"Estimated {estimate.metric.lower()}", value, help=meaning("estimated score"))
        interval.metric(
            f"{estimate.coverage:.0%} interval, from {counted(estimate.labels, 'label')}", f"{low} to {high}"
        )
        if last:
            changed.metric("Predictions that this round changed", f"{last.changed:,} of {last.rows:,}")
    elif estimate:
        st.caption(plain(estimate), help=meaning("estimated score"))
    if last:
        st.info(last.advice, icon=":material/trending_up:" if last.more_labels_pay else ":material/check:")


def _table(labelling: Labelling) -> None:
    run, label, sheet = labelling.run, labelling.run.model().label_column_, labelling.sheet()
    kinds = f"The classes are {quoted(map(spelling, label.categories), 12)}." if label.categories else ""
    words = f"Type '{label.name}' for these rows of '{labelling.target}', which were chosen to tell the most. {kinds}"
    st.markdown(plain(words))
    # Text also for a number, since a number column drops the comma of "12,5" without a word.
    sheet[label.name] = sheet[label.name].map(spelling, na_action="ignore").astype("str")
    columns: dict[str, Any] = {
        ROW: st.column_config.NumberColumn("Row", format="%d", pinned=True),
        label.name: st.column_config.TextColumn(pinned=True, width="medium"),
    }
    if (images := run.job.data().images) is not None:
        sheet = with_thumbnails(sheet, images)[[ROW, "image", label.name]]  # a file's name may give its class away
        columns["image"] = st.column_config.ImageColumn(pinned=True)
    key = f"labels-{run.job.id}-{run.targets.index(labelling.target)}-{labelling.draft().revision}"
    positions, seen = sheet.index.tolist(), f"{key}-stored"

    def store() -> None:
        """The editor reports all edits so far. Only new ones are stored, since another tab may have changed others."""
        edits = {positions[int(row)]: cells[label.name] for row, cells in st.session_state[key]["edited_rows"].items()}
        before = st.session_state.get(seen, {})
        labelling.type_in({row: text for row, text in edits.items() if row not in before or before[row] != text})
        st.session_state[seen] = edits

    st.data_editor(
        _as_shown(sheet.iloc[:, :WIDE], label.name),
        key=key,
        on_change=store,
        column_config=columns,
        disabled=[name for name in sheet.columns if name != label.name],
        hide_index=True,
        placeholder="",
        row_height=None if images is None else _PICTURE_HEIGHT,
        width="stretch" if images is None else "content",
        alt="The rows to label",
    )
    st.caption("Each label is stored as you type it. Change it to correct it, or empty it to withdraw it.")


def _as_shown(sheet: pd.DataFrame, label: str) -> pd.DataFrame:
    """A column that mixes numbers with text is shown as text."""
    return sheet.astype({name: "str" for name in sheet.columns[sheet.dtypes == "object"] if name != label})


def _buttons(labelling: Labelling, blocked: bool) -> None:
    known, ready = labelling.draft().known, False
    with messages():
        for odd in (found := labelling.odd_labels()):
            st.warning(plain(odd), icon=":material/warning:")
        ready = not found or st.checkbox("These labels are right. Learn them as they are.", key=f"odd-{found}")
    is_new, hidden = known != labelling.learned, labelling.hidden()
    title = f"Learn from {counted(len(known), 'label')}" if known else "Withdraw every label" if is_new else "Learn"
    with st.container(horizontal=True, vertical_alignment="center"):
        learn = st.button(title, type="primary", disabled=blocked or not (ready and is_new))
        reveal = bool(hidden) and st.button(
            "Reveal these rows",
            icon=":material/visibility:",
            help="For teaching: fill the empty rows with their held-out labels. Once learned, they are not scored.",
        )
        more = st.button(f"Suggest {BATCH} more", icon=":material/add:")
    with messages():
        if learn:
            jobs.launch(labelling.next_round())
        elif reveal:
            labelling.reveal()
        elif more:
            labelling.ask_for_more(BATCH)
        if learn or reveal or more:
            st.rerun()


def _spreadsheet(labelling: Labelling) -> None:
    key = f"sheet-{labelling.run.job.id}-{labelling.run.targets.index(labelling.target)}"
    with st.expander("Fill them in with a spreadsheet", icon=":material/table:"):
        download_button("Download the sheet", lambda: csv_bytes(labelling.sheet()), "to_label.csv", "text/csv")
        upload = st.file_uploader("The sheet, filled in", key=key)
        if upload is None:
            return
        if st.session_state.get(f"{key}-taken", ("",))[0] != upload.file_id:
            with messages():
                count = labelling.take_sheet(File(upload.name, upload.getvalue()))
                st.session_state[f"{key}-taken"] = upload.file_id, count
                st.rerun()
        else:
            st.success(f"Took {counted(st.session_state[f'{key}-taken'][1], 'label')} into the table above.")
