"""Factoring, signs, identities, limits and equations, all relative to declared domains."""
