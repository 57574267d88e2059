"""Converts other libraries' models to whyso models with the same predictions, in terms of the raw columns."""
