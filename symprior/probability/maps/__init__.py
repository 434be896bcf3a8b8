"""The density of new variables."""
