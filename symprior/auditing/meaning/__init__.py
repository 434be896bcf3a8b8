"""What a formula means, in the light of the notes around it."""
