"""A chart with its downloads."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from causalda_core.ui.components import component


def chart(figure: go.Figure, name: str, alt: str, where: Any = st, **options: Any) -> None:
    """``name`` is its key and its files' stem. The browser draws the files, so they cost the server nothing."""
    with where.container(gap=None):
        st.plotly_chart(figure, key=name, config={"displayModeBar": False}, alt=alt, **options)
        component("figure_files")(key=f"{name}-files", data={"name": name, "alt": alt})
