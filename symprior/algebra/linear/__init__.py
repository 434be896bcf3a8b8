"""The algebra of columns and matrices."""
