"""whyso's own JSON API."""
