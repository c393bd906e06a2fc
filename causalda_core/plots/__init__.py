"""Plotly figures, as plain functions."""
