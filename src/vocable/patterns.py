"""The well-known split patterns, and the `regex` package for a pattern that the core cannot run."""

import re
from collections.abc import Callable

from vocable import limits
from vocable.errors import FormatError, LimitError, UsageError, shown

__all__ = [
    "BERT",
    "BERT_CJK",
    "BRACKETS",
    "CL100K",
    "DEEPSEEK",
    "DEEPSEEK_CJK",
    "DEEPSEEK_NUMBERS",
    "DIGIT",
    "DLIB_BLANKS",
    "GPT2",
    "HAN",
    "LLAMA3",
    "NAMED",
    "O200K",
    "PUNCTUATION",
    "PYTHON_WHITESPACE",
    "QWEN",
    "SPACE_RUNS",
    "WHITESPACE",
    "WIDE_CJK",
    "WORDS",
    "character_class",
    "regex_matcher",
    "resolve_pattern",
    "scanner_for",
]

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# llama.cpp's spelling of how LLAMA3 starts, where (?i) takes the long s too.
ASCII_CONTRACTIONS = "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])"
QWEN = LLAMA3.replace(r"\p{N}{1,3}", r"\p{N}")
# As LLAMA3, except that whitespace at the end of the text is one pre-token, line ends and all.
CL100K = LLAMA3.replace(r"|\s*[\r\n]+", r"|\s+\z|\s*[\r\n]+")
O200K = (
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
DEEPSEEK_NUMBERS = r"\p{N}{1,3}"
DEEPSEEK_CJK = "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+"
DEEPSEEK = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"""
    r"| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
WHITESPACE = r"\s+"
PYTHON_WHITESPACE = r"[\s\x1c-\x1f]+"
SPACE_RUNS = r" {2,}"
DLIB_BLANKS = r"[ \t\r\n]"
DIGIT = r"\p{Number}"  # Hugging Face's Digits, which knows a newer Unicode than its \p{N}
PUNCTUATION = r"[\p{P}!-/:-@\[-`{-~]"
BERT = PUNCTUATION + r"|[^\s\p{P}!-/:-@\[-`{-~]+"  # keep the matches, drop the rest
WORDS = r"\w+|[^\w\s]+"  # the same
BRACKETS = r"\[[^\[\]]+\]|<[^<>]+>|\{[^{}]+\}"  # WeNet's non-language symbols

NAMED = {"gpt2": GPT2, "cl100k": CL100K, "o200k": O200K}
# Also by the name of a vocabulary that uses them.
_BY_NAME = NAMED | {"llama3": LLAMA3, "llama4": O200K, "qwen": QWEN, "cl100k_base": CL100K}
_BY_NAME |= dict.fromkeys(("r50k_base", "p50k_base", "p50k_edit"), GPT2)
_BY_NAME |= dict.fromkeys(("o200k_base", "o200k_harmony"), O200K)

_Ranges = tuple[tuple[int, int], ...]  # as vocable.spec has it, which is slow to import
HAN: _Ranges = ((0x4E00, 0x9FFF),)  # WeNet's idea of CJK
WIDE_CJK: _Ranges = (  # icefall's
    (0x1100, 0x11FF),
    (0x2E80, 0xA4CF),
    (0xA840, 0xD7AF),
    (0xF900, 0xFAFF),
    (0xFE30, 0xFE4F),
    (0xFF65, 0xFFDC),
    (0x20000, 0x2FFFF),
)
BERT_CJK: _Ranges = (  # as tokenizers has them, where the sixth range starts 0x100 too late
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x2A6DF),
    (0x2A700, 0x2B81F),
    (0x2B920, 0x2CEAF),
    (0x2F800, 0x2FA1F),
)

_NAMES = {
    GPT2: "gpt2",
    LLAMA3: "llama3",
    QWEN: "qwen",
    CL100K: "cl100k",
    O200K: "o200k",
    DEEPSEEK_NUMBERS: "three_numbers",
    DEEPSEEK_CJK: "han_and_kana",
    DEEPSEEK: "deepseek",
    WHITESPACE: "whitespace",
    PYTHON_WHITESPACE: "python_whitespace",
    SPACE_RUNS: "space_runs",
    DLIB_BLANKS: "ascii_blank",
    DIGIT: "digit",
    PUNCTUATION: "punctuation",
    BERT: "bert",
    WORDS: "words",
    BRACKETS: "brackets",
    # Other spellings of the same patterns: tiktoken's, and those with real line ends in the JSON.
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s": "gpt2",
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+": "gpt2",
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s": "cl100k",
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*"
    r"|\s*[\r\n]|\s+(?!\S)|\s+": "llama3",
    DEEPSEEK.replace(r"\r\n", "\r\n"): "deepseek",
}


def character_class(ranges: _Ranges) -> str:
    r"""Return `ranges` as the inside of a regex's character class. One that holds no character is left out.

    Args:
        ranges: Pairs of the first and last code point.

    Examples:
        >>> print(character_class(((97, 122),)))
        \U00000061-\U0000007a
    """
    valid = ((first, min(last, 0x10FFFF)) for first, last in ranges)
    return "".join(f"\\U{first:08x}-\\U{last:08x}" for first, last in valid if first <= last)


def resolve_pattern(pattern: str) -> str:
    """Return the regex that `pattern` names, in any letter case, or `pattern` itself if it is a regex.

    Args:
        pattern: A name such as "cl100k", or a regex.

    Raises:
        UsageError: It is a word that names no pattern. As a regex it would match only itself.

    Examples:
        >>> resolve_pattern("Llama3") == LLAMA3, resolve_pattern("[a-z]+")
        (True, '[a-z]+')
    """
    if pattern.lower() not in _BY_NAME and re.fullmatch(r"([\w ./-]*\w[\w ./-]*)?", pattern[:200]):
        raise UsageError(f"pattern must be a regex or one of {', '.join(_BY_NAME)}, not {shown(pattern)}")
    return _BY_NAME.get(pattern.lower(), pattern)


def scanner_for(pattern: str) -> str | None:
    """Return the name of `pattern` if it is a well-known one. The core runs all of these, and most others.

    Args:
        pattern: A regex.

    Examples:
        >>> scanner_for(GPT2), scanner_for("a+")
        ('gpt2', None)
    """
    return _NAMES.get(pattern)


def regex_matcher(pattern: str) -> Callable[[str], list[tuple[int, int]]]:
    """Return a function from a text to the (start, end) of each match of `pattern`, in characters.

    Args:
        pattern: A regex in the dialect of the `regex` package.

    Raises:
        FormatError: The pattern is invalid.
        LimitError: The pattern is huge. The returned function raises it too, if matching takes too long.

    Examples:
        >>> regex_matcher("a+")("baab")
        [(1, 3)]
    """
    import regex

    where = f"the pattern {shown(pattern)}"
    limits.check(len(pattern), limits.REGEX_CHARS, what="its length", where=where)
    # The compiler unrolls the least count of each repeat, so nested ones could take all memory.
    unrolled = 1
    for count in regex.findall(r"(?<!\\[xuNpP])\{\s*(\d+)", pattern):
        unrolled *= max(int(count[:10]), 1)
        limits.check(unrolled, limits.REGEX_REPEATS, what="the product of its repeat counts", where=where)
    try:
        compiled = regex.compile(pattern)
    except Exception as error:  # not only regex.error: odd flags and deep nesting raise built-in kinds
        raise FormatError(f"{where} is not a valid regex: {error}") from None

    def matches(text: str) -> list[tuple[int, int]]:
        seconds = limits.REGEX_SECONDS * (1 + len(text) / 1e6)
        try:
            return [match.span() for match in compiled.finditer(text, timeout=seconds)]
        except (TimeoutError, MemoryError):
            raise LimitError(f"{where} ran past its limit of {seconds:.0f} s, or of memory, on {shown(text)}") from None

    return matches
