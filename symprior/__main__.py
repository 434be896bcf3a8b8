"""`python -m symprior`."""

from symprior.cli import main

main()
