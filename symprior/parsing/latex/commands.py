"""What each command of mathematical LaTeX is to the reader. A command that is not here is never a symbol."""

from __future__ import annotations

from symprior.parsing.functions import ALSO_NAMES, FUNCTIONS


def words(names: str) -> frozenset[str]:
    return frozenset(names.split())


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


def _table(**kinds: dict[str, str]) -> dict[str, tuple[str, str]]:
    """From each kind's values and their spellings, to each spelling's kind and value."""
    return {
        spelling: (kind, value)
        for kind, values in kinds.items()
        for value, spellings in values.items()
        for spelling in spellings.split()
    }


_SMALL_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon
    phi chi psi omega"""
GREEK = frozenset(f"{_SMALL_GREEK} Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega".split())

# Names of functions that take an argument with or without brackets, and their names in the text syntax.
FUNCTION_WORDS = {
    **{name: name for name in FUNCTIONS if name not in ALSO_NAMES and name not in ("sum", "prod", "int")},
    **{"sgn": "sign", "arsinh": "asinh", "artanh": "atanh", "arcosh": "acosh", "det": "det", "tr": "tr"},
}
# Words that people type as bare letters, before a bracket.
BARE_WORDS = words("""
    Var var Cov cov Corr corr Cor Pr Prob SD sd SE se MSE Bias bias Beta Gamma Bin Binom Binomial Bern
    Bernoulli Poisson Pois Poi Po Normal Uniform Unif Exp Exponential Geom Geometric Ga Be IG InvGamma NB
    NegBin Cauchy Pareto Dir Dirichlet KL odds
