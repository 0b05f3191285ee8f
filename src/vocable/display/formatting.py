"""How reports write numbers and users' text."""

import unicodedata


def format_share(part: float, whole: float = 1) -> str:
    """Return a percentage that reads 0% or 100% only when it is exactly that.

    >>> format_share(1, 4), format_share(1, 10**6), format_share(9999, 10000), format_share(0, 0), format_share(3, 3)
    ('25%', '<0.1%', '>99.9%', '0%', '100%')
    """
    ratio = part / whole if whole else 0
    if 0 < ratio < 0.001 or 0.999 < ratio < 1:
        return "<0.1%" if ratio < 0.5 else ">99.9%"
    return f"{100 * ratio:.1f}".removesuffix(".0") + "%"


def format_count_and_share(part: int, whole: int) -> str:
    """Return a count, and its share unless it is zero."""
    return f"{part:,} ({format_share(part, whole)})" if part else "0"


def format_ratio(value: float | None) -> str:
    """Return a number with two decimals, or a dash for None."""
    return "-" if value is None else f"{value:.2f}"


def quote(text: str, most: int = 100) -> str:
    """Return `text` in quotes, which show its blanks and keep a spreadsheet from reading a formula.

    >>> print(quote("=1+1"), quote("abcdef", 3))
    '=1+1' 'abc'…
    """
    return f"'{text[:most]}'" + ("…" if len(text) > most else "")


def quote_with_name(text: str, most: int = 100) -> str:
    """Return `quote(text)`, and for a single character also its code point and name, which tell look-alikes apart.

    >>> print(quote_with_name("，"))
    '，' U+FF0C fullwidth comma
    """
    if len(text) != 1:
        return quote(text, most)
    name = unicodedata.name(text, "").lower()
    return f"{quote(text)} U+{ord(text):04X}" + ("" if not name or name.startswith("cjk") else f" {name}")
