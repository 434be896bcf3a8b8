"""Marking a person's answers and lines."""