""")

_OPERATOR_NAMES = "exp log ln sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan max min det"
SIMPLE = _table(
    NAME={
        **{name: rf"\{name} \var{name} \up{name}" for name in GREEK},
        "ell": r"\ell ℓ", "oo": r"\infty ∞", "partial": r"\partial ∂", "i": r"\imath", "j": r"\jmath",
    },
    FUNCTION={name: "\\" + name for name in _OPERATOR_NAMES.split()},
    WORD={"Pr": r"\Pr"},
    BIG={"sum": r"\sum ∑", "product": r"\prod ∏", "integral": r"\int ∫", "limit": r"\lim"},
    SIGN={"+": "+", "-": "- − –"},
    TIMES={"*": r"* \cdot \times \ast \cdotp \centerdot \star × · ⋅ ∗"},
    OVER={"/": r"/ \div \slash ÷"},
    JOIN={"and": r"\cap \wedge \land ∩", "or": r"\cup \vee \lor ∪", "not": r"\neg \lnot"},
    RELATION={
        "=": "=", ":=": r"\coloneqq \coloneq \triangleq \equiv \eqqcolon ≡ ≔", "∝": r"\propto \varpropto ∝",
        "≈": r"\approx \simeq \doteq \cong \approxeq \thickapprox ≈", "~": r"\sim \thicksim ∼",
        "<": r"< \lt", "<=": r"\le \leq \leqslant \leqq ≤", ">": r"> \gt", ">=": r"\ge \geq \geqslant \geqq ≥",
        "!=": r"\ne \neq ≠", "in": r"\in ∈",
        "→": r"\to \rightarrow \longrightarrow \leftarrow \gets \mapsto \rightsquigarrow →",
        "?": r"\ll \gg \lesssim \gtrsim \asymp \subset \subseteq \supset \supseteq \notin \succeq \preceq \succ \prec",
    },
    IMPLIES={"⇒": r"""\Rightarrow \Longrightarrow \implies \iff \Leftrightarrow \Longleftrightarrow \therefore
                      \Leftarrow \impliedby \leftrightarrow \because ⇒ ⇔"""},
    SEPARATOR={",": ",", ";": ";", ":": r": \colon"},
    OPEN={"(": r"( \lparen", "[": r"[ \lbrack", "{": r"\{ \lbrace", "floor": r"\lfloor", "ceiling": r"\lceil",
          "norm": r"\lVert"},
    CLOSE={")": r") \rparen", "]": r"] \rbrack", "}": r"\} \rbrace", "floor": r"\rfloor", "ceiling": r"\rceil",
           "norm": r"\rVert"},
    BAR={"|": r"| \vert \mid ∣", "(": r"\lvert", ")": r"\rvert"},
    PRIME={"'": r"' \prime ′ ’"},
    BANG={"!": "!"},
    PERCENT={"%": r"\%"},
    DOTS={"...": r"\dots \ldots \cdots \dotsc \dotsb \dotsm \vdots \hdots …"},
    GAP={" ": r"\quad \qquad \hfill"},
    TEXT={"for all": r"\forall"},
    CELL={"&": "&"},
    MATRIX={"top": r"\top \intercal ⊤", "matrix": r"\nabla \otimes \odot \langle \rangle"},
)  # fmt: skip

# Each is the same as some other LaTeX.
SYNONYMS = {
    r"\iint": r"\int\int", r"\iiint": r"\int\int\int", "²": "^{2}", "³": "^{3}", "½": r"\frac12", "√": r"\sqrt",
    r"\dfrac": r"\frac", r"\tfrac": r"\frac", r"\cfrac": r"\frac", r"\nicefrac": r"\frac", r"\sfrac": r"\frac",
    r"\dbinom": r"\binom", r"\tbinom": r"\binom", r"\cr": r"\\", r"\newline": r"\\", r"\tabularnewline": r"\\",
    r"\sp": "^", r"\sb": "_",
}  # fmt: skip
DOUBLE_BARS = (r"\|", r"\Vert", "‖")
INFIX = {r"\over": "FRACTION", r"\choose": "BINOMIAL"}
ACCENTS = {
    r"\hat": "hat", r"\widehat": "hat", r"\bar": "bar", r"\overline": "bar", r"\tilde": "tilde",
    r"\widetilde": "tilde", r"\check": "check", r"\dot": "dot", r"\ddot": "ddot", r"\breve": "breve",
    r"\underline": "under", r"\vec": "bold",
}  # fmt: skip
FONTS = {
    **dict.fromkeys(_commands("mathbf boldsymbol bm pmb mathbfit symbf"), "bold"),
    **dict.fromkeys(_commands("mathbb mathbbm mathds Bbb"), "double"),
    **dict.fromkeys(_commands("mathcal mathscr mathfrak"), "cal"),
    **dict.fromkeys(_commands("mathrm mathsf mathit mathtt operatorname mathnormal"), ""),
}
FONT_SWITCHES = {r"\rm": r"\mathrm", r"\sf": r"\mathsf", r"\it": r"\mathit", r"\tt": r"\mathtt",
                 r"\bf": r"\mathbf", r"\cal": r"\mathcal"}  # fmt: skip
TEXTS = _commands("text textrm textit textbf textsf texttt textsc textnormal textup mbox hbox emph fbox")
ASIDES = _commands("intertext shortintertext")
SIZES = _commands("""left right middle big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm biggm
    Biggm mleft mright""")
SPACES = _commands(", ; : > thinspace medspace thickspace enspace") | {"~", "\\ ", "\xa0"}
DROPPED = _commands("""! displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag small
    footnotesize scriptsize tiny large Large LARGE normalsize allowbreak nobreak displaybreak pause qedhere qed
    negthinspace strut mathstrut relax protect hline noindent xspace / - boldmath centering
    checkmark square blacksquare Box""")
# Dropped with one argument.
DROPPED_WITH_ARGUMENT = _commands("""label tag color phantom hphantom vphantom vspace mspace eqref ref footnote
    noalign""")
# Their argument stays, after this many that do not.
WRAPPERS = {
    **dict.fromkeys(_commands("""boxed alert ensuremath mathop mathrel mathbin mathord mathopen mathclose smash cancel
        bcancel xcancel lefteqn shoveleft shoveright mathclap mathllap mathrlap Aboxed uncover visible structure
        onslide"""), 0),
    **dict.fromkeys(_commands("textcolor colorbox mathcolor"), 1),
}  # fmt: skip
OVERLAPS = _commands("llap rlap")
BRACES = _commands("underbrace overbrace underbracket overbracket")
STACKS = _commands("stackrel overset underset")
ARROWS = _commands("xrightarrow xleftarrow")

ALIGNMENTS = words("""
    equation displaymath math align alignat flalign gather multline eqnarray aligned alignedat gathered split
    multlined dmath IEEEeqnarray
""")
WITH_COLUMNS = frozenset(("alignat", "alignedat", "array", "IEEEeqnarray", "tabular"))
CASES = frozenset(("cases", "dcases"))
