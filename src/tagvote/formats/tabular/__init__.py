"""Tables of tags: CSV, xlsx, JSON Lines and Parquet."""
