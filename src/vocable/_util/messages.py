"""Users' text, made safe to show."""

import unicodedata


def escape_controls(text: str, *, keep: str = "") -> str:
    """Return `text` with each character that a terminal would obey or hide written as its escape, but those in `keep`.

    That is controls, format characters (the ones that reorder text too), line separators and lone surrogates.

    >>> print(escape_controls("a\\x1b[2J\\u202e\\tb 好"))
    a\\x1b[2J\\u202e\\tb 好
    """
    if text.isprintable():
        return text
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(ascii(c)[1:-1] if c not in keep and unicodedata.category(c) in hidden else c for c in text)


def format_count(number: int, noun: str) -> str:
    """Return `number` and `noun`, which takes an s unless there is one.

    >>> format_count(1, "line"), format_count(1200, "line")
    ('1 line', '1,200 lines')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
