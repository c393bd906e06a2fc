"""Causal graphs: structure and edits, background knowledge, discovery's evidence, file formats and drawing."""
