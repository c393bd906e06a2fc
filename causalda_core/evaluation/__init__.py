"""How well a model predicts, beside source-only baselines."""
