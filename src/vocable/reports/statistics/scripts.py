"""Which script each character belongs to."""

from functools import cache

from vocable.engine.decoding import UNSPACED
from vocable.vocabulary import SPACE_MARK

SPACE, COMMON, OTHER = 0, 1, 2  # the core knows the first two
NAMES = (
    *("Space", "Common", "Other", "Latin", "Hangul", "Cyrillic", "Arabic", "Greek", "Hebrew", "Armenian", "Georgian"),
    *("Devanagari", "Bengali", "Gurmukhi", "Gujarati", "Oriya", "Tamil", "Telugu", "Kannada", "Malayalam", "Sinhala"),
    *("Ethiopic", "Mongolian", "Thaana", "Syriac", "Tifinagh", "Cherokee", "Nko"),
    *("Han", "Hiragana", "Katakana", "Bopomofo", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan", "Yi"),
)


@cache
def script_table() -> bytes:
    """Return the index in NAMES for each code point up to the last letter's. Those past it are Common.

    Common is digits, punctuation, symbols and shared marks. `▁` counts as a space.

    >>> [NAMES[script_table()[ord(c)]] for c in "a好7 ▁ᚠ"]
    ['Latin', 'Han', 'Common', 'Space', 'Space', 'Other']
    """
    import numpy as np
    import regex

    characters = np.arange(0x34000, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    classes = {script: rf"\p{{Script={name}}}" for script, name in enumerate(NAMES) if script > OTHER}
    classes[COMMON] = r"[\p{Script=Common}\p{Script=Inherited}\p{Script=Unknown}]"
    classes[SPACE] = rf"[\s\x1c-\x1f{SPACE_MARK}]"
    table = bytearray([OTHER]) * len(characters)
    for script, members in classes.items():
        for run in regex.finditer(f"{members}+", characters):
            table[run.start() : run.end()] = bytes([script]) * len(run[0])
    return bytes(table)


@cache
def is_unspaced(script: int) -> bool:
    """Return whether a script is written without spaces, which is whether the core's table has its first letter."""
    first = next((code for code, own in enumerate(script_table()) if own == script and chr(code).isalpha()), 0)
    return any(low <= first <= high for low, high in UNSPACED)


def script_of(text: str) -> int:
    """Return the first real script in `text`, or COMMON."""
    table = script_table()
    return next((table[code] for code in map(ord, text) if code < len(table) and table[code] > COMMON), COMMON)
