"""The Explore page for a CAE run."""

import numpy as np
import streamlit as st

from causalda_core.glossary import meaning
from causalda_core.inspection.codes import CodeView
from causalda_core.plots import codes as plots
from causalda_core.plots import sheets
from causalda_core.plots.style import domain_colours
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.remembered import remembered
from causalda_core.ui.shared.script_box import script_box
from causalda_core.ui.shared.text import plain
from causalda_core.workspace.reports import scripts
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.views import queries

_TABS = ["Graph of the codes", "Rows among the codes", "What a code stands for"]
_STRIP_IMAGES = 7


def code_explorer(run: Run) -> None:
    view = queries.code_view(run)
    model = view.model
    vote = " That is one vote of three: a linear model and extra trees on the columns have the others."
    reading = (
        f"CAE sums up each row in a few numbers, its *codes*. It predicts from the label's *blanket*: "
        f"{len(model.blanket_)} of the {len(model.codes_)}."
        if model.blanket_ and run.settings.get("structure_weight") != 0
        else "CAE sums up each row in a few numbers, its *codes*. This run predicts from all of them."
    )
    st.markdown(reading + (vote if model.autoencoder_.voters else ""), help=meaning("code", "blanket"))
    graph, planes, behind = st.tabs(_TABS, key="codes-tab", on_change="rerun")
    if graph.open:
        chart(plots.graph(model.graph_), "code-graph", "The graph over the codes and the label", graph)
        graph.caption(
            "The blanket is the label's parents, its children and their other parents. Given those, the other codes "
            "say little more about the label. The arrows sum up how learned codes go together, and are no evidence "
            "that one thing causes another."
        )
    if planes.open:
        with planes:
            _planes(run, view)
    if behind.open:
        with behind:
            _meaning(run, view)
    script_box("explore", lambda: scripts.of_codes(run))


def _planes(run: Run, view: CodeView) -> None:
    figure = plots.projections(view.projections, view.y, numeric=view.model.task_ == "regression")
    chart(figure, "codes-by-label", "The rows among the codes, coloured by label")
    if view.domain is not None and (domain := run.job.data().domain) is not None:
        figure = plots.projections(view.projections, view.domain, domain_colours(domain.unique()))
        chart(figure, "codes-by-domain", "The rows among the codes, coloured by domain")
    lone = 1 in (len(view.model.blanket_), len(view.model.codes_) - len(view.model.blanket_))
    st.caption(
        "Each point is a row, on the two axes along which those codes vary most. The hope is that the blanket "
        "parts the labels and mixes the domains. Where it parts the domains too, expect a loss in a new one."
        + (" A lone code has one axis, so its points are spread upwards at random." if lone else "")
    )


@st.fragment
def _meaning(run: Run, view: CodeView) -> None:
    """What goes with one code, and a row decoded as a slider moves that code."""
    codes, blanket = view.ranked_codes, view.model.blanket_
    left, right = st.columns(2, gap="large")
    code = left.selectbox(
        "Code",
        codes,
        format_func=lambda name: f"{name}, in the blanket" if name in blanket else name,
        **remembered(run, "code", codes[0], codes),
    )
    if shape := view.image_shape:
        figure = plots.pixels_behind(view.links(code).reshape(*shape[:2], -1).mean(axis=2))
    else:
        figure = plots.columns_behind(view.columns_behind(code))
    chart(figure, "behind-the-code", "What goes with this code", left)
    left.caption(f"The {'pixels' if shape else 'columns'} that rise and fall with this code.")
    with right:
        choice, slider = st.columns([1, 2])
        row = choice.selectbox("Row", range(len(view.rows)), format_func=lambda row: str(view.rows[row] + 1))
        exact, low = float(view.codes[code].iloc[row]), view.lowest
        start = round(exact, 2)
        value = slider.slider(f"Value of {code}", low, 1.0, start, 0.01, key=f"code-{run.job.id}-{code}-{row}")
        follow = st.toggle("Let the other codes follow", True, help="Codes overlap, so one alone changes little.")
        both = view.moved(row, code, [exact, exact if value == start else value], follow)
        if shape:
            captions = ["Real", "Decoded", "With the slider"]
            for column, image, caption in zip(st.columns(3), view.images(row, both), captions, strict=True):
                column.image(sheets.png(sheets.tiled(image[None, None], 168)), caption, "stretch", alt=caption)
            values = np.linspace(low, 1, _STRIP_IMAGES).tolist()
            strip = view.images(row, view.moved(row, code, values, follow))[None, 1:]
            caption = "From the code's lowest value to its highest"
            st.image(sheets.png(sheets.tiled(strip, 84)), caption, "stretch", alt=caption)
        else:
            st.dataframe(view.changed_columns(row, code, both), placeholder="", alt="The row, decoded")
        as_it_is, moved = (plain(view.verdict(codes)) for codes in both)
        st.markdown(f"Predicted from the codes: {as_it_is}. With the slider: **{moved}**.")
