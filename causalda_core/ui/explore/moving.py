"""Explore's parts that move the user's own rows: two columns together, one row, and the harmonised table."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from causalda_core.io.writing import csv_bytes
from causalda_core.plots.along_theta import row_path
from causalda_core.ui.explore.intervention import held_value
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.components import component
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.remembered import remembered
from causalda_core.ui.shared.text import plain
from causalda_core.workspace.runs.model_cache import once
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.views import moving_rows, queries, timeline
from causalda_core.workspace.views.explore import SliderPositions

_MOST_PANELS = 8


def glide(position: SliderPositions, x: str, y: str) -> None:
    component("glide")(key=f"glide-{position.run.job.id}", data=moving_rows.gliding(position, x, y))


def follow_one_row(position: SliderPositions, ranked: Sequence[str]) -> None:
    run, rows = position.run, moving_rows.rows_in(position.run, position.first)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kept = remembered(run, f"row of {position.first}", 1)
        number = st.number_input(plain(f"Row of {position.first}"), 1, len(rows), width=180, **kept)
        choices = queries.holdable(run)
        kept = remembered(run, "row held", None, [None, *choices])
        name = st.selectbox("Hold", choices, None, placeholder="Nothing", width=220, **kept)
        do = None if name is None else {name: held_value(run, name)}
    path = moving_rows.follow(position, row := int(rows[number - 1]), do)
    moving = [name for name in ranked if path.values[name].nunique() > 1][:_MOST_PANELS]
    figure, table = st.columns([5, 2], gap="medium")
    if moving or not path.predictions.empty:
        draw = partial(row_path, path.values[moving], path.predictions, path.quantity, position.first, position.second)
        drawn = once(run, position.key("path's figure", row, do), draw)
        chart(drawn, "one-row", "One row's values and prediction along θ", figure)
    table.dataframe(path.here, alt="The row as it is, and at this θ")
    st.caption(
        "The row keeps whatever is its own, and only the domain changes. Columns that do not move have "
        "no panel. The grey parts lie past the two domains, and are an extrapolation."
    )


def harmonised_download(run: Run) -> None:
    model = run.model()
    with st.popover("Move my table to one domain", icon=":material/move_down:"):
        places = [*model.domains_, *[timeline.NEXT] * model.ordered_]
        to = st.selectbox("Move every row to", places, **remembered(run, "harmonised to", run.pair[1], places))
        only_sources = bool(run.targets) and st.checkbox("Only the sources' rows", help="To train a model of your own.")
        st.caption(
            "Your own table, as if every row came from there. Ids, labels and the domain column stay as they are. "
            "Whatever differs between the domains is taken out, real differences between their cases too."
        )

        def content() -> bytes:
            return csv_bytes(
                moving_rows.harmonised_table(run, model.forecast() if to == timeline.NEXT else to, only_sources)
            )

        download_button("Download the harmonised table", content, "harmonised.csv", "text/csv")
