"""Parsing cells as numbers or categories, and inferring which a column holds."""
