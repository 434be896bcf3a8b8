"""Formulas and derivations as a textbook sets them."""

import pytest
import sympy as sp

from symprior import InputError, Model, Notation, fisher_information, jeffreys_prior, posterior
from symprior.api.reading.inputs import Declarations
from symprior.rendering.printer import Printer

BINOMIAL = Model("y ~ Binomial(n, p)", params="p")


def printed(text):
    declarations = Declarations()
    declarations.add_table("n in 1..oo, alpha > 0, beta > 0, rate > 0, lam > 0, theta_hat real", "known")
    declarations.add_table("0 < p < 1, 0 < q < 1 - p, mu real, phi real, sigma^2 > 0", "parameter")
    declarations.add_table("x real, y in 0..n", "data")
    context = declarations.context()
    names = {**context.named, "B": sp.beta}
    return Printer(context, Notation())(sp.sympify(text, locals=names))


@pytest.mark.parametrize(
    ("text", "tex"),
    [
        ("(-mu + x)**2", r"(x - \mu)^{2}"),
        ("-p - q + 1", "1 - p - q"),
        ("(-1 + EulerGamma)/lam", r"-\frac{1 - \gamma}{\lambda}"),
        ("exp(phi) + 1", r"1 + e^{\phi}"),
        ("n/2 - 1/2", r"\frac{n - 1}{2}"),
        ("2*alpha + 2*beta", r"2(\alpha + \beta)"),
        ("p**(y - 1 + alpha)", r"p^{\alpha + y - 1}"),
        ("p**(y - 1/2)", "p^{y - 1/2}"),
        ("sigma2**2", r"\sigma^{4}"),
        ("1/sqrt(2*pi*sigma2)", r"\frac{1}{\sqrt{2\pi\sigma^{2}}}"),
        ("B(alpha, beta)", r"B(\alpha, \beta)"),
        ("polygamma(1, alpha)", r"\psi'(\alpha)"),
        ("log(p)**2", r"(\operatorname{log} p)^{2}"),
        ("rate*theta_hat", r"\mathrm{rate}\,\hat{\theta}"),
    ],
)
def test_formulas(text, tex):
    assert printed(text).tex == tex


def test_substitution_is_shown_before_cancellation():
    lines = [line.strip() for line in fisher_information(BINOMIAL).derivation.text().splitlines()]
    assert lines[-2].startswith("= n p/p² + n(1 − p)/(1 − p)²")
    assert "E[Y] = n p" in lines[-2]
    assert lines[-1].startswith("= n/(p(1 − p))")


def test_a_normal_mean_is_a_precision_weighted_average():
    model = Model("x ~ Normal(mean=mu, variance=sigma^2)", params="mu", known="sigma^2 > 0").iid("n")
    assert "precision-weighted average" in posterior(model, "Normal(mean=m, variance=v)").derivation.text()


def test_three_levels_of_detail():
    derivation = jeffreys_prior(BINOMIAL).derivation
    short, lecture, full = (derivation.latex(detail=detail) for detail in ("result", "lecture", "full"))
    assert len(short) < len(lecture) < len(full)
    assert all(r"\boxed" in tex for tex in (short, lecture, full))


def test_notation_is_chosen_once():
    notation = Notation(prior="p", symbols={"p": r"\vartheta"}, names={"information": r"\mathcal{I}"})
    assert r"p_{J}(\vartheta)" in jeffreys_prior(BINOMIAL).derivation.latex(notation=notation)


@pytest.mark.parametrize("tex", [r"\input{notes}", r"\def\x{1}", "^^5cinput", "x}", r"\begin{filecontents}"])
def test_notation_is_only_mathematics(tex):
    with pytest.raises(InputError):
        Notation(symbols={"p": tex})
