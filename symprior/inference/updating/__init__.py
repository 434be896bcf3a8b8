"""Posteriors, evidence and predictives."""
