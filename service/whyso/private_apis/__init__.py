"""Every use of a dependency's private interface. Each has an upper bound in pyproject.toml, and a test."""
