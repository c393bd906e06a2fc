"""A chart with its downloads."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from causalda_core.ui.shared.downloads import waiting_component


def chart(figure: go.Figure, name: str, alt: str, where: Any = st, file: str | None = None, **options: Any) -> None:
    """Show a figure with buttons that save it. ``name`` is its widget key, and the files' name unless ``file`` is."""
    with where.container(gap=None):
        st.plotly_chart(figure, key=name, config={"displayModeBar": False}, alt=alt, **options)
        waiting_component("figure_files", f"{name}-files", stem=file or name, alt=alt)
