"""What `normalization=` and `case=` become in a trained Spec."""

import os
import zlib
from collections.abc import Mapping
from functools import cache
from typing import Literal

from vocable._io.files import StrPath, read_bytes, read_lines
from vocable.errors import FormatError, UsageError, shown
from vocable.spec import PieceNormalize, Step, UnicodeForm

# Building one takes seconds, so tools/make_charsmaps.py has done it.
BUILT_RULES = ("nmt_nfkc", "nfkc", "nmt_nfkc_cf", "nfkc_cf")
RULES = (*BUILT_RULES, "identity")
_FORMS: dict[str, Literal["NFC", "NFKC"]] = {"nfc": "NFC", "nfkc": "NFKC"}
_LAST_CASED = 0x1E943


def piece_normalizer(rule: str | Mapping[str, str], case: str | None = None) -> PieceNormalize:
    """Return the normalizer for a rule's name or {text: replacement}, which then changes each letter's `case`.

    Raises UsageError for an unknown name or a bad rule.
    """
    if not isinstance(rule, Mapping) and rule not in RULES:
        raise UsageError(f"normalization must be one of {', '.join(RULES)}, or a dict of rules, not {shown(rule)}")
    if isinstance(rule, str) and case not in ("upper", "lower"):
        return PieceNormalize(_load_charsmap(rule), rule)
    from vocable.training.charsmap import compile_rules

    charsmap = _load_charsmap(rule) if isinstance(rule, str) else compile_rules(rule)
    if case in ("upper", "lower"):
        change = str.upper if case == "upper" else str.lower
        letters = {letter: change(letter) for letter in map(chr, range(_LAST_CASED + 1)) if change(letter) != letter}
        charsmap = compile_rules(letters, over=charsmap, rewrite=lambda text: "".join(map(change, text)))
    return PieceNormalize(charsmap, "user_defined")


def steps(rule: str | Mapping[str, str] | None) -> tuple[Step, ...]:
    """Return the steps for `rule` where there is no SentencePiece normalizer to carry it. "nfc" is a rule too."""
    if rule is None or rule == "identity":
        return ()
    if isinstance(rule, str) and rule in _FORMS:
        return (UnicodeForm(_FORMS[rule]),)
    made = piece_normalizer(rule)
    spaces = {"add_dummy_prefix": False, "remove_extra_whitespaces": False, "escape_whitespaces": False}
    return (PieceNormalize(made.charsmap, made.name, (), **spaces),)


def read_rules(path: StrPath) -> dict[str, str]:
    """Return the rules in one of SentencePiece's TSV files: code points in hex, a tab, what they become.

    Raises FileError, or FormatError with the line.
    """
    rules = {}
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip() or line.startswith("#"):
            continue
        try:
            key, text = (_parse_hex(field) for field in [*line.split("\t"), ""][:2])
        except (ValueError, OverflowError):
            key = text = ""
        if not key:
            where = f"{os.fspath(path)}:{number}"
            raise FormatError(f"{where}: expected code points in hex, like '41 300<TAB>C0', but found {shown(line)}")
        rules[key] = text
    return rules


def _parse_hex(field: str) -> str:
    return "".join(chr(int(code.removeprefix("U+"), 16)) for code in field.split())


@cache
def _load_charsmap(rule: str) -> bytes:
    if rule == "identity":
        return b""
    return zlib.decompress(read_bytes(os.path.join(os.path.dirname(__file__), "charsmaps", f"{rule}.zlib")))
