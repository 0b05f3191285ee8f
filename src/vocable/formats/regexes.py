"""Other engines' regexes, put into a dialect that means the same to them and to the `regex` package."""

import re
from typing import Literal

from vocable import limits, patterns
from vocable.errors import UnsupportedError, shown

Syntax = Literal["oniguruma", "fancy_regex"]  # tokenizer.json's, and tiktoken's

_PART = re.compile(
    r"\\[pPx]\{[^{}]*\}|\\.|\[\^?\]?|\(\?[a-zA-Z-]+[:)]|\{[0-9]+(?:,[0-9]*)?\}\+?|\{,[0-9]+\}|&&|--|~~|.", re.DOTALL
)
# Oniguruma's \w has no joiners, and outside a class it has six numbers from Latin-1.
_WORD_IN_CLASS = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}"
_WORD = f"[{_WORD_IN_CLASS}²³¹¼-¾]"
_OUTSIDE: dict[Syntax, dict[str, str]] = {
    "oniguruma": {
        "^": r"(?:\A|(?<=\n)(?!\z))",
        "$": r"(?![^\n])",
        r"\w": _WORD,
        r"\W": f"[^{_WORD[1:]}",
        r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
        r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
        r"\h": "[0-9A-Fa-f]",
        "{": r"\{",
    },
    "fancy_regex": {"^": r"\A", "$": r"\z", r"\h": "[0-9A-Fa-f]", "{": r"\{"},
}
_INSIDE: dict[Syntax, dict[str, str]] = {
    "oniguruma": {r"\w": _WORD_IN_CLASS, r"\W": r"\W\u200c\u200d", r"\h": "0-9A-Fa-f"},
    "fancy_regex": {r"\h": "0-9A-Fa-f"},
}
_SHARED_ESCAPES = "sSdDwWbBpPnrtfvaAzxuU"


def translate(pattern: str, syntax: Syntax, *, where: str) -> str:
    """Return `pattern` for the `regex` package. Raises UnsupportedError for a construct that it reads otherwise.

    >>> translate(r"[^a[\\x{3002}]]+$", "fancy_regex", where="")
    '[^a。]+\\\\z'
    """
    if patterns.scanner_for(pattern) and not (syntax == "oniguruma" and r"\w" in pattern):
        return pattern
    limits.check(len(pattern), limits.REGEX_CHARS, what="the length of the pattern", where=where)
    parts, depth = [], 0
    for part in _PART.findall(pattern):
        rewritten = (_INSIDE if depth else _OUTSIDE)[syntax].get(part)
        if rewritten is None:
            rewritten = _translate_part(part, depth, syntax)
        if rewritten is None:
            raise UnsupportedError(
                f"{where}: the regex {shown(pattern)} has {shown(part)}, which vocable cannot reproduce"
            )
        depth += part.startswith("[") - (part == "]" and depth > 0)
        parts.append(rewritten)
    if re.search(r"\[:\^?[a-z]+:\]", pattern):
        raise UnsupportedError(f"{where}: the regex {shown(pattern)} has a POSIX class, which vocable cannot reproduce")
    return "".join(parts)


def _translate_part(part: str, depth: int, syntax: Syntax) -> str | None:
    """Return a part in the shared dialect, or None if it has no form there. `depth` counts the open classes."""
    if code := re.fullmatch(r"\\x\{0*([0-9A-Fa-f]{1,5}|10[0-9A-Fa-f]{4})\}", part):
        value = int(code[1], 16)
        return f"\\x{value:02x}" if value < 0x80 else None if 0xD800 <= value <= 0xDFFF else chr(value)
    if part.startswith("\\"):
        is_word_edge = syntax == "fancy_regex" and part in (r"\<", r"\>")
        is_unknown = part[1:2].isascii() and part[1:2].isalpha() and part[1] not in _SHARED_ESCAPES
        return None if is_word_edge or is_unknown else part
    if depth:  # a class inside a class adds its members
        nested = {"[": "", "]": "]" if depth == 1 else ""}
        return nested.get(part, None if part.startswith("[") or part in ("&&", "--", "~~") else part)
    if part.startswith("(?"):  # `m` means one thing to Oniguruma and another to the rest
        return part if set(part[2:-1]) <= set("i-" if syntax == "oniguruma" else "is-") else None
    # Oniguruma reads {1,3}+ as a repeat of a repeat, not as possessive.
    return None if syntax == "oniguruma" and part.endswith("}+") else part
