"""Variables, contexts, claims, steps and errors: what every other layer stands on."""
