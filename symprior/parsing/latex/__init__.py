"""LaTeX: its tokens and macros, and every plausible reading of a formula."""
