"""GDAN and C-GDAN on tables. Start with fit.py, which lists the stages of a fit."""
