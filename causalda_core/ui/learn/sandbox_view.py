"""The sandbox on the Learn page. Its graph and settings live in the link, and nothing is stored."""

from contextlib import nullcontext

import streamlit as st

from causalda_core.errors import InputError
from causalda_core.glossary import meaning
from causalda_core.graph.drawing.layout import Position
from causalda_core.graph.label_role import BOTH, CAUSE, EFFECT, true_role
from causalda_core.lessons import sandbox
from causalda_core.lessons.sandbox import World
from causalda_core.plots import lessons as plots
from causalda_core.plots.small_graphs import small_graph
from causalda_core.settings import SEED
from causalda_core.ui.graph.editor import canvas
from causalda_core.ui.learn.lesson_view import LINKED, project_button
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.text import bullets, plain
from causalda_core.workspace.store.editor import Editor

_TOLD = {CAUSE: "no causes", EFFECT: "no effects", BOTH: "both causes and effects"}


def sandbox_view() -> None:
    st.markdown(
        "Draw the truth, and choose nodes to **Mark changing**. causalda simulates it, and tries to find it again."
    )
    editor = _editor()
    truth_column, discovery_column = st.container(key="lesson_view").columns([9, 5], gap="medium")
    with truth_column:
        canvas("sandbox", editor, lambda: nullcontext(editor))
    for name, value in sandbox.as_link(editor.graph).items():
        if st.query_params.get(name, sandbox.as_link(sandbox.START)[name]) != value:
            st.query_params[name] = value
    with truth_column:
        world = _world(editor)
    assert editor.current is not None
    with discovery_column:
        _discovery(world, editor.current.places)
    _models(world)
    project_button("Sandbox", world.data)


def _editor() -> Editor:
    if "sandbox-editor" not in st.session_state:
        st.session_state["sandbox-editor"] = editor = Editor()
        try:
            editor.bring_in(sandbox.from_link(st.query_params.to_dict()), "")
        except InputError as error:
            st.warning(plain(f"The link's graph cannot be drawn, so this is the usual one. {error}"))
            editor.bring_in(sandbox.START, "")
    kept: Editor = st.session_state["sandbox-editor"]
    return kept


def _world(editor: Editor) -> World:
    """Draw the simulation's controls, and return their values together with the drawn graph."""
    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        amounts = tuple(
            (
                node,
                st.slider(
                    f"How much {node} changes", 0.2, 3.0, 1.6, 0.2, "%.1f", f"change_{node}", width=190, **LINKED
                ),
            )
            for node in editor.graph.changing or ()
        )
        sources = st.slider("Sources", 2, 9, 3, key="domains", width=150, help=meaning("source"), **LINKED)
        rows = st.select_slider("Rows in each", (30, 60, 125, 250, 500), 250, key="rows", width=150, **LINKED)
        seed = st.number_input("Seed", 0, 999, SEED, key="seed", width=120, help=meaning("seed"), **LINKED)
        curved = st.toggle("Curved effects", key="curved", **LINKED)
    return World(editor.graph, amounts, sources, rows, curved, seed)


def _discovery(world: World, places: dict[str, Position]) -> None:
    st.subheader("Does discovery find it?", anchor=False)
    discovered = sandbox.discovered(world)
    chart(small_graph(discovered, places, height=320), "sandbox-graph", "The discovered graph")
    if differences := discovered.compare(world.graph).sentences:
        st.markdown("Not entirely. A dash, as in A – B, is a link without a direction.")
        bullets(differences)
        st.caption("More rows show weaker edges and changes. Some directions cannot be told from any number of rows.")
    else:
        st.success("Yes: CD-NOD finds every arrow, and exactly the changing modules.")
    st.caption(f"It was told only that the label has {_TOLD[true_role(world.graph)]}.")


def _models(world: World) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Do the models find it?", anchor=False, width="content")
        asked = st.button("Train all three", type="primary", icon=":material/play_arrow:")
        st.caption("Short runs, of some seconds.")
    if asked:
        st.session_state["sandbox-trained"] = world
    if st.session_state.get("sandbox-trained") != world:
        return
    with st.spinner("Training C-GDAN, GDAN and CAE"):
        trained = sandbox.trained(world)
    left, right = st.columns(2, gap="medium")
    chart(plots.models_beside_baseline(trained.scores), "sandbox-scores", "Each model's accuracy in the target", left)
    left.caption("C-GDAN follows the discovered graph. CAE sees no target rows.")
    if trained.theta.empty:
        right.info("C-GDAN has no θ to hold against the truth, since no changing column was found on its own.")
    else:
        chart(
            plots.theta_against_truth(trained.theta, world.shifts), "sandbox-theta", "θ against the true shift", right
        )
        right.caption("On a straight line, θ has found the shift. Its sign and unit are arbitrary.")
