"""Features, vocabularies, and the validation and encoding of records."""
