"""Numbers for columns and matrices."""
