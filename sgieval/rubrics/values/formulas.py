"""Formulas, compared by their values at fixed points.

Nothing is simplified or expanded, and arithmetic is in floating point, so the work is a fixed multiple of
the length: `9^9^9^9` overflows at once. `MAX_TOKENS` is therefore a time limit that needs no signal or
subprocess, and holds on every thread.
"""

import math
import operator
import random
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from sgieval.rubrics.values.notation import GREEK

MAX_TOKENS = 300
ROUNDING = 1e-9
"""The relative gap that floating-point arithmetic may leave between two forms of one value."""

_POINTS = 12
_FEWEST_POINTS = 3
_LONGEST_PRODUCT = 3
"""`nRT` is a product of symbols; a longer run of letters is a word."""

Point = Mapping[str, float]
_Term = Callable[[Point], float]

_FUNCTIONS: dict[str, Callable[[float], float]] = {
    **{name: getattr(math, name) for name in ("sqrt", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"{arc}{name}": getattr(math, f"a{name}") for arc in ("a", "arc") for name in ("sin", "cos", "tan")},
    "ln": math.log,
    "log": math.log,
    "log10": math.log10,
    "log2": math.log2,
    "abs": abs,
    "√": math.sqrt,
    "log_10": math.log10,
    "log_2": math.log2,
    "sec": lambda x: 1 / math.cos(x),
    "csc": lambda x: 1 / math.sin(x),
    "cot": lambda x: 1 / math.tan(x),
}
_CONSTANTS = {"π": math.pi, "e": math.e}


def _longest_first(names: Iterable[str]) -> str:
    return "|".join(sorted(names, key=len, reverse=True))


_TOKEN = re.compile(
    rf"\s*(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|{_longest_first(_FUNCTIONS)}"
    rf"|(?P<letter>{_longest_first(GREEK)}|[^\W\d_])(?P<index>(?:_(?:\d+|[A-Za-z]+)|\d+)?'*)|[-+*/^()\[\]!°])"
)
_WORD = re.compile(rf"[A-Za-z]{{{_LONGEST_PRODUCT + 1}}}")
_NOT_SYMBOLS = re.compile(rf"{_longest_first([*_FUNCTIONS, *GREEK])}|_[A-Za-z]+")
_NOT_ARITHMETIC = re.compile(r"(?:[\d.]+(?: ?- ?[\d.]+)+|\d+/\d+/\d+|[A-Z]\w*-\d+)(?![\w.]| ?[-+*/^(])")
"""A range such as 5-10, a date, or a name such as U-235."""
_CLOSERS = {"(": ")", "[": "]"}


@dataclass(frozen=True)
class Formula:
    term: _Term
    variables: frozenset[str]
    ambiguous: bool
    """It can be read two ways, as `1/2x` and `log x` can, so a mismatch proves nothing."""

    def at(self, point: Point) -> float | None:
        try:
            value = self.term(point)
        except (ArithmeticError, ValueError):
            return None
        return value if math.isfinite(value) else None


def read_formula(text: str) -> Formula | None:
    """The formula in plain notation. An equation is read as its left side less its right."""
    if _WORD.search(_NOT_SYMBOLS.sub(" ", text)) or _NOT_ARITHMETIC.match(text):
        return None
    if text.count("=") == 1:
        text = "({})-({})".format(*text.split("="))
    tokens: list[str] = []
    position, end = 0, len(text.rstrip())
    while position < end:
        match = _TOKEN.match(text, position)
        if not match or len(tokens) == MAX_TOKENS:
            return None
        letter = match["letter"]
        tokens.append(GREEK.get(letter, letter) + match["index"] if letter else match[0].strip())
        position = match.end()
    try:
        return _Parser(tokens).formula()
    except (SyntaxError, ValueError, RecursionError):
        return None


def same_formula(first: Formula, second: Formula, *, up_to_a_factor: bool = False) -> bool | None:
    """Whether two formulas agree everywhere that both are real. None if that cannot be told."""
    names = sorted(first.variables | second.variables)
    generator = random.Random(0)
    pairs = []
    for index in range(_POINTS):
        # Small and large values find the domain of a root; negative ones tell x from |x|.
        scale = (0.5, 2.0, 5.0, -1.5)[index % 4]
        point = {name: scale * generator.uniform(0.3, 1.7) for name in names}
        one, other = first.at(point), second.at(point)
        if one is not None and other is not None:
            pairs.append((scale, one, other))
    if len(pairs) < _FEWEST_POINTS or not any(one or other for _, one, other in pairs):
        return None
    factor = pairs[0][1] / pairs[0][2] if up_to_a_factor and pairs[0][1] and pairs[0][2] else 1.0
    misses = [(scale, a, factor * b) for scale, a, b in pairs if not _close(a, factor * b, ROUNDING)]
    if not misses:
        return True
    # Other symbols, rounded coefficients or a silent "x > 0" may each explain a mismatch.
    explicable = all(scale < 0 or _close(a, b, 0.01) for scale, a, b in misses)
    if explicable or first.variables != second.variables or first.ambiguous or second.ambiguous:
        return None
    return False


def _close(one: float, other: float, tolerance: float) -> bool:
    return math.isclose(one, other, rel_tol=tolerance)


def _binary(apply: Callable[[float, float], float], left: _Term, right: _Term) -> _Term:
    return lambda point: apply(left(point), right(point))


def _unary(apply: Callable[[float], float], inner: _Term) -> _Term:
    return lambda point: apply(inner(point))


def _constant(value: float) -> _Term:
    return lambda _: value


class _Parser:
    """Recursive descent, with multiplication by juxtaposition, which Python's own parser lacks."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens = ["", *reversed(tokens)]
        self._variables: set[str] = set()
        self._ambiguous = False

    def formula(self) -> Formula:
        term = self._sum()
        if self._next:
            raise SyntaxError
        return Formula(term, frozenset(self._variables), self._ambiguous)

    @property
    def _next(self) -> str:
        return self._tokens[-1]

    def _take(self, *options: str) -> str | None:
        return self._tokens.pop() if self._next in options else None

    def _at_operand(self) -> bool:
        return self._next not in ("", "+", "-", "*", "/", "^", ")", "]", "!", "°")

    def _sum(self) -> _Term:
        term = self._product()
        while sign := self._take("+", "-"):
            term = _binary(operator.add if sign == "+" else operator.sub, term, self._product())
        return term

    def _product(self) -> _Term:
        term, divided = self._signed(), False
        while (sign := self._take("*", "/")) or self._at_operand():
            if not sign and self._next[0].isdigit():
                raise SyntaxError  # "3 4" is two numbers, not twelve.
            self._ambiguous |= divided and not sign
            divided = sign == "/"
            term = _binary(operator.truediv if divided else operator.mul, term, self._signed())
        return term

    def _signed(self) -> _Term:
        if sign := self._take("+", "-"):
            return _unary(operator.neg if sign == "-" else operator.pos, self._signed())
        term = self._atom()
        while suffix := self._take("!", "°"):
            if suffix == self._next:
                raise SyntaxError  # 5!! is a double factorial or emphasis, and never (5!)!.
            term = _unary(math.radians if suffix == "°" else lambda x: math.gamma(x + 1), term)
        if self._take("^"):
            self._ambiguous |= self._next not in _CLOSERS and self._variables_follow()
            term = _binary(math.pow, term, self._signed())
        return term

    def _variables_follow(self) -> bool:
        """Whether the exponent goes on, as in `e^2t`."""
        ahead = [token for token in self._tokens[:-4:-1] if token != "-"]
        return len(ahead) > 1 and ahead[1][:1].isalpha()

    def _atom(self) -> _Term:
        if not self._at_operand():
            raise SyntaxError
        token = self._tokens.pop()
        if token in _CLOSERS:
            term = self._sum()
            if not self._take(_CLOSERS[token]):
                raise SyntaxError
            return term
        if token in _FUNCTIONS:
            return self._call(token)
        if token in _CONSTANTS:
            return _constant(_CONSTANTS[token])
        if token[0].isalpha():
            name = token.replace("_", "")
            self._variables.add(name)
            return operator.itemgetter(name)
        return _constant(float(token))

    def _call(self, name: str) -> _Term:
        self._ambiguous |= name == "log"
        exponent = self._atom() if self._take("^") else _constant(1)
        if self._next in _CLOSERS or name == "√":
            argument = self._atom()
        else:
            argument = self._signed()
            while self._at_operand() and self._next not in _FUNCTIONS:
                argument, self._ambiguous = _binary(operator.mul, argument, self._signed()), True
        return _binary(math.pow, _unary(_FUNCTIONS[name], argument), exponent)
