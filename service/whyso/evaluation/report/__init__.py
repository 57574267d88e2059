"""A validation's figures for people: tables that the terminal and the page share, plots, and the page."""
