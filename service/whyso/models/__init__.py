"""Fitted models, immutable and in NumPy alone. Each kind has a folder, and a line in `registry`."""
