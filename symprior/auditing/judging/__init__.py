"""From the meanings of two sides to a verdict."""
