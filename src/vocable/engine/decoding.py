"""The Python side of decoding: the types of its arguments, and the scripts that are written without spaces."""

from collections.abc import Iterable
from typing import Literal, SupportsIndex, TypeAlias

from vocable._native import _core
from vocable._native._core import Stream
from vocable.spec import Ranges

__all__ = ["UNSPACED", "Ids", "Spacing", "Stream"]

Ids: TypeAlias = Iterable[SupportsIndex]
Spacing: TypeAlias = Literal["natural"]
UNSPACED: Ranges = _core.UNSPACED_SCRIPTS  # written without spaces between words. Hangul is not among them
