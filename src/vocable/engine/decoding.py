"""The Python side of decoding: the types of its arguments, and the scripts that are written without spaces."""

from collections.abc import Iterable
from typing import Literal, SupportsIndex, TypeAlias

from vocable._native import _core
from vocable._native._core import Stream

__all__ = ["CJK", "SOUTHEAST_ASIAN", "UNSPACED", "Ids", "Spacing", "Stream"]

Ids: TypeAlias = Iterable[SupportsIndex]
Spacing: TypeAlias = Literal["natural"]
# The core's table of the scripts that are written without spaces: Chinese and Japanese; Thai, Lao, Myanmar and Khmer,
# whose words only a dictionary can find; and Tibetan and Yi, for which ICU has no dictionary.
CJK, SOUTHEAST_ASIAN, _OTHERS = map(tuple, _core.UNSPACED_SCRIPTS)
UNSPACED: tuple[tuple[int, int], ...] = CJK + SOUTHEAST_ASIAN + _OTHERS
