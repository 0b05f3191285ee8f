"""Lines of ids or tokens, with or without a key: how `encode` keeps the two apart, and how `decode` reads them.

A key and its row have a space between them. Where the key could pass for part of the row (`101`), or the row's start
for a key, a line's one tab marks the end of the key instead, which may be empty.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from vocable._native import _core
from vocable._util.options import option
from vocable.corpus.block import Block
from vocable.corpus.parallel.ordered_jobs import thread_pool, yield_in_order
from vocable.engine.base import BaseTokenizer
from vocable.errors import FormatError, UnsupportedError, VocableError, shown

ESCAPED_IN_KEY = "(2[05]|0[9A-D])"  # after %: a blank, or a % that would pass for the start of such an escape
LINE_END_IN_TEXT = (
    "a text holds a line end, so it cannot be written as one line. "
    "Pass --to json to keep it, or --to text to write it as \\n."
)
_SHORT_BYTES = 1 << 16
_LIST_MARKS = bytes.maketrans(b",[]", b"   ")  # a printed Python list reads as its ids
_NUMBER = re.compile(rb"[,\[\]]*([-+]?(0|[1-9][0-9]*)([.e][0-9]*)?([,\[\]].*)?)?")
_JSON = re.compile(rb'\s*\{\s*("[^"\n]*"\s*:|\}\s*(\n|$))')


def passes_for_id(word: bytes) -> bool:
    """Return whether a line's first word is read as an id, and not as a key.

    >>> [passes_for_id(word) for word in (b"7", b"-1", b"[7,", b"007", b"utt1")]
    [True, True, True, False, False]
    """
    return _NUMBER.fullmatch(word) is not None


def passes_for_key(word: bytes, tokens: Container[str]) -> bool:
    """Return whether the first word of a line of tokens is read as a key.

    >>> [passes_for_key(word, {"a1"}) for word in (b"utt1", b"a1", b"7", b"word")]
    [True, False, False, False]
    """
    return len(word) > 1 and re.search(rb"[0-9_./-]", word) is not None and word.decode() not in tokens


def unescape_key(word: bytes) -> str:
    """Return the key that was written as one word.

    >>> unescape_key(b"take%202%2520.wav")
    'take 2%20.wav'
    """
    key = word.decode()
    return re.sub(f"%{ESCAPED_IN_KEY}", lambda escape: chr(int(escape[1], 16)), key) if "%" in key else key


def is_json(data: bytes) -> bool:
    """Return whether `data` starts with a JSON object, and not with a key or token that starts with a brace."""
    return _JSON.match(data) is not None


class Decoded(NamedTuple):
    """A block's texts."""

    source: str
    lines: bytes  # one for each, after its key
    multiline: int  # how many held an LF, which is written as \n


