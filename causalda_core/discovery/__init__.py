"""Causal discovery: PC, and CD-NOD for data from several domains."""
