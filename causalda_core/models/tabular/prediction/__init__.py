"""The predictors of each domain, and their training."""
