"""What to know about a table before modelling it."""
