"""Changes that a user makes to a table, and how they are repeated on other files."""
