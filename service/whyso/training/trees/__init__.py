"""The one tree builder. Criteria score, splitters search, `growing` grows, and `builder` runs the steps."""
