"""Notes of any length to audit, no two derivations with the same numbers. Two steps in 25 are wrong."""

import itertools

SECTIONS = [
    r"""Let $y \mid \theta \sim \mathrm{Bin}(n, \theta)$ and $\theta \sim \mathrm{Beta}(a + #, b)$.
\begin{align*}
p(\theta \mid y) &\propto p(y \mid \theta)\,p(\theta) \\
 &\propto \theta^y (1-\theta)^{n-y} \theta^{a+#-1} (1-\theta)^{b-1} \\
 &= \theta^{a+#+y-1} (1-\theta)^{b+n-y-1}, \\
E[\theta \mid y] &= \frac{a+#+y}{a+#+b+n} = 1 - \frac{b+n-y}{a+#+b+n}.
\end{align*}""",
    r"""For any data,
\begin{align*}
\sum_{i=1}^n (x_i - #\mu)^2 &= \sum (x_i - \bar x + \bar x - #\mu)^2 \\
 &= \sum (x_i - \bar x)^2 + 2(\bar x - #\mu) \sum (x_i - \bar x) + n(\bar x - #\mu)^2 \\
 &= \sum (x_i - \bar x)^2 + n(\bar x - #\mu)^2 \\
 &= \sum x_i^2 - n \bar x^2 + n(\bar x - #\mu)^2 \\
 &= \sum x_i^2 + n \bar x^2 + n(\bar x - #\mu)^2.
\end{align*}""",
    r"""Let $k \sim \mathrm{Poisson}(#\lambda)$. The Fisher information comes from
\begin{gather*}
\ell(\lambda) = k \log(#\lambda) - #\lambda - \log k!, \\
\ell''(\lambda) = -\frac{k}{\lambda^2}, \\
I(\lambda) = E\left[\frac{k}{\lambda^2}\right] = \frac{#\lambda}{\lambda^2} = \frac{#}{\lambda}.
\end{gather*}""",
    r"""The marginal is
\begin{align*}
m(t) &= \int_0^\infty \lambda e^{-#\lambda t} \frac{r^c}{\Gamma(c)} \lambda^{c-1} e^{-r\lambda}\,d\lambda \\
 &= \frac{r^c}{\Gamma(c)} \int_0^\infty \lambda^c e^{-(r + #t)\lambda}\,d\lambda \\
 &= \frac{r^c}{\Gamma(c)} \frac{\Gamma(c+1)}{(r + #t)^{c+1}} = \frac{c r^c}{(r + #t)^{c+1}} \\
 &= \frac{c}{r} \left(1 + \frac{#t}{r}\right)^{-c}.
\end{align*}""",
    r"""In general,
\begin{align*}
\operatorname{Var}(#X + Y) &= E[(#X + Y)^2] - (E[#X + Y])^2 \\
 &= #^2 \operatorname{Var}(X) + \operatorname{Var}(Y) + 2 \cdot # \operatorname{Cov}(X, Y), \\
P(A \mid B) &= \frac{P(B \mid A) P(A)}{P(B)}, \\
q &= \frac{0.# \times 0.02}{0.04} = \frac{0.#}{2}.
\end{align*}""",
]
STEPS_IN_A_SECTION = 5


def written(steps):
    sections = itertools.islice(itertools.cycle(SECTIONS), steps // STEPS_IN_A_SECTION)
    return "\n".join(
        r"\section{Next}" + text.replace("#", str(k // 5 + 2)) for k, text in enumerate(sections)
    )
