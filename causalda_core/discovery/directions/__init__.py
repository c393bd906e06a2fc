"""Giving the skeleton's edges a direction, where the evidence is firm."""
