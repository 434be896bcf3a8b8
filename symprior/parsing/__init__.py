"""Text to formulas, sets and data. Nothing here evaluates text as code."""
