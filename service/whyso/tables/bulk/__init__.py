"""Running a model over a table, a chunk at a time."""
