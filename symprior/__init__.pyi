from .api import resampling
from .api.comparisons import bayes_factor, kl_divergence, laplace_approximation
from .api.density import Density
from .api.derivation import Derivation, Verdict
from .api.likelihoods import (
    ExponentialFamily,
    exponential_family,
    maximum_likelihood,
    observed_information,
    sufficient_statistic,
)
from .api.marking import check_answer, check_steps
from .api.model import Model
from .api.operations import (
    change_variables,
    check_invariance,
    check_proper,
    conjugate_prior,
    cramer_rao_bound,
    evidence,
    fisher_information,
    flat_prior,
    full_conditionals,
    independence_jeffreys_prior,
    jeffreys_prior,
    maximum_entropy,
    posterior,
    predictive,
    reference_prior,
)
from .api.results import Result
from .api.sampler import FullConditionals
from .auditing.report import Audit, audit
from .core.display import SampleMax, SampleMin
from .core.errors import DoesNotExistError, InputError, SympriorError, UndecidedError
from .handouts import figures
from .handouts.handout import Handout
from .handouts.variants import variant
from .rendering.notation import Notation

__all__ = [
    "Audit",
    "Density",
    "Derivation",
    "DoesNotExistError",
    "ExponentialFamily",
    "FullConditionals",
    "Handout",
    "InputError",
    "Model",
    "Notation",
    "Result",
    "SampleMax",
    "SampleMin",
    "SympriorError",
    "UndecidedError",
    "Verdict",
    "audit",
    "bayes_factor",
    "change_variables",
    "check_answer",
    "check_invariance",
    "check_proper",
    "check_steps",
    "conjugate_prior",
    "cramer_rao_bound",
    "evidence",
    "exponential_family",
    "figures",
    "fisher_information",
    "flat_prior",
    "full_conditionals",
    "independence_jeffreys_prior",
    "jeffreys_prior",
    "kl_divergence",
    "laplace_approximation",
    "maximum_entropy",
    "maximum_likelihood",
    "observed_information",
    "posterior",
    "predictive",
    "reference_prior",
    "resampling",
    "sufficient_statistic",
    "variant",
]
