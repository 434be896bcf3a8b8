"""The tokens of some mathematics as lexemes: decoration is dropped, and every argument is put in braces."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections import deque
from collections.abc import Container, Iterable

from symprior.core.errors import InputError
from symprior.parsing.latex import commands
from symprior.parsing.latex.cases import as_cases
from symprior.parsing.latex.lexemes import Lexeme, with_depths
from symprior.parsing.latex.tokens import (
    Place,
    Tokens,
    argument,
    optional,
    peek,
    place_of,
    placed,
    skip,
    tokens_of,
    up_to,
)
from symprior.parsing.syntax import DEEPEST_NESTING, plain_name

_NUMBER = re.compile(r"[1-9]\d{0,2}((,|\{,\}|\\,)\d{3})+(?!\d)(\.\d+)?|\d+(\{,\}\d+|\.\d+)?|\.\d+", re.ASCII)
_SPACED_NUMBER = re.compile(r"\d( ?\d){0,99}( ?\. ?\d( ?\d){0,99})?(?! ?\d)", re.ASCII)
_TAG = re.compile(r"[(\[]\d{1,2}[)\]] ?($|\\\\|\\end)")  # an equation's number, or its marks
_LONGEST_NUMBER = 1_100
_STRUCTURE = ("RELATION", "IMPLIES", "CELL", "ROW", "BAR", "TEXT", "SEPARATOR")


def lexemes_of(tokens: Iterable[str], names: Container[str] = ()) -> list[Lexeme]:
    """This never fails: what cannot be read is UNKNOWN. A run of letters among `names` is one name."""
    tokens = list(tokens)
    both = {token for token in tokens if token.startswith(r"\var") and "\\" + token[4:] in tokens}
    # φ and ϕ have one name, so a formula that tells them apart cannot be read.
    return _Lexer(
        (placed(f"{t} beside \\{t[4:]}", place_of(t)) if t in both else t for t in tokens), names, 0
    ).all()


class _Lexer:
    def __init__(self, tokens: Iterable[str], names: Container[str], depth: int, brackets: int = 0) -> None:
        self.tokens: Tokens = deque(tokens)
        self.names, self.depth, self.brackets = names, depth, brackets
        self.found: list[Lexeme] = []
        self.place = Place()

    def all(self) -> list[Lexeme]:
        while peek(self.tokens):
            token = self.tokens.popleft()
            self.place = place_of(token)
            try:
                self._read(token)
            except InputError as error:
                self._add("UNKNOWN", str(error))
        return self.found

    def _add(self, kind: str, value: str = "") -> None:
        self.brackets += (kind == "OPEN") - (kind == "CLOSE")
        self.found.append(Lexeme(kind, value, self.place))

    def _inner(self, tokens: Iterable[str]) -> list[Lexeme]:
        if self.depth >= DEEPEST_NESTING:
            raise InputError(f"the formula is nested too deeply; the limit is {DEEPEST_NESTING} levels")
        return _Lexer(tokens, self.names, self.depth + 1).all()

    def _braced(self, inner: Iterable[Lexeme]) -> list[Lexeme]:
        return [Lexeme("BRACE", "{", self.place), *inner, Lexeme("END_BRACE", "}", self.place)]

    def _argument(self, command: str) -> list[str]:
        r"""As TeX takes it, but for x^\frac12 and x_\mathrm{a}, which work too."""
        found = argument(self.tokens, command)
        if len(found) == 1 and command in "^_" and (count := _arity(found[0])):
            for _ in range(count):
                found += ["{", *argument(self.tokens, found[0]), "}"]
        return found

    def _command(self, kind: str, value: str, *arguments: list[str]) -> None:
        inner = [self._braced(self._inner(tokens)) for tokens in arguments]
        self._add(kind, value)
        self.found += itertools.chain(*inner)

    def _read(self, token: str) -> None:
        if token in commands.SYNONYMS:
            self.tokens.extendleft(
                placed(t, self.place) for t in reversed(tokens_of(commands.SYNONYMS[token]))
            )
        elif token in ("^", "_") or (token == "*" and self.tokens and self.tokens[0] == "*"):
            self._script(token)
        elif token in (":", "=") and peek(self.tokens) == ":="[token == ":"]:
            self.tokens.popleft()
            self._add("RELATION", ":=")
        elif token in ("<", ">", "=") and skip(self.tokens, "="):
            self._add("RELATION", (token + "=").replace("==", "="))
        elif token == r"\nabla" and skip(self.tokens, "_"):
            self._command("FRACTION", "", [r"\partial"], [r"\partial", *self._argument("_")])
        elif token in commands.SIMPLE:
            self._add(*commands.SIMPLE[token])
        elif token in commands.DOUBLE_BARS:
            self._add("CLOSE" if sum(x.value == "norm" for x in self.found) % 2 else "OPEN", "norm")
        elif token == "{":
            self._group(self._inner(up_to("}", self.tokens)))
        elif token in commands.SPACES:
            self._space()
        elif token.isspace() or token in commands.DROPPED:
            pass
        elif token[0] == "\\":
            self._named_command(token)
        elif token in "0123456789.":
            self._number(token)
        elif token.isalpha():
            self._letters(token)
        else:
            raise InputError(f"{token} cannot be read here")

    def _named_command(self, token: str) -> None:
        tokens = self.tokens
        if token in (r"\frac", r"\binom"):
            kind = "FRACTION" if token == r"\frac" else "BINOMIAL"
            self._command(kind, "", argument(tokens, token), argument(tokens, token))
        elif token in commands.INFIX:
            above, self.found = self._braced(self.found), []
            self._add(commands.INFIX[token])
            self.found += [*above, *self._braced(self._inner(self._rest()))]
        elif token == r"\sqrt":
            self._command("ROOT", "", optional(tokens) or ["2"], self._argument("^"))
        elif token in commands.ACCENTS:
            self._command("ACCENT", commands.ACCENTS[token], self._argument("^"))
        elif token in commands.FONTS:
            skip(tokens, "*")
            self._font(commands.FONTS[token], argument(tokens, token))
        elif token in commands.FONT_SWITCHES:
            self._font(commands.FONTS[commands.FONT_SWITCHES[token]], self._rest())
        elif token in commands.TEXTS or token in commands.OVERLAPS:
            self._text(argument(tokens, token))
        elif token in commands.STACKS:
            self._stack(argument(tokens, token), self._inner(argument(tokens, token)))
        elif token in (r"\begin", r"\end"):
            self._environment(token, "".join(argument(tokens, token)).strip(" *"))
        elif token == r"\not":
            argument(tokens, token)
            self._add("RELATION", "?")
        else:
            self._decoration(token)

    def _decoration(self, token: str) -> None:
        tokens = self.tokens
        if token in commands.SIZES:
            if not skip(tokens, ".") and commands.SIMPLE.get(peek(tokens), [""])[0] == "BAR":
                tokens.popleft()
                self._add("BAR", {r"\left": "(|", r"\right": ")|"}.get(token, "|"))
        elif token == r"\\":
            skip(tokens, "*")
            if re.match(r"\[ ?-?[\d.]+ ?(pt|em|ex|mm|cm|in|\\)", "".join(itertools.islice(tokens, 12))):
                optional(tokens)
            self._add("ROW")
        elif token in commands.DROPPED_WITH_ARGUMENT or token == r"\hspace":
            skip(tokens, "*")
            argument(tokens, token)
            if token == r"\hspace":
                self._add("GAP")
        elif token in commands.WRAPPERS:
            if skip(tokens, "<"):  # a slide's overlay
                up_to(">", tokens)
            *_, kept = [argument(tokens, token) for _ in range(commands.WRAPPERS[token] + 1)]
            self._group(self._inner(kept))
        elif token in commands.BRACES:
            self._group(self._inner(argument(tokens, token)), is_seen=True)
            if skip(tokens, "_") or skip(tokens, "^"):
                self._argument("^")
        elif token in commands.ASIDES:
            self._add("ROW")
            self._text([*argument(tokens, token), " ", "."])
            self._add("ROW")
        elif token in commands.ARROWS:
            optional(tokens)
            argument(tokens, token)
            self._add("RELATION", "→")
        else:
            raise InputError(f"{token} is not a command that symprior knows")

    def _rest(self) -> list[str]:
        rest, self.tokens = list(self.tokens), deque()
        return rest

    def _space(self) -> None:
        count = 1
        while peek(self.tokens) in commands.SPACES:
            self.tokens.popleft()
            count += 1
        if count > 2 or _TAG.match(self._ahead(12)):
            self._add("GAP")

    def _script(self, token: str) -> None:
        if token == "*":
            self.tokens.popleft()
        is_bare = peek(self.tokens) != "{"
        script = self._argument("^")
        if is_bare and script == ["-"] and self._ahead(1).strip(" ,.;)]}=&$"):
            raise InputError(f"TeX takes only the minus sign after {token}; put the rest in braces too")
        if not "".join(script).strip():
            return
        if script == [">", "0"]:  # of ℝ
            script = ["+"]
        self._command("SUB" if token == "_" else "SUP", token, script)
        if is_bare and script[0].isdigit() and (more := re.match(r"\d*\.?\d+", self._ahead(20), re.ASCII)):
            self._take(len(more[0]))
            self._add("MORE_DIGITS", more[0])

    def _ahead(self, count: int) -> str:
        return "".join(itertools.islice(self.tokens, count))

    def _take(self, characters: int) -> None:
        while characters > 0:
            characters -= len(self.tokens.popleft())

    def _number(self, first: str) -> None:
        text = first + "".join(
            itertools.takewhile(_may_be_in_a_number, itertools.islice(self.tokens, 2 * _LONGEST_NUMBER))
        )
        if (spaced := _SPACED_NUMBER.match(text)) and " " in spaced[0]:  # TeX prints 1 . 3 2 as 1.32
            self._take(len(spaced[0]) - 1)
            return self._add("NUMBER", spaced[0].replace(" ", ""))
        if self.brackets > 0:  # Beta(2,300) has two arguments
            text = re.split(r"(?<![{\\]),", text)[0]
        if text.startswith(".."):
            self._take(len(text) - len(text.lstrip(".")) - 1)
            if not (self.found and self.found[-1].kind == "NUMBER" and "." in self.found[-1].value):
                self._add("DOTS", "...")
        elif number := _NUMBER.match(text):
            self._take(len(number[0]) - 1)
            if len(number[0]) > _LONGEST_NUMBER:
                raise InputError("this number is too long")
            digits = re.sub(r"[{\\]?,}?", "", number[0]) if number[1] else number[0].replace("{,}", ".")
            self._add("NUMBER", digits)
            if "." in digits and commands.SIMPLE.get(peek(self.tokens)) == ("DOTS", "..."):
                self.tokens.popleft()  # 0.393…
        else:
            self._add("STOP", ".")
        return None

    def _letters(self, first: str) -> None:
        """A run of letters is a product, unless it is a word that we know."""
        if not first.isascii():
            name = plain_name(first)
            if name.partition("_")[0] not in commands.GREEK and not re.fullmatch(r"[A-Za-z](_\w+)?", name):
                raise InputError(f"{unicodedata.name(first, first).lower()} cannot be read here")
            return self._add("NAME", name)
        run = first + "".join(itertools.takewhile(lambda t: t.isascii() and t.isalpha(), self.tokens))
        spelling = re.match(r"\w*", first + self._ahead(40))
        if spelling and spelling[0] in self.names and "_" not in spelling[0]:
            run = spelling[0]
        self._take(len(run) - 1)
        is_called = peek(self.tokens) in ("(", "[", r"\{", *commands.SIZES)
        if run in self.names or (run in commands.GREEK and len(run) > 2 and not is_called):
            return self._add("NAME", run)
        words = (*commands.BARE_WORDS, *commands.FUNCTION_WORDS) if is_called else ("log", "const")
        word = max((w for w in words if run.endswith(w) and (w == run or w in ("exp", "log", "ln", "Var", "Cov"))),
                   key=len, default="")  # fmt: skip
        for k, letter in enumerate(run.removesuffix(word)):
            self.found.append(Lexeme("NAME", letter, self.place, touches=k > 0))
        return self._word(word) if word else None

    def _word(self, word: str) -> None:
        if word in commands.FUNCTION_WORDS:
            self._add("FUNCTION", commands.FUNCTION_WORDS[word])
        else:
            self._add("NAME" if len(word) == 1 or word in self.names else "WORD", word)

    def _group(self, inner: list[Lexeme], *, is_seen: bool = False) -> None:
        """Braces are not printed, so they cannot hide a relation, or half of a pair of brackets."""
        outside = [lexeme.kind for lexeme, depth in with_depths(inner) if not depth]
        kinds = [lexeme.kind for lexeme in inner]
        if self._follows_the_unknown():
            self.found += self._braced(inner)
        elif len(inner) < 2 or kinds.count("OPEN") != kinds.count("CLOSE") or set(outside) & set(_STRUCTURE):
            self.found += inner
        elif is_seen and "SIGN" in outside and inner[0].kind != "SIGN":
            self.found += [Lexeme("OPEN", "(", self.place), *inner, Lexeme("CLOSE", ")", self.place)]
        else:
            self.found += self._braced(inner)

    def _follows_the_unknown(self) -> bool:
        """Then a group may be an argument, which a macro that we have not seen would put in brackets."""
        return bool(self.found) and self.found[-1].kind == "UNKNOWN"

    def _font(self, mark: str, tokens: list[str]) -> None:
        word = "".join(token for token in tokens if token != " ")
        if re.fullmatch(r"[A-Za-z][-A-Za-z]+", word):
            self._word(word)
        elif re.fullmatch(r"[A-Za-z]([-A-Za-z .~]|\\[ ,;])+", word) and re.search("[A-Za-z]{2}", word):
            self._add("TEXT", word)
        elif mark:
            self._command("ACCENT", mark, tokens)
        else:
            self._group(self._inner(tokens))

    def _text(self, tokens: list[str]) -> None:
        """Words, with any mathematics among them."""
        parts: list[list[str]] = [[]]
        for token in tokens:
            if token in ("$", r"\(", r"\)"):
                parts.append([])
            elif len(parts) % 2 == 0 or token[0] not in "\\{}":
                parts[-1].append(token)
        words = ["".join(part) for part in parts[::2]]
        formulas = [self._inner(part) for part in parts[1::2]]
        if len(parts) == 1 and re.fullmatch(r"[A-Za-z][-A-Za-z]*|\s*[A-Z][-A-Za-z]+\s*", words[0]):
            return self._word(words[0].strip())
        if len(parts) == 1 and re.fullmatch(r"[\d.]+", words[0]):
            return self._group(self._inner(tokens))
        is_plain = all(lexeme.kind != "RELATION" for formula in formulas for lexeme in formula)
        if len(formulas) < 2 and is_plain and not "".join(words).strip() and r"\small" not in tokens:
            return self._group(formulas[0] if formulas else [])
        for said, formula in itertools.zip_longest(words, formulas, fillvalue=()):
            self._add("TEXT", str(said))
            self.found += (lexeme._replace(is_in_text=True) for lexeme in formula)
        return None

    def _stack(self, label: list[str], below: list[Lexeme]) -> None:
        """A relation keeps its meaning under a reference, but = under a word may mean anything."""
        if len(below) != 1 or below[0].kind not in ("RELATION", "IMPLIES"):
            raise InputError("something is stacked on what is not a relation")
        said = "".join(t for t in label if t[0] not in "\\{} .").lower()
        is_reference = re.fullmatch(r"\(.*\)|\d+|\*+", said)
        value = below[0].value
        if value == "~":
            value = "~iid" if re.match("iid|ind", said) else "?"
        elif value in ("=", "∝") and not is_reference:
            value = ":=" if value == "=" else "?"
        self.found.append(below[0]._replace(value=value))

    def _environment(self, command: str, name: str) -> None:
        is_opening = command == r"\begin"
        if is_opening and name in commands.WITH_COLUMNS:
            optional(self.tokens)
            argument(self.tokens, command)
        elif is_opening and name.endswith("ed") and self._ahead(3) in ("[t]", "[b]", "[c]"):
            optional(self.tokens)
        before = self.found[-1][:2] if self.found else ("ROW", "")
        is_case = before == ("OPEN", "{") and name in ("array", "matrix", "aligned")
        if not is_opening:
            return
        if name in commands.CASES or is_case:
            body = self._inner(self._body(name))
            del self.found[len(self.found) - is_case :]
            self._add("CASES")
            self.found += as_cases(body)
            self._add("END_CASES")
        elif name not in commands.ALIGNMENTS and not (name == "array" and before[0] == "ROW"):
            self._body(name)
            self._add("MATRIX", "matrix")

    def _body(self, name: str) -> list[str]:
        body: list[str] = []
        depth = 1
        while self.tokens:
            token = self.tokens.popleft()
            depth += (token == r"\begin") - (token == r"\end")
            if not depth:
                argument(self.tokens, token)
                return body
            body.append(token)
        raise InputError(f"{name} is never ended")


def _may_be_in_a_number(token: str) -> bool:
    return token in "0123456789.,{}" or token in (" ", r"\,")


def _arity(command: str) -> int:
    if commands.SYNONYMS.get(command, command) == r"\frac":
        return 2
    return int(any(command in table for table in (commands.FONTS, commands.TEXTS, commands.ACCENTS)))
