"""How well a model predicts, beside source-only baselines."""

BASELINES = {"linear": "Linear model", "kernel": "Kernel ridge", "trees": "Extra trees"}
"""The titles of the models in `baselines`, by name. They stand here, so that the command lists them without pandas."""
