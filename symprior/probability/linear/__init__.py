"""Densities that hold columns and matrices."""
