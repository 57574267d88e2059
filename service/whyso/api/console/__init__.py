"""A model as HTML, for the console and for the page that `whyso show --html` writes."""
