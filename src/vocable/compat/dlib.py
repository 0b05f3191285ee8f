"""dlib's `bpe_tokenizer`, with the names of its C++ class.

The reference is dlib 20.0.1. Several objects can share a stream. It differs from the original in these ways.

- Text: `train` and `encode` take `str` or `bytes`. `decode` gives `str`, with U+FFFD for broken bytes;
  `decode_bytes` gives dlib's own bytes.
- Sizes: one under 284, or past dlib's 16-bit ids, is refused. Training to exactly 284 clears the merges, where dlib
  keeps them.
- `max_bytes`: a bool is refused, because earlier versions had `verbose` in its place.
- `verbose` prints one line, on stderr.
- `deserialize` returns the tokenizer, and also reads the earlier layout, which cannot be serialized again.
"""

import operator
import re
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, BinaryIO

from vocable._io.atomic import write_bytes
from vocable._io.files import StrPath, read_bytes
from vocable.errors import UsageError, WrongTypeError, shown
from vocable.formats.toolkits import dlib
from vocable.spec import Protect
from vocable.tokenizer import Tokenizer
from vocable.vocabulary import Column, Kind

__all__ = ["bpe_tokenizer", "deserialize", "serialize"]


class _UnknownSpecialToken(UsageError, RuntimeError, LookupError):
    """dlib throws a runtime_error here."""


class bpe_tokenizer:
    """Starts with the 256 bytes and 28 special tokens. `unwrapped` is the Tokenizer that does the work.

    Examples:
        >>> tokenizer = bpe_tokenizer()
        >>> tokenizer.train("low lower lowest", 286)
        >>> tokenizer.encode("slow"), tokenizer.decode([115, 257])
        ([115, 257], 'slow')
    """

    def __init__(self) -> None:
        self.unwrapped = Tokenizer(dlib.build([]))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_on_bytes"}

    def train(self, text: str | bytes, max_vocab_size: int, max_bytes: int = 0, verbose: bool = False) -> None:
        """Replace the vocabulary with one learned from `text`, or from its first `max_bytes` bytes.

        `max_vocab_size` counts the special tokens. Raises UsageError for a size that dlib could not use.
        """
        from vocable.training import train

        if isinstance(max_bytes, bool) or not hasattr(max_bytes, "__index__"):
            raise WrongTypeError(f"max_bytes must be a number, not {shown(max_bytes)}. `verbose` now comes fourth.")
        if max_bytes < 0:
            raise UsageError(f"max_bytes must be 0, for all of the text, or more, not {max_bytes}")
        data = _as_bytes(text)[: max_bytes or None]
        if not data:  # dlib keeps what it has
            return
        words: Any = Counter(match[0] for match in re.finditer(rb"[^ \t\r\n]+", data))
        # With no words dlib learns no merges, and so does one letter.
        self.unwrapped = train(words or {b"a": 1}, kind="dlib", vocab_size=max_vocab_size, exact_size=False)
        vars(self).pop("_on_bytes", None)
        if verbose:
            print(
                f"learned {self.get_vocab_without_specials_size() - 256} merges from {len(data)} bytes", file=sys.stderr
            )

    def encode(self, text: str | bytes) -> list[int]:
        """Return the ids of `text`, which as bytes need not be UTF-8. Special tokens are never matched."""
        if isinstance(text, str):
            return self.unwrapped.encode(text)
        return self._on_bytes.encode(_as_bytes(text).decode("latin-1"))

    def decode(self, ids: int | Iterable[int], display_special_tokens: bool = True) -> str:
        """Return the text of one id or several. An id out of range gives `<unk>`, and broken bytes give U+FFFD."""
        return self.decode_bytes(ids, display_special_tokens).decode(errors="replace")

    def decode_bytes(self, ids: int | Iterable[int], display_special_tokens: bool = True) -> bytes:
        """Return the bytes that dlib's `decode` returns, broken ones included."""
        listed: Any = ids.tolist() if hasattr(ids, "tolist") else ids
        listed = list(listed) if isinstance(listed, Iterable) else [listed]
        kinds, skip = self.unwrapped.spec.vocabulary.kinds, not display_special_tokens
        with suppress(IndexError):
            data = self.unwrapped.decode_bytes(listed, skip_special=skip)
            if not (skip and listed and min(listed) < 0):  # which vocable takes for padding
                return data
        return b"".join(
            self.unwrapped.decode_bytes([i], skip_special=skip) if 0 <= i < len(kinds) and kinds[i] else b"<unk>"
            for i in map(operator.index, listed)
        )

    def get_special_token_id(self, token: str) -> int:
        """Return the id of a special token, like `<text>`. Raises UsageError, a RuntimeError here, for any other."""
        if token not in self.unwrapped.special_ids:
            raise _UnknownSpecialToken(f"{shown(token)} is not one of dlib's special tokens")
        return self.unwrapped.special_ids[token]

    def get_vocab_size(self) -> int:
        """Return the number of ids, the special ones included."""
        return self.unwrapped.id_limit()

    def get_specials_size(self) -> int:
        """Return the number of special tokens."""
        return len(self.unwrapped.special_ids)

    def get_vocab_without_specials_size(self) -> int:
        """Return the number of bytes and merges."""
        return self.get_vocab_size() - self.get_specials_size()

    @cached_property
    def _on_bytes(self) -> Tokenizer:
        """The same merges, over text in which each Latin-1 character stands for its byte."""
        spec = self.unwrapped.spec
        pairs = zip(spec.vocabulary.tokens, spec.vocabulary.kinds, strict=True)
        tokens = Column.of([data.decode("latin-1").encode() if kind == Kind.NORMAL else data for data, kind in pairs])
        steps = tuple(step for step in spec.steps if not isinstance(step, Protect))
        return Tokenizer(
            replace(spec, vocabulary=replace(spec.vocabulary, tokens=tokens, spelling="text"), steps=steps)
        )


