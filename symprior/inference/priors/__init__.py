"""Rules that give a prior."""
