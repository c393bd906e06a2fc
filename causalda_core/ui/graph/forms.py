"""The tabs that edit without a mouse: the edge table, the text, and the user's knowledge.

A form's key holds a hash of its initial content, so the form resets when that content is changed elsewhere.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from causalda_core.graph import edge_tables
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.evidence import Support
from causalda_core.graph.io import notation
from causalda_core.graph.knowledge import Knowledge
from causalda_core.graph.questions import Chain
from causalda_core.ui.graph.editor import edit
from causalda_core.workspace.store.project import Project

_FEWEST_TIERS = 2


def edge_table(project: Project, graph: CausalGraph, columns: list[str], support: Support | None) -> None:
    key = _key("edges", project, graph, support is None)
    frame = _frame(edge_tables.edge_rows(graph), ["from", "edge", "to"])
    config = {
        "from": _choice(columns),
        "edge": _choice(list(edge_tables.SIGNS), next(iter(edge_tables.SIGNS))),
        "to": _choice(columns),
    }
    if support:
        kinds = [(a, b, edge_tables.SIGNS[sign]) for a, sign, b in edge_tables.edge_rows(graph)]
        frame["came back"] = [None if kind == "<->" else support.as_drawn(a, b, kind == "->") for a, b, kind in kinds]
        config["came back"] = st.column_config.NumberColumn(format="percent", disabled=True)
    st.caption("The arrow keys move, and Enter opens a cell. Add an edge in the last row, or delete one with ×.")
    rows = st.data_editor(frame, key=key, num_rows="dynamic", column_config=config, hide_index=True, alt="The edges")
    changing = st.multiselect(
        "Changing modules",
        columns,
        [node for node in graph.changing or () if node in columns],
        key=f"{key}-changing",
        placeholder="Unknown" if graph.changing is None else "None",
    )
    if _pressed("Apply the table", key):
        marks = None if graph.changing is None and not changing else changing
        edit(project, lambda e: e.rewrite(edge_tables.graph_of(_rows(rows), marks), columns), key, f"{key}-changing")


def text(project: Project, graph: CausalGraph, columns: list[str]) -> None:
    key = _key("text", project, graph)
    st.caption(
        "One edge a line: `a -> b`, `a -- b` without a direction, or `a <-> b` for a hidden common cause. "
        "`changing: a, b` marks modules. Put a name with signs in double quotes."
    )
    st.session_state.setdefault(key, notation.write_edges(graph))
    typed = st.text_area(
        "The graph as text", key=key, height=280, label_visibility="collapsed", persist_state="session"
    )
    if _pressed("Apply the text", key):
        edit(project, lambda editor: editor.rewrite(notation.read(typed), columns), key)


def knowledge(project: Project, known: Knowledge, columns: list[str], chains: Sequence[Chain]) -> None:
    key, known = _key("knowledge", project, replace(known, tiers=())), known.among(columns)
    tiers_key = _key("tiers", project, known.tiers)  # so that an edit elsewhere does not reset them
    st.caption(
        "Discovery keeps to these rules, and tells you where the data disagree. Each edit of yours becomes one, "
        "so **Discover again** searches around them."
    )
    rules = [*edge_tables.PAIR_RULES, *edge_tables.NODE_RULES]
    config = {"column": _choice(columns), "rule": _choice(rules, rules[0]), "other column": _choice(columns)}
    frame = _frame(edge_tables.rule_rows(known), list(config))
    rows = st.data_editor(frame, key=key, num_rows="dynamic", column_config=config, hide_index=True, alt="Your rules")
    st.markdown(
        "**Tiers**", help="Group the columns by when they come about. Nothing causes a column of an earlier tier."
    )
    tiers: list[list[str]] = []
    while len(tiers) < max(_FEWEST_TIERS, len(known.tiers)) or tiers[-1]:
        number = len(tiers)
        start = known.tiers[number] if number < len(known.tiers) else ()
        title = f"Tier {number + 1}" + (", the earliest" if number == 0 else "")
        st.session_state.setdefault(f"{tiers_key}-{number}", list(start))
        tiers.append(
            st.multiselect(
                title, columns, key=f"{tiers_key}-{number}", placeholder="Choose columns", persist_state="session"
            )
        )
    blank = Knowledge(label_has_causes=known.label_has_causes, label_has_effects=known.label_has_effects)
    keys = [key, *(f"{tiers_key}-{number}" for number in range(len(tiers)))]
    with st.container(horizontal=True):
        apply = _pressed("Apply the rules", key + tiers_key)
        forget = st.button("Forget all rules", disabled=known == blank)
    if apply:
        edit(project, lambda editor: editor.know(edge_tables.knowledge_of(_rows(rows), tiers, known), chains), *keys)
    if forget:
        edit(project, lambda editor: editor.know(blank), *keys)


def _pressed(title: str, key: str) -> bool:
    """Draw a form's button, and return whether it was pressed. A press on a form that was stale does not count."""
    shown = st.session_state.get(f"shown {title}", key)
    st.session_state[f"shown {title}"] = key
    if (pressed := st.button(title, type="primary")) and shown != key:
        st.warning("This was changed in another tab, so your edit was not applied. The form shows how it stands.")
    return pressed and shown == key


def _key(form: str, project: Project, *start: object) -> str:
    return f"{form}-{hashlib.sha256(repr((project.id, start)).encode()).hexdigest()[:16]}"


def _frame(rows: Sequence[edge_tables.Row], titles: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=titles, dtype="str")


def _rows(frame: pd.DataFrame) -> list[edge_tables.Row]:
    return list(frame.iloc[:, :3].itertuples(index=False, name=None))


def _choice(options: Sequence[str], default: str | None = None) -> Any:
    return st.column_config.SelectboxColumn(options=options, default=default)
