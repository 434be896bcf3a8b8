"""The public calls, where a model or a density has columns or matrices."""
