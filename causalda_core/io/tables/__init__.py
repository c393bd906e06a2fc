"""Reading tables: text, workbooks, Parquet, ARFF and wide matrices."""
