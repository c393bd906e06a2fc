"""Reading tables: finding the table in a file, and giving its columns their types."""
