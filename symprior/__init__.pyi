from .base.derivation import Derivation, Verdict
from .base.errors import DoesNotExistError, InputError, SympriorError, UndecidedError
from .handouts import figures
from .handouts.handout import Handout
from .inference import resampling
from .inference.answers import check_answer
from .inference.chains import check_steps
from .inference.conjugate import conjugate_prior
from .inference.entropy import maximum_entropy
from .inference.fisher import fisher_information
from .inference.invariance import check_invariance
from .inference.posterior import evidence, posterior
from .inference.predictive import predictive
from .inference.priors import cramer_rao_bound, flat_prior, independence_jeffreys_prior, jeffreys_prior
from .inference.propriety import check_proper
from .inference.reference import reference_prior
from .probability.density import Density
from .probability.model import Model
from .probability.results import Result
from .probability.transforms import change_variables
from .rendering.notation import Notation

__all__ = [
    "Density",
    "Derivation",
    "DoesNotExistError",
    "Handout",
    "InputError",
    "Model",
    "Notation",
    "Result",
    "SympriorError",
    "UndecidedError",
    "Verdict",
    "change_variables",
    "check_answer",
    "check_invariance",
    "check_proper",
    "check_steps",
    "conjugate_prior",
    "cramer_rao_bound",
    "evidence",
    "figures",
    "fisher_information",
    "flat_prior",
    "independence_jeffreys_prior",
    "jeffreys_prior",
    "maximum_entropy",
    "posterior",
    "predictive",
    "reference_prior",
    "resampling",
]
