"""Training data, from a file or a DataFrame."""
