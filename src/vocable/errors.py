"""The exceptions. Each derives from VocableError and from the built-in that a caller would catch."""

__all__ = [
    "BrokenTextError",
    "FileError",
    "FormatError",
    "IdError",
    "LimitError",
    "MissingExtraError",
    "MissingFileError",
    "SizeError",
    "UnsupportedError",
    "UsageError",
    "VocableError",
    "VocableWarning",
    "WrongTypeError",
    "shown",
]


class VocableError(Exception):
    """The base of every error that vocable raises on purpose."""


class FormatError(VocableError, ValueError):
    """A file or its content is bad. The message says where and why."""


class UnsupportedError(VocableError, ValueError, NotImplementedError):
    """The input is valid, but has a feature that vocable cannot reproduce or a target cannot express."""


class LimitError(VocableError, ValueError):
    """The input is past one of the limits in `vocable.limits`."""


class UsageError(VocableError, ValueError):
    """An argument has a value that cannot work."""


class SizeError(VocableError, ValueError):
    """The corpus cannot give a vocabulary of the size asked for. The message has the nearest size that works."""


class WrongTypeError(VocableError, TypeError):
    """An argument has a type that cannot work."""


class IdError(VocableError, IndexError, ValueError):
    """An id is not in the vocabulary."""


class BrokenTextError(VocableError, UnicodeError):
    """Ids decode to bytes that are not UTF-8, and the caller asked for `errors="strict"`."""


class FileError(VocableError, OSError):
    """A file cannot be read or written, or a server cannot be reached."""


class MissingFileError(FileError, FileNotFoundError):
    """A file does not exist."""


class MissingExtraError(VocableError, ImportError):
    """An optional package is not installed. The message gives the install command."""


class VocableWarning(UserWarning):
    """The input was accepted, but holds something its owner should know about."""


def shown(value: object, limit: int = 60) -> str:
    r"""Return `repr(value)` cut to about `limit` characters, safe to print in a message.

    Args:
        value: Any object.
        limit: The number of characters to keep.

    Examples:
        >>> shown("a\x1b[2J" + "b" * 99, 12)
        "'a\\x1b[2Jbbb..."
    """
    if isinstance(value, str | bytes):
        value = value[: limit + 1]
    if isinstance(value, int) and value.bit_length() > 256:
        return f"a number of {value.bit_length()} bits"
    text = repr(value)
    return text if len(text) <= limit else text[:limit] + "..."
