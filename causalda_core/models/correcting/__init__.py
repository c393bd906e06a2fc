"""The correction that a target's labels make to its prediction, and the errors by which a prediction is judged.

The arrays here are encoded, and serve tables and images alike. Start with `correction`.
"""
