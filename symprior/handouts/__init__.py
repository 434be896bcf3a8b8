"""Documents, figures and their files."""
