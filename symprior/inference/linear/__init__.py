"""The operations, on models with columns and matrices."""
