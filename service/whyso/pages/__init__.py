"""A model as HTML: what the console, `whyso show --html`, notebooks and the validation report draw."""
