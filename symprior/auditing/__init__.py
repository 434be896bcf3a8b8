"""Finding the wrong lines in notes: `documents` reads, `context` remembers, `meaning` interprets, `judging` decides."""
