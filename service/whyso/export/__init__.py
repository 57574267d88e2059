"""Trees and rule lists in other languages. What a language cannot express is refused, or stated on top."""
