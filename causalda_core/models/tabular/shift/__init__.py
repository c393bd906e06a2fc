"""How a target differs from the sources, and its label prior."""
