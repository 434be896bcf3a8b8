"""The statistical definitions: for each kind of question, what its names mean and what answers it."""

from __future__ import annotations

from symprior.checking.theories.any_map import AnyMapOfSeveral
from symprior.checking.theories.arrays import UpdatingOverIndices
from symprior.checking.theories.base import Modelless, Theory
from symprior.checking.theories.comparison import Comparison
from symprior.checking.theories.cumulative import Cumulative
from symprior.checking.theories.entropy import Divergences, Entropies
from symprior.checking.theories.factorisation import Factorisation
from symprior.checking.theories.hierarchies import Conditional, Marginals, Sampler
from symprior.checking.theories.information import Fisher
from symprior.checking.theories.invariance import AnyMap, Invariance
from symprior.checking.theories.linear import conjugacy
from symprior.checking.theories.linear import maps as of_matrices
from symprior.checking.theories.linear.base import Linear
from symprior.checking.theories.linear.densities import Densities
from symprior.checking.theories.linear.information import Information
from symprior.checking.theories.linear.marking import Marking
from symprior.checking.theories.linear.maxima import Highest, Observed
from symprior.checking.theories.maps import Maps, MapsOfArrays
from symprior.checking.theories.marking import Work
from symprior.checking.theories.maxima import Estimates, EstimatesOverIndices, Laplace, Modes
from symprior.checking.theories.maximum_entropy import MaximumEntropy
from symprior.checking.theories.priors import Conjugacy, Priors
from symprior.checking.theories.regions import Regions
from symprior.checking.theories.slices import Slices
from symprior.checking.theories.summaries import Summaries
from symprior.checking.theories.updating import Updating
from symprior.core.claims import Claim
from symprior.core.questions import (
    OfDensity,
    OfHierarchy,
    OfMatrices,
    OfMeans,
    OfModel,
    OfTwoDensities,
    OfTwoModels,
    OfUpdate,
    OfWork,
    Question,
)

_ABOUT_MODELS = {
    **dict.fromkeys(("jeffreys", "independence-jeffreys", "reference", "flat"), Priors),
    **dict.fromkeys(("any-map-jeffreys", "any-map-flat"), AnyMap),
    **dict.fromkeys(("exponential-family", "sufficient"), Factorisation),
    "conjugate": Conjugacy,
    "invariance": Invariance,
}
_ABOUT_DENSITIES = {
    "mode": Modes,
    "laplace": Laplace,
    "entropy": Entropies,
    "cdf": Cumulative,
    "given": Slices,
    "highest-density": Regions,
}
_WITH_MATRICES: dict[str, type[Linear]] = {
    **dict.fromkeys(("model", "density", "reparameterize"), Linear),
    **dict.fromkeys(
        ("fisher", "jeffreys", "independence-jeffreys", "reference", "flat", "cramer-rao"), Information
    ),
    **dict.fromkeys(("posterior", "evidence", "predictive", "marginal", "normalise", "mass"), Densities),
    **dict.fromkeys(("propriety", "conditional", "gibbs"), Densities),
    **dict.fromkeys(
        ("mean", "variance", "covariance", "entropy", "divergence", "mode", "probability"),
        of_matrices.Summaries,
    ),
    **dict.fromkeys(("mle", "joint-mode"), Highest),
    "observed-information": Observed,
    "conjugate": conjugacy.Conjugacy,
    "answer": Marking,
    "chain": Marking,
    "transform": of_matrices.Maps,
    "invariance": of_matrices.Invariance,
}


def theory_of(question: Claim | None) -> Theory:
    match question:
        case OfModel() if question.topic.startswith("any-map") and len(question.to) > 1:
            return AnyMapOfSeveral(question)
        case OfModel():
            return _ABOUT_MODELS.get(question.topic, Fisher)(question)
        case OfDensity() if question.to and question.density.arrays:
            return MapsOfArrays(question)
        case OfTwoDensities():
            return Divergences(question)
        case OfDensity():
            return (
                Maps(question) if question.to else _ABOUT_DENSITIES.get(question.topic, Summaries)(question)
            )
        case OfUpdate() if question.topic in ("mle", "observed-information"):
            return (EstimatesOverIndices if question.model.is_structured else Estimates)(question)
        case OfUpdate():
            return UpdatingOverIndices(question) if question.model.is_structured else Updating(question)
        case OfHierarchy():
            return {"conditional": Conditional, "gibbs": Sampler}.get(question.topic, Marginals)(question)
        case OfMatrices():
            return _WITH_MATRICES[question.topic](question)
        case OfTwoModels():
            return Comparison(question)
        case OfMeans():
            return MaximumEntropy(question)
        case OfWork():
            return Work(question)
        case Question():
            return Modelless()
    return Theory()