@dataclass
class LineReader:
    """Reads blocks of such lines, in order."""

    tokenizer: BaseTokenizer
    keys: bool | None = None  # whether lines start with one; None to detect it
    tokens: bool | None = None  # whether they hold tokens and not ids; None to detect it in the first block
    has_seen_key: bool = False  # in this file
    _source: str = ""

    def rows(self, block: Block) -> Iterator[tuple[int, str, bytes]]:
        """Yield each line's number, its key or "", and the rest of it."""
        self._enter(block)
        if self.tokens is None and block.data.strip():
            self.tokens = self._holds_tokens(block)
        lines = block.data.split(b"\n")[:-1]
        has_marks = b"\t" in block.data and all(line.count(b"\t") < 2 for line in lines)  # else tabs separate the ids
        is_bare = self.keys is None and not (
            self.tokens or self.has_seen_key or block.data.translate(None, b"0123456789 \n")
        )
        if self.keys is False or (is_bare and not re.search(rb"(?m)^ *0[0-9]", block.data)):
            yield from ((number, "", line) for number, line in zip(block.lines, lines, strict=True))
            return
        for number, line in zip(block.lines, lines, strict=True):
            key, tab, rest = line.partition(b"\t")
            if not (has_marks and tab and b" " not in key.strip()):
                key, rest = [*line.split(None, 1), b"", b""][:2]
                if not self.keys and not self._is_key(key, block):
                    key, rest = b"", line
            self.has_seen_key |= bool(key.strip())
            yield number, unescape_key(key.strip()), rest

    def ids(self, row: bytes) -> list[int]:
        """Return the ids of a row. Raises FormatError for anything else."""
        return self.tokenizer.tokens2ids(self._parse_tokens(row)) if self.tokens else parse_ids(row)

    def decode(self, block: Block, **options: Any) -> list[str]:
        """Return the text of each line, after its key if it has one. The options are `Tokenizer.decode`'s.

        Raises FormatError or IdError with the file and line of the first bad id.
        """
        texts = []
        for number, key, row in self.rows(block):
            try:
                if self.tokens and not any(options.values()):  # unknown text then keeps its spelling
                    text = self.tokenizer.tokens2text(self._parse_tokens(row))
                else:
                    text = self.tokenizer.decode(self.ids(row), **options)
            except VocableError as error:
                raise type(error)(f"{block.source}:{number}: {error}") from None
            texts.append(f"{key} {text}" if key and text else text or key)
        return texts

    def decode_blocks(self, blocks: Iterable[Block], threads: int, **options: Any) -> Iterator[Decoded]:
        """Yield what `decode` gives for each block, as lines. The core reads those that plainly hold ids.

        A block's own `keys` go before its texts. The options are `skip_special` and `spacing`.
        """
        window = 1

        def decode_natively(block: Block, keys: bool | None) -> tuple[bytes, int, bool] | None:
            flags = bool(options.get("skip_special")), options.get("spacing") == "natural"
            if self.tokens or b"%" in block.data:  # the core knows no escapes
                return None
            return _core.decode_id_lines(self.tokenizer._decoder, block.data, keys, *flags)

        def start(block: Block) -> Callable[[], Decoded]:
            nonlocal window
            # A file's first block shows how to read the rest. A short one may have been typed, and is answered at once.
            window = 2 * threads if block.source == self._source and len(block.data) > _SHORT_BYTES else 1
            if self.tokens is None and block.data.strip():
                self.tokens = self._holds_tokens(block)
            keys = self._has_keys(block)
            return partial(finish, block, keys, submit(decode_natively, block, keys))

        def finish(block: Block, assumed: bool | None, wait: Callable[[], Any]) -> Decoded:
            keys = self._has_keys(block)  # now that the blocks before it are done
            if (found := wait() if keys == assumed else decode_natively(block, keys)) is None:
                texts = self.decode(block, **options)
                lines = "".join(text.replace("\n", "\\n") + "\n" for text in texts).encode()
                found = lines, sum("\n" in text for text in texts), False
            self._enter(block)
            self.has_seen_key |= found[2]
            return Decoded(block.source, _prepend_keys(block.keys, found[0]) if block.keys else found[0], found[1])

        with thread_pool(threads) as submit:
            yield from yield_in_order(map(start, blocks), lambda: window)

    def _enter(self, block: Block) -> None:
        if block.source != self._source:
            self._source, self.has_seen_key = block.source, False

    def _has_keys(self, block: Block) -> bool | None:
        """Return whether the lines of `block` start with a key, if that is known."""
        return True if self.keys is None and self.has_seen_key and block.source == self._source else self.keys

    def _is_key(self, word: bytes, block: Block) -> bool:
        if self.tokens:
            return passes_for_key(word, self.tokenizer.symbol_table)
        if self.has_seen_key or passes_for_id(word):
            return self.has_seen_key
        # A plain word is a key only where ids follow one, since a file of text would otherwise be all keys.
        return passes_for_key(word, ()) or re.search(rb"(?m)^[^\s0-9]+[ \t]+\[?[0-9]", block.data) is not None

    def _holds_tokens(self, block: Block) -> bool:
        """Return whether the lines hold tokens. Raises FormatError if they can be read as ids just as well."""
        sample = block.data[: block.data.find(b"\n", _SHORT_BYTES) + 1 or None]
        lines, table = sample.split(b"\n"), self.tokenizer.symbol_table
        rows = [line.split() for line in lines]
        words = [word for row in rows for word in row[1:]] or [word for row in rows for word in row]
        distinct = {word for word in set(words) if not passes_for_id(word)}
        others = [word.decode() for word in words if word in distinct]
        if 2 * len(others) > len(words) and any(word in table for word in others):
            return True
        if others and any(len(row) > 1 for row in rows) and all(word.decode() in table for word in words):
            return True
        # Digits may be tokens too. They are taken as tokens only if encoding their text gives the same tokens.
        as_tokens = replace(self, tokens=True).rows(Block(block.source, sample, range(len(lines) - 1)))
        bodies = [row for _, _, row in as_tokens]
        if not any(map(bytes.strip, bodies)) or not all(map(self._round_trips, bodies)):
            return False
        found = {word for row in bodies for word in row.split()}
        limit = self.tokenizer.id_limit()
        if not all(re.fullmatch(rb"0|[1-9][0-9]{0,8}", word) and int(word) < limit for word in found):
            return True
        raise FormatError(
            f"{block.source}: ambiguous: lines such as {shown(next(filter(bytes.strip, bodies)).decode().strip())} "
            f"could be ids, or tokens that are digits. Pass {option(tokens=False)} for ids, or {option(tokens=True)}."
        )

    def _round_trips(self, row: bytes) -> bool:
        tokens, tokenizer = self._parse_tokens(row), self.tokenizer
        if not all(token in tokenizer.symbol_table for token in tokens):
            return False
        try:
            return tokenizer.text2tokens(tokenizer.tokens2text(tokens)) == tokens
        except UnsupportedError:  # it only decodes
            return False

    def _parse_tokens(self, row: bytes) -> list[str]:
        table = self.tokenizer.symbol_table
        return [
            token if token in table else re.sub("<0x(20|0[9A-D])>", lambda blank: chr(int(blank[1], 16)), token)
            for token in map(bytes.decode, row.split())
        ]


def _prepend_keys(keys: Sequence[str | None], lines: bytes) -> bytes:
    pairs = zip(keys, lines.decode().split("\n"), strict=False)
    texts = [f"{key} {text}" if key and text else key or text for key, text in pairs]
    return "".join([text.replace("\n", "\\n") + "\n" for text in texts]).encode()


def parse_ids(line: bytes) -> list[int]:
    """Return the ids on one line. Raises FormatError for anything else."""
    words = line.translate(_LIST_MARKS).split()
    try:
        if b"_" not in line:  # int takes 1_000
            return list(map(int, words))
    except ValueError:
        pass
    bad = next(word for word in words if not re.fullmatch(rb"[-+]?[0-9]{1,100}", word))
    hint = f" If lines start with an utterance key, pass {option(keys=True)}." if bad is words[0] else ""
    raise FormatError(
        f"expected ids with spaces between, but found {shown(bad.decode())}.{hint} "
        f"For tokens, pass {option(tokens=True)}."
    )
