"""Causal graphs: their structure, their edits and their place on a canvas."""
