"""Laying a graph out, and drawing it."""
