"""Questions to a fitted model: what changed, where predictors break, and what lies between domains."""
