"""The English that the audit listens for. Nearly every cue can only hold an alarm back."""

from __future__ import annotations

import re


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


# About a step
DISOWNS = _cue(
    r"\b(false(?![- ](pos|neg|disc|alarm))|mistak|(is|are|be|was|go|goes|went) (\w+ )?wrong"
    r"|wrong(ly| (ans|way|form|res|step))|incorrect|erroneous|fallac|tempt|absurd|contradict|nonsense"
    r"|typo\b|no solution|misprint|no credit"
    r"|(not|n't|never) (\w+ )?(true|follow|hold|correct|right|valid|equal|the case))"
)
SOLVES = _cue(
    r"\b(solv|setting|set (this|it|the)|equat(e|ing)|satisf|such that|requir|condition that)"
    r"|\b(when(ever)?|iff?|provided( that)?|unless|until|(found|determined|obtained) from|at (the|an?|its) \w+)\W*$"
)
IS_A_QUIZ = _cue(r"true or false|(spot|find) the (error|mistake|flaw)")
QUALIFIES = _cue(
    r"\bmod(ulo)?\b|to (first|second|leading) order|Taylor|delta method|zero or one|0 or 1|binary"
)
CONSTRAINS_DATA = _cue(
    r"cent(e?r|re)ed|centred|standardi[sz]ed|(sum|add)s? (up )?to|residual|population mean"
)
DROPS_CONSTANTS = _cue(
    r"\b(drop|ignor|omit|discard)\w* (\w+ ){0,2}(constant|factor|term)|up to (\w+ ){1,2}(constant|factor)"
)
APPROXIMATES = _cue(r"approx|asymptotic|CLT|central limit")

# About what a name is
DENSITY = _cue(r"densit|\bp\.?[dm]\.?f|mass function|probability function")
PRIOR_OR_LIKELIHOOD = _cue("prior|likelihood")
LIKELIHOOD = _cue("likelihood")
POSTERIOR = _cue("posterior")
MARGINAL = _cue("predictive|marginal")
INFORMATION = _cue("Fisher|Jeffreys|expected information|the information (is|about|for|in)")
JEFFREYS = _cue("Jeffreys")
IS_JEFFREYS = _cue(  # and not "an alternative to the Jeffreys prior is"
    r"(?<! to the )(?<! to )(?<!than the )(?<!than )(?<! of the )(?<! of )(?<!unlike the )(?<!unlike )"
    r"Jeffreys\S* (prior|rule|principle|density|formula)( (for|on|in|of) [^,]{1,40}?)?"
    r"(\s+(is|gives|yields|becomes|then|thus|therefore|here|now|given|by|us|simply|\$[^$]*\$))*\W*$"
)

# About matrices
MATRICES = _cue(r"matri(x|ces)|R\}? ?\^ ?\{ ?\w+ ?\\times")
SYMMETRIC = _cue(r"(?<!non-)(?<!not )\bsymmetr|definite|varian|precision")
PROJECTION = _cue(r"idempot|projection matri|hat matri")
ORTHOGONAL = _cue(r"ortho(gonal|normal) (matri|column)|is orthogonal\W*$")
SPECIAL_SQUARES = _cue(
    r"idempot|project|hat matri|diagonal|commut|skew|anti-?symm|cholesky|stochastic|transition|cent(e?r|re)ing"
    r"|directions|conjugate (grad|to|with)|-conjugate"
    r"|(precision|inverse)[^.]{0,60}covariance|covariance[^.]{0,60}precision"
)
SPECIAL_MATRICES = _cue(
    r"ortho|perp|unitary|rotat|eigen|spectral|singular value|SVD|unit (vector|length|norm)|null ?space|whiten"
    r"|generali[sz]ed inverse|pseudo|normal equation|standard basis|\\\{ ?[-+]1, ?[-+]?1"
)
RELATES = _cue(
    r"\$ (be|is|denotes?) (an?|the|their) ([\w-]+ ){0,2}(estimat|mean|average|solution|minimi|maximi|fit)"
    r"|minimi[sz]es|maximi[sz]es|solves|product rule|differentiating in|element-?wise|entry-?wise|Hadamard"
)

# About the laws
INDEPENDENT = _cue(r"independen|\bi\.?i\.?d|random sample")
PARTICULAR_LAW = _cue(
    r"poisson|exponential|bernoulli|binomial|normal\b|gaussian|uniform|flat|geometric|gamma|beta\b|markov|symmetr"
    r"|equally|memoryless|stationar|reversib|exchangeab|unbiased|sufficien"
)

# Between formulas
SUPPOSES = _cue(r"\b(let|suppose|assume|consider|now|instead|new|if|take)\b")
EXPLAINS = re.compile(r"\W*(where|with|for)\b")  # in lower case, and so in the display's own sentence
NEW_NUMBERS = _cue(
    r"\d|\b(repeat|now|instead|alternative|another|other|second|new|over|after|twice|double|two|fair|for the)\b"
)
NEW_VARIABLE = _cue(
    r"truncat|censor|minimum|maximum(?! (a )?(lik|post))|largest|smallest|half-|version|parametri|parameteri"
    r"|\bform\b|\bdi(e|ce)\b|\b(never|not|only)\b[^.]{0,40}\b(recorded|observed|reported)"
    r"|\b(two|three|four|five|six|ten|twenty|hundred|second|third|another|further|more|additional)"
    r" (\w+ )?(observation|count|measurement|sample|dat)"
)
NAMES_A_PRIOR = _cue(
    r"\b(?!(?:the|an?|this|that|our|its|same|above|conjugate|and|or|times|of|to|with)\b)([a-z]+)\S* prior\b"
)
HAS_THE_LAW = _cue(
    r"\W*(is|are|be|has|have|follows?)"
    r"(\s+(an?|independent(ly)?|iid|i\.i\.d\.|from|and|identically|distributed|as|random|sample))*\W*$"
)
