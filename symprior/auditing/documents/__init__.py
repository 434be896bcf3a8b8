"""From a file to the chains of relations in it."""
