"""LaTeX, Markdown, HTML and Unicode typography, rewritten as one plain notation."""

import re
import unicodedata
from collections import deque
from functools import lru_cache

MAX_CHARS = 2000
"""The longest text read as a value. With no loops in the notation, this also bounds the time."""

_MAX_DEPTH = 50

GREEK = dict(
    zip(
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
        "phi chi psi omega".split(),
        "αβγδεζηθικλμνξπρστυφχψω",
        strict=True,
    )
)
_WRAPPERS = frozenset(
    "text textbf textit textrm textsf texttt textnormal mathrm mathbf mathit mathsf mathtt boldsymbol bm "
    "operatorname boxed fbox mbox emph underline ce pu num si unit".split()
)
_FUNCTIONS = "sin cos tan sec csc cot sinh cosh tanh arcsin arccos arctan ln log exp"
_SYMBOLS = {
    **GREEK,
    **{f"var{name}": letter for name, letter in GREEK.items()},
    **{name.title(): letter.upper() for name, letter in GREEK.items()},
    **{name: f" {name}" for name in _FUNCTIONS.split()},
    **dict.fromkeys(["left", "right", "big", "Big", "bigl", "bigr", "displaystyle", "rm", "bf", "!"], ""),
    **dict.fromkeys(["quad", "qquad", ",", ";", ":", " ", "(", ")", "[", "]", "$"], " "),
    "times": "*",
    "cdot": "*",
    "div": "/",
    "pm": "±",
    "approx": "≈",
    "simeq": "≈",
    "sim": "≈",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
    "ne": "≠",
    "neq": "≠",
    "infty": "∞",
    "hbar": "ħ",
    "circ": "°",
    "degree": "°",
    "AA": "Å",
    "to": "→",
    "rightarrow": "→",
    "\\": "; ",
    **{character: character for character in "%{}_&#"},
}
_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("−–‐‑‒", "-"),
        **dict.fromkeys("×·⋅∙•∗", "*"),
        **dict.fromkeys("$€£¥`", " "),
        **dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff\u00ad", ""),
        "÷": "/",
        "⁄": "/",
        "’": "'",
        "‘": "'",
        "“": '"',
        "”": '"',
        "。": ".",
        "、": ",",
        "—": " - ",
    }
)
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|[^\\{}^_]+|.", re.DOTALL)
_SUPERSCRIPTS = re.compile("[⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ]+")
_BEFORE = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        # With one backslash in JSON, YAML or Python, a command's first letter became a control character.
        (r"\x08(?=[a-z])", r"\\b"),
        (r"\f(?=[a-z])", r"\\f"),
        (r"\t(?=imes|ext[a-z]*\{|heta|frac|au\b)", r"\\t"),
        (r"\r(?=ight|ho\b)", r"\\r"),
        (r"<sup>([^<]*)</sup>", r"^{\1}"),
        (r"<sub>([^<]*)</sub>", r"_{\1}"),
        (r"(?<=\d)(?:\{,\}|,\\!)(?=\d)", ","),
        (r"(?<=\d)\s*\\[dt]?frac\{(\d+)\}\{(\d+)\}", r" \1/\2"),
        (r"\\q?quad\s*(?=\\?\w+\s*=)", "; "),
        (r"\\begin\{[pb]matrix\}", "["),
        (r"\\end\{[pb]matrix\}", "]"),
        (r"\\(?:begin|end)\{(?:equation|align|aligned|gather)\*?\}", " "),
        # Between two operands, ** is Python's power. Anywhere else it is Markdown's bold.
        (r"(?<=[\w)])\*\*(?=[\w(-])|(?<=[\w)]) \*\* (?=[\w(-])", "^"),
        (r"\*\*+|(?<!\w)__|__(?!\w)", ""),
        (r"(?<![\w)*])\*(?=\w)([^*\n]*[\w.])\*(?![\w(])", r"\1"),
    ]
]
_AFTER = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"[^\S\n]+", " "),
        (r" ?\^ ?\(? ?° ?\)", "°"),
        (r" ?\^ ?°", "°"),
        (r"(?<=\d) : (?=\d)", ":"),
        (r"\^\((\d?[-+])\)", r"\1"),
        (r" ?\^ ?\( ?([-+]?) ?(\d+) ?\)", r"^\1\2"),
        (r"(?<![A-Za-z])([μ°]) (?=[A-Za-zΩ]{1,3}\b)(?!(?:and|or|to|in|at|of|for)\b)", r"\1"),
    ]
]


def plain(text: str) -> str:
    """`$1.2\\times10^{-3}\\,\\mathrm{m}$` and `1.2 × 10⁻³ m` both become `1.2*10^-3 m`, spaces aside."""
    return text.strip() if len(text) > MAX_CHARS else _rewrite(text)


@lru_cache(maxsize=1024)
def _rewrite(text: str) -> str:
    if not text.isascii():
        text = _SUPERSCRIPTS.sub(r"^{\g<0>}", text).replace("º", "°").replace("˚", "°")
        text = unicodedata.normalize("NFKC", re.sub("(?=[¼-¾⅐-⅞])", " ", text))
    for pattern, replacement in _BEFORE:
        text = pattern.sub(replacement, text)
    if "\\" in text or "^{" in text or "_{" in text:
        text = _latex(deque(_TOKEN.findall(text.replace("~", " "))), 0)
    text = text.translate(_TYPOGRAPHY)
    for pattern, replacement in _AFTER:
        text = pattern.sub(replacement, text)
    return text.strip()


def _latex(tokens: deque[str], depth: int) -> str:
    """The plain form of the tokens, up to the brace that closes this group."""
    pieces = []
    while tokens:
        token = tokens.popleft()
        if token == "}" and depth:
            break
        pieces.append(_expand(token, tokens, depth + 1))
    return "".join(pieces)


def _expand(token: str, tokens: deque[str], depth: int) -> str:
    if depth > _MAX_DEPTH:
        return token
    if token == "{":
        return _latex(tokens, depth)
    if token in "^_" and tokens and tokens[0] == "{":
        script = _argument(tokens, depth)
        return f"^({script})" if token == "^" else "_" + script.replace(" ", "")
    if not token.startswith("\\"):
        return token
    name = token[1:]
    if name in _WRAPPERS:
        return _argument(tokens, depth)
    if name in ("SI", "qty"):
        return f"{_argument(tokens, depth)} {_argument(tokens, depth)}"
    if name in ("frac", "dfrac", "tfrac", "cfrac"):
        return f"(({_argument(tokens, depth)})/({_argument(tokens, depth)}))"
    if name == "sqrt":
        if tokens and (degree := re.fullmatch(r"\[(\w+)\]", tokens[0])):
            tokens.popleft()
            return f"(({_argument(tokens, depth)})^(1/{degree[1]}))"
        return f" sqrt({_argument(tokens, depth)})"
    return _SYMBOLS.get(name, token + " ")


def _argument(tokens: deque[str], depth: int) -> str:
    """A braced group or, as in `\\frac12`, one character."""
    while tokens:
        token = tokens.popleft().lstrip()
        if token.startswith(("\\", "{")):
            return _expand(token, tokens, depth + 1)
        if token:
            if token[1:]:
                tokens.appendleft(token[1:])
            return token[0]
    return ""
