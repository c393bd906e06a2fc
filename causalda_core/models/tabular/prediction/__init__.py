"""The learners and other parts that predictors are built from. Start with `parts`."""
