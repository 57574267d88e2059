"""Scores, folds, cross-validation and the comparison of learners."""
