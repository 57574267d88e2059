"""Fitted models. Each is immutable, and one evaluation gives both its answer and the evidence."""
