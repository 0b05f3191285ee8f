"""Balancing languages: giving each its share of the word counts.

Large languages are thinned out, and none is multiplied: to the unigram trainer, text that occurs twice is worth a
piece, so it would learn a repeated corpus by heart.
"""

import math
import warnings
from collections.abc import Mapping
from typing import NamedTuple

from vocable._util.options import option
from vocable.corpus.block import NO_LANGUAGE
from vocable.errors import UsageError, VocableWarning, WrongTypeError, shown

CHARACTERS_PER_TOKEN = 25  # the least text to keep, or a language with one stray line would thin out all the others


class Balance(NamedTuple):
    """How languages share the counts."""

    temperature: float = 1.0
    weights: Mapping[str, float] | None = None
    least: int = 0  # characters to keep in all

    @classmethod
    def parse(cls, temperature: float, weights: Mapping[str, float] | None) -> "Balance":
        """Return the balance. Raises UsageError or WrongTypeError for values that cannot work."""
        if not (hasattr(temperature, "__float__") and 0 <= temperature <= 1):
            raise UsageError(
                f"temperature is the power of a language's size, from 0 to 1, like 0.3, not {shown(temperature)}. "
                "For a paper's T over 1, give 1/T."
            )
        if weights is not None and not isinstance(weights, Mapping):
            raise WrongTypeError(f"weights must be a dict like {{'en': 2, 'th': 1}}, not {shown(weights)}")
        if weights is not None and temperature != 1:
            raise UsageError(f"the shares come from {option('temperature')} or from {option('weights')}, not from both")
        for name, weight in (weights or {}).items():
            if not (hasattr(weight, "__float__") and 1e-12 <= weight <= 1e18):
                raise UsageError(f"the weight of {shown(name)} must be a number over 0, not {shown(weight)}")
        return cls(float(temperature), weights)

    @property
    def is_plain(self) -> bool:
        """Whether every text counts as it is."""
        return self.temperature == 1 and self.weights is None

    def rates(self, sizes: Mapping[str, int]) -> dict[str, float]:
        """Return the part of each language's counts to keep, from its size in characters. Raises UsageError.

        >>> Balance(temperature=0.5).rates({"en": 4096, "th": 256})
        {'en': 0.25, 'th': 1.0}
        """
        if self.is_plain:
            return dict.fromkeys(sizes, 1.0)
        if set(sizes) == {NO_LANGUAGE}:
            raise UsageError(
                "the corpus names no languages to balance. Give a source for each (Languages in Python, CODE=PATH "
                "on the command line), or a manifest with the field lang, language or locale."
            )
        if self.weights is not None and set(self.weights) != set(sizes):
            raise UsageError(
                f"{option('weights')} must name each language of the corpus and no other: "
                f"it has {_list_names(self.weights)}, and the corpus has text in {_list_names(sizes)}"
            )
        weights = self.weights or {name: size**self.temperature for name, size in sizes.items()}
        wanted = {name: float(weights[name]) / size for name, size in sizes.items()}
        top = min(max(wanted.values()), math.fsum(weights.values()) / max(self.least, 1))
        if short := [name for name in sizes if wanted[name] > 2 * top]:
            message = f"too little text in {_list_names(short)} for a vocabulary of this size"
            warnings.warn(f"{message}: it gets under half its share", VocableWarning, stacklevel=6)
        return {name: min(wanted[name] / top, 1.0) for name in sizes}


def _list_names(names: Mapping[str, object] | list[str]) -> str:
    return ", ".join(sorted(map(shown, names))[:30]) or "none"
