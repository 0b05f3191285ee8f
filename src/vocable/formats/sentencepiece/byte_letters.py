"""Telling icefall's byte BPE from plain text.

A model or a table is byte BPE when its pieces are all in icefall's byte letters, none breaks the rules of UTF-8,
and they hold a whole character of several bytes, or 32 different high bytes. Hausa's `ƘASA` breaks those rules.
With less evidence, `bbpe` in the name of the file or its folder makes it byte BPE, and lower-case letters or a
table of single characters make it plain text. Any other such file is refused. `format="bbpe"` or
`format="sentencepiece"` settles it either way.
"""

import os
import re
from collections.abc import Iterable
from itertools import filterfalse, tee

from vocable._util.options import option
from vocable.errors import FormatError
from vocable.vocabulary import SPACE_MARK, unspell

# A first byte with no later one, a later one after ASCII or after a whole character, or a byte that UTF-8 never has.
_NOT_UTF8 = (
    rb"[\xc2-\xf4][^\x80-\xbf]|[\0-\x7f][\x80-\xbf]|[\xc2-\xdf][\x80-\xbf]{2}|[\x80-\xbf]{4}|[\xc0\xc1\xf5-\xff]"
)
_PLAIN_ASCII = f"[!-~{SPACE_MARK}]*"  # is the same with or without byte BPE, so it is no evidence
_MANY_LETTERS = 32  # more than an alphabet has, if it has no é or any other letter of Latin-1


def is_byte_bpe(all_pieces: Iterable[str]) -> bool | None:
    """Return whether the pieces are parts of UTF-8 in icefall's letters, or None where they might be, but need not.

    Hausa, Akan and others write some of those letters too, but not in the order that UTF-8 demands.

    >>> is_byte_bpe(["<unk>", "▁ƎĽĥ"]), is_byte_bpe(["<unk>", "▁THE"]), is_byte_bpe(["▁ƘASA", "Ŋ"])
    (True, False, False)
    """
    high = []
    for piece in filterfalse(re.compile(_PLAIN_ASCII).fullmatch, all_pieces):
        if (data := unspell(piece, "icefall")) is None or (not data.isascii() and re.search(_NOT_UTF8, data)):
            return False
        if not data.isascii():
            high.append(data)
    used = {byte for data in high for byte in data if byte >= 0x80}
    if not used or min(used) >= 0xC0 or max(used) < 0xC0:  # a character needs a first byte and a later one
        return False
    if len(used) >= _MANY_LETTERS or any(not data.decode(errors="ignore").isascii() for data in high):
        return True
    return None


def decide_byte_bpe(all_pieces: Iterable[str], *, where: str) -> bool:
    """Return whether the file `where`, with these pieces, is byte BPE. Raises FormatError if nothing decides that."""
    all_pieces, first_look = tee(all_pieces)  # For most vocabularies, the first few pieces decide.
    if (found := is_byte_bpe(first_look)) is not None:
        return found
    if "bbpe" in "/".join(os.path.normpath(where).split(os.sep)[-2:]):  # bbpe.model, lang_bbpe_500/tokens.txt
        return True
    # icefall's recipes upper-case their text, and make subwords.
    units = [piece for piece in all_pieces if not re.fullmatch(r"<.+>|#[0-9]+", piece)]
    if all(len(unit) == 1 for unit in units) or re.search("[a-z]", "".join(units)):
        return False
    raise FormatError(
        f"{where}: its few accented letters may be themselves, or stand for bytes as in icefall's byte BPE. "
        f"Pass {option(format='sentencepiece')} or {option(format='bbpe')} to say which."
    )
