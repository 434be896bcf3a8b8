"""Models, densities, named families and changes of variables."""
