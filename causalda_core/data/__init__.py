"""From files to tables, and from tables to the numbers that discovery and the models use."""
