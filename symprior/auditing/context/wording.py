"""The English that the audit listens for. Nearly every cue can only hold an alarm back."""

from __future__ import annotations

import re


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


# About a step
DISOWNS = _cue(
    r"\b(false(?![- ](pos|neg|disc|alarm))|mistak|wrong|incorrect|erroneous|fallac|tempt|absurd|contradict|nonsense"
    r"|typo\b|misprint|no credit|(not|n't|never) (\w+ )?(true|follow|hold|correct|right|valid|equal|the case))"
)
SOLVES = _cue(r"\b(solv|setting|set (this|it|the)|equat(e|ing)|satisf|such that|requir|condition that)")
APPROXIMATES = _cue(r"approx|asymptotic|CLT|central limit")

# About what a name is
DENSITY = _cue(r"densit|\bp\.?[dm]\.?f|mass function|probability function")
PRIOR_OR_LIKELIHOOD = _cue("prior|likelihood")
LIKELIHOOD = _cue("likelihood")
INFORMATION = _cue("Fisher|Jeffreys|expected information")
JEFFREYS = _cue("Jeffreys")
MATRICES = _cue(r"matri(x|ces)")

# About the laws
INDEPENDENT = _cue(r"independen|\bi\.?i\.?d|random sample")
PARTICULAR_LAW = _cue(
    r"poisson|exponential|bernoulli|binomial|normal\b|gaussian|uniform|flat|geometric|gamma|beta\b|markov|symmetr"
    r"|equally|memoryless|stationar|reversib|exchangeab|unbiased|sufficien"
)

# Between formulas
SUPPOSES = _cue(r"\b(let|suppose|assume|consider|now|instead|new|if|take)\b")
EXPLAINS = _cue(r"\W*(where|with|for)\b")
HAS_THE_LAW = _cue(
    r"\W*(is|are|be|has|have|follows?)"
    r"(\s+(an?|independent(ly)?|iid|i\.i\.d\.|from|and|identically|distributed|as|random|sample))*\W*$"
)
