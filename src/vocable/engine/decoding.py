"""The Python side of decoding: the types of its arguments, and tokens given by their spelling."""

from collections.abc import Iterable
from typing import Literal, SupportsIndex, TypeAlias

from vocable._native import _core
from vocable._native._core import Stream
from vocable.spec import Ranges
from vocable.vocabulary import Spelling, unspell

__all__ = ["UNSPACED", "Ids", "Spacing", "Stream", "decode_tokens"]

Ids: TypeAlias = Iterable[SupportsIndex]
Spacing: TypeAlias = Literal["natural"]
UNSPACED: Ranges = _core.UNSPACED_SCRIPTS  # written without spaces between words. Hangul is not among them


def decode_tokens(decoder: _core.Decoder, tokens: Iterable[int | str], spelling: Spelling) -> str:
    """Return the text of ids mixed with the spellings of tokens that have none."""
    return decoder.decode_tokens(
        token if isinstance(token, int) else unspell(token, spelling) or token.encode(errors="surrogatepass")
        for token in tokens
    )
