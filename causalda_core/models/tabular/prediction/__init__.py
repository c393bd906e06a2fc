"""The predictors of each domain, and their training. Start with `domain_predictor`."""
