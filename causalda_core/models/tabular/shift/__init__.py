"""How a target differs from the sources, and its label prior. Start with `label_shift`."""
