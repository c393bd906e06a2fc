"""A target's own few labels: which rows to ask for, learning from them, and how sure each prediction is.

`estimator` has the methods that users call, and `learning` takes one round of labels through `correcting`.
"""
