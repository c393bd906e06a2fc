"""The generator of a table's rows, and its training."""
