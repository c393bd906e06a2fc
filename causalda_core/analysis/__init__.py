"""Questions to ask of the data and of fitted models."""
