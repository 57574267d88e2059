"""Kept only because users' pickles name `whyso.runtime.model`."""
