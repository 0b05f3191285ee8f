"""Unigram scores as tokenizers reads them from JSON. The last place of a score can decide a tie."""

import math

_POWERS = [float(f"1e{n}") for n in range(309)]


def parse(text: str) -> float:
    """Return a JSON number as serde_json reads it: its digits rounded to a float, then scaled by a power of ten.

    >>> parse("-9.914478302001953") == -9.914478302001953, parse("-2.5e-1")
    (False, -0.25)
    """
    if len(text) <= 20 and "e" not in text and "E" not in text:  # nearly all, and a vocabulary has 250,000
        return float(text.replace(".", "")) / _POWERS[len(text) - 1 - text.index(".")]
    mantissa, _, power = text.replace("E", "e").partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits, exponent = whole + fraction, int(power or 0) - len(fraction)
    if len(digits) > 19:  # those that do not fit 64 bits are dropped
        significant = digits.lstrip("-0") or "0"
        kept = significant[: 20 if int(significant[:20]) < 1 << 64 else 19]
        digits, exponent = "-" * text.startswith("-") + kept, exponent + len(significant) - len(kept)
    if abs(exponent) >= len(_POWERS):
        return float(text)
    return float(digits) / _POWERS[-exponent] if exponent < 0 else float(digits) * _POWERS[exponent]


def round_for_writing(score: float) -> float:
    """Return the number to write so that `parse` gives `score`: it or a neighbour. Failing that, return `score`."""
    below = above = score
    for _ in range(3):
        for candidate in (below, above):
            if parse(repr(candidate)) == score:
                return candidate
        below, above = math.nextafter(below, -math.inf), math.nextafter(above, math.inf)
    return score
