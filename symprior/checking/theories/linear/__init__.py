"""The definitions for questions with columns and matrices. Every claim is also tried on random ones."""
