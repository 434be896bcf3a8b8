"""Results as other libraries' objects."""
