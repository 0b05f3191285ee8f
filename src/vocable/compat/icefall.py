"""icefall's `byte_utils`, and its CJK splitter.

The results are icefall's. `SentencePieceProcessor` runs a byte BPE model on these letters, as recipes expect, while
`vocable.load` does all the steps at once.
"""

import re

from vocable import patterns
from vocable.vocabulary import SPACE_MARK, byte_letters

__all__ = ["byte_decode", "byte_encode", "smart_byte_decode", "tokenize_by_CJK_char"]

_LETTERS = byte_letters("icefall").replace(SPACE_MARK, " ")
_BYTES = {letter: byte for byte, letter in enumerate(_LETTERS)} | {"⁇": 32}  # SentencePiece shows <unk> as ⁇
_WHITESPACE = re.compile(r"\s+")
_CJK = re.compile(f"([{patterns.character_class(patterns.WIDE_CJK)}])")


def byte_encode(x: str) -> str:
    """Return a letter for each UTF-8 byte of `x`, with each run of whitespace as one space.

    Args:
        x: The text.

    Examples:
        >>> byte_encode("好  ok")
        'ƌŋţ ok'
    """
    return _WHITESPACE.sub(" ", x).encode().decode("latin-1").translate(_LETTERS)


def byte_decode(x: str) -> str:
    """Return the text that the letters stand for, or "" if any of it is broken.

    Args:
        x: Letters from `byte_encode`.

    Raises:
        KeyError: A letter does not stand for a byte.

    Examples:
        >>> byte_decode("ƌŋţ ok"), byte_decode("ƌŋ ok")
        ('好 ok', '')
    """
    try:
        return bytes(map(_BYTES.__getitem__, x)).decode()
    except UnicodeDecodeError:
        return ""


def smart_byte_decode(x: str) -> str:
    """Return every whole character that the letters stand for.

    Args:
        x: Letters from `byte_encode`.

    Raises:
        KeyError: A letter does not stand for a byte.

    Examples:
        >>> smart_byte_decode("ƌŋƌŋţ ok")
        '好 ok'
    """
    return bytes(map(_BYTES.__getitem__, x)).decode(errors="ignore")


def tokenize_by_CJK_char(line: str) -> str:
    """Return `line` in upper case, with one space on each side of every CJK character, and none at the ends.

    Args:
        line: The text.

    Examples:
        >>> tokenize_by_CJK_char("你好 big  world的")
        '你 好 BIG  WORLD 的'
    """
    return " ".join(filter(None, map(str.strip, _CJK.split(line.upper()))))
