"""The HTML report and the Python scripts that a user takes away."""