def serialize(tokenizer: bpe_tokenizer, stream: BinaryIO | StrPath) -> None:
    """Write `tokenizer` as dlib 20.0.1 does, after whatever the binary stream holds; or as a whole file.

    Args:
        tokenizer: The tokenizer to write.
        stream: A binary stream, or a path.

    Raises:
        UnsupportedError: It was read from the earlier layout, whose ids the current one cannot hold.
        WrongTypeError: `tokenizer` is not a `bpe_tokenizer`.

    Examples:
        >>> serialize(bpe_tokenizer(), "tokenizer.dat")
        >>> deserialize("tokenizer.dat").get_vocab_size()
        284
    """
    if not isinstance(tokenizer, bpe_tokenizer):
        raise WrongTypeError(f"serialize needs a bpe_tokenizer and then a stream, not {shown(tokenizer)}")
    write_bytes(stream, dlib.write(tokenizer.unwrapped.spec))


def deserialize(stream: BinaryIO | StrPath) -> bpe_tokenizer:
    """Return the next tokenizer in a binary stream, and leave it just after that; or the first one in a file.

    Args:
        stream: A binary stream, or a path.

    Raises:
        FormatError: The data is damaged. The message gives the byte offset.
        WrongTypeError: The stream gives text.

    Examples:
        >>> serialize(bpe_tokenizer(), "tokenizer.dat")
        >>> deserialize("tokenizer.dat").get_vocab_size()
        284
    """
    source: Any = stream
    if not hasattr(source, "read"):
        spec = dlib.read(read_bytes(source), where=str(source))
    elif isinstance(source.read(0), str):
        raise WrongTypeError("the stream gives text. Open it in binary mode, with 'rb'.")
    else:
        spec = dlib.read_from(source, where=str(getattr(source, "name", "the stream")))
    tokenizer = bpe_tokenizer.__new__(bpe_tokenizer)
    tokenizer.unwrapped = Tokenizer(spec)
    return tokenizer


def _as_bytes(text: object) -> bytes:
    if isinstance(text, str):
        return re.sub("[\ud800-\udfff]", "\ufffd", text).encode()
    if not isinstance(text, bytes | bytearray | memoryview):
        raise WrongTypeError(f"text must be str or bytes, not {shown(text)}")
    return bytes(text)
