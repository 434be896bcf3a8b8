"""Whether a rule gives the same prior on two scales."""
