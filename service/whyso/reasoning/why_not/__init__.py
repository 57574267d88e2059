"""Minimal reasons and counterfactuals: what forces an answer, and what would change it."""
