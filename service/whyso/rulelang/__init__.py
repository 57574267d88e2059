"""The rule language: lexer, parser, compiler, printer and analysis."""
