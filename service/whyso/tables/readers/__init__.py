"""One reader per file format. Each yields chunks of untyped cells."""
