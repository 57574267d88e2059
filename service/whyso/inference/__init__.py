"""The one pipeline from records to results, and `load`."""
