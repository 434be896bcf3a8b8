"""What users give, as text or as SymPy, brought to the forms that the engine takes."""
