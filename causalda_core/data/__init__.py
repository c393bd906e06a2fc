"""From tables to the numbers that discovery and the models use: checks, roles, encoding, changes and the audit."""
