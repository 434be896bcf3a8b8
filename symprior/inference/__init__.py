"""The operations, each from a question to a record."""
