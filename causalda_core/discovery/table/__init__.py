"""The table as discovery reads it: which columns and rows count, and on which scale."""
