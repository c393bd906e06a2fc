"""A graph as other tools write it. Each format's module has a ``write`` and a ``read`` for text."""
