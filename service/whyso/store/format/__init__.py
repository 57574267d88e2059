"""The model file, as docs/model-format.md specifies it."""
