"""Where a formula is positive, singular or one-to-one: decided by algebra alone, with no integral searched for."""
