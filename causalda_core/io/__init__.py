"""From files to tables and images, and from tables back to files."""
