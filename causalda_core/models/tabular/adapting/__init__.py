"""From the readings of a shift to each domain's predictor. Start with `target_predictor`."""
