"""What the notes have said so far."""
