"""Modes and maximum likelihood estimates, and the curvature there."""
