"""Joint densities of arrays and hyperparameters: their conditionals, marginals and totals."""
