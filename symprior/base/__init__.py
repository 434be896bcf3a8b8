"""Steps, domains, numbers, time limits and errors: what every other layer stands on."""
