"""A graph as other tools write it. Each module has a ``write`` and a ``read`` for text."""
