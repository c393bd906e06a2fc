"""Questions to ask of a fitted model."""
