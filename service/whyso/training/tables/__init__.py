"""The one reader of tables: every format becomes chunks of cells, which training or a model then types."""
