"""Reading and writing graphs in other tools' formats."""
