"""Users' tables: reading them, inferring column types, building training data, and bulk prediction."""
