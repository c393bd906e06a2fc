"""Evaluate: did it help?"""

import pandas as pd
import streamlit as st

from causalda_core.errors import counted
from causalda_core.plots import results
from causalda_core.ui import gates, shell
from causalda_core.ui.image_sheets import with_thumbnails
from causalda_core.ui.text import bullets, plain
from causalda_core.workspace.exports import csv_bytes

shell.ensure()

VERDICT_BOXES = {"better": st.success, "level": st.info, "worse": st.warning}

run = gates.require_run(shell.require_project(), "Evaluate")
result = run.result()

for index, (target, comparison) in enumerate(result.comparisons.items()):
    st.subheader(f"Score in {plain(target)}", anchor=False)
    VERDICT_BOXES[comparison.outcome](plain(comparison.verdict()))
    chart, table = st.columns([5, 4])
    chart.plotly_chart(
        results.scores(comparison),
        config={"displayModeBar": False},
        key=f"scores-{index}",
        alt="The model's score beside the baselines",
    )
    table.dataframe(pd.DataFrame(comparison.scores).T.round(3), alt="Every score of every method")
if result.comparisons:
    st.caption(
        "Scored on the target's held-out labels, which no model saw. A *source-only* model learns from the "
        "labelled rows as if all domains were alike."
    )
else:
    st.info(
        "There is no score, because no target has labels to check the predictions against. To get an idea, "
        "make one labelled domain a target on the Data page, and train again."
    )
if result.notes:
    with st.expander(f"What training noticed ({len(result.notes)})"):
        bullets(result.notes)

st.subheader("Predictions", anchor=False)
with st.container(horizontal=True, vertical_alignment="center"):
    button = st.container(width="content")
    has_targets = bool(run.job.data().targets)
    everything = st.toggle("Include the sources' rows", value=not has_targets, disabled=not has_targets)
    st.download_button("Download the model", run.model_file.read_bytes, "model.cda", on_click="ignore", type="tertiary")
predictions, added = run.predictions(everything)
button.download_button(
    "Download predictions",
    lambda: csv_bytes(predictions),
    "predictions.csv",
    "text/csv",
    on_click="ignore",
    type="primary",
    icon=":material/download:",
)
order = [*added, *predictions.columns.drop(added)]
shown, pictures = predictions.head(500), None
if (images := run.job.data().images) is not None:
    shown, order = with_thumbnails(shown.head(200), images), ["image", added[0], "label", "file", "domain", *added[1:]]
    pictures = {"image": st.column_config.ImageColumn()}
st.dataframe(
    shown,
    column_order=order,
    column_config=pictures,
    hide_index=True,
    height=300,
    placeholder="",
    alt="The first predictions",
)
st.caption(f"The file has {counted(len(predictions), 'row')} in your order, with your own columns first.")
shell.next_step("train", "train another model to compare")
