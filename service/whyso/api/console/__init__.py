"""The console: the frame, forms and scripts around the pages that `whyso.pages` draws."""
