"""The decision log, and what is computed from decisions: replay, diff, drift and counts."""
