"""A project on disk: its files, tables, roles, graph and history."""
