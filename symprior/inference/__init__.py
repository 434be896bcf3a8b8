"""The operations: information, priors, invariance, posteriors and marking."""
