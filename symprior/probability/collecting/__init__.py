"""From a product over indices to a formula in statistics."""
