"""Reading the rows that a fitted model is asked to predict."""
