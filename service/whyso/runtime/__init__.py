"""Loaded models, scoring and the decision log. Nothing here knows of HTTP."""
