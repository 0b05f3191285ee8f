"""Reading lines of units or of their ids, with or without a key on each: fairseq's .km files, and ESPnet's."""

import re
from collections.abc import Generator, Iterable, Iterator
from typing import Any, BinaryIO, Literal, NamedTuple, TypeAlias

import numpy as np

from vocable._io.files import StrPath
from vocable.audio.arrays import Integers, Ragged, check_range
from vocable.audio.unit_tokenizer import UnitTokenizer
from vocable.corpus import Block, Corpus, Encoded, encode_corpus
from vocable.corpus.encoding.id_lines import is_json, passes_for_id, unescape_key
from vocable.corpus.reading.corpus import BLOCK_BYTES
from vocable.errors import FormatError, shown
from vocable.formats.json_yaml import Fields, parse_json

Noun: TypeAlias = Literal["unit", "id"]
_KEY = re.compile(rb" *([^\s|,;]*)([ \t|]?)")  # GSLM's files have a bar after the key


class UnitBlock(NamedTuple):
    """Consecutive rows of one file."""

    source: str
    lines: list[int]
    keys: list[str | None]
    rows: Ragged


def read_blocks(blocks: Iterable[Block], size: int, noun: Noun, keys: bool | None = None) -> Iterator[UnitBlock]:
    """Yield the rows in blocks of lines. Each number is below `size`, and ids may also come as JSON lines.

    `keys` says whether lines start with one; by default, each file's first line does. A blank line is an empty row in
    a file with no keys, where rows are known by their number. Raises FormatError with the file and line.
    """
    source, has_keys = None, keys
    for block in blocks:
        if block.source != source or block.lines[0] == 1:
            source, has_keys = block.source, keys
        # A byte order mark is left wherever files were joined with cat.
        lines = [text.removeprefix("\ufeff").encode() for text in block.texts()]
        marks = b"|\t" if all(line.count(b"\t") < 2 for line in lines) else b"|"  # or else tabs part the numbers
        if has_keys is None and block.data.strip():
            has_keys = _detect_keys(lines, marks)
        has_json, splits = noun == "id" and is_json(block.data), has_keys and not block.keys
        numbers, names, rows = [], [], []
        for number, key, line in zip(block.lines, block.keys or [None] * len(lines), lines, strict=True):
            where = f"{source}:{number}"
            if (has_json or splits) and not line.strip(b" "):
                continue
            if has_json:
                key, line = _read_record(line, where)
            elif splits:
                word, is_marked, line = _split_key(line, marks)
                if not (keys or is_marked) and passes_for_id(word):
                    raise FormatError(
                        f"{where}: the first line starts with a key, but this one with {shown(word.decode())}. "
                        "If that is a key too, put a tab after it."
                    )
                key = unescape_key(word) or None
            numbers.append(number)
            names.append(key)
            rows.append(_parse_numbers(line, noun, where))
        yield _check_block(UnitBlock(block.source, numbers, names, Ragged.join(rows)), size, noun)


def _detect_keys(lines: list[bytes], marks: bytes) -> bool:
    word, is_marked, _ = _split_key(next(filter(bytes.strip, lines), b""), marks)
    if is_marked or passes_for_id(word):
        return is_marked
    if word.isdigit() and any(re.search(rb"[ \t]0[0-9]", line.strip()) for line in lines):
        return False  # 007 would be a key, but here the other numbers are padded too
    # A plain word is a key only where numbers follow one, since a list of words would otherwise be all keys.
    return any(_split_key(line, marks)[2].lstrip()[:1].isdigit() for line in lines)


def _split_key(line: bytes, marks: bytes) -> tuple[bytes, bool, bytes]:
    """Return a line's first word, whether one of `marks` ends it, and the rest."""
    match = _KEY.match(line)
    assert match
    return match[1], bool(match[2]) and match[2] in marks, line[match.end() :]


def _read_record(line: bytes, where: str) -> tuple[str | None, bytes]:
    record = Fields(parse_json(line, where=where), where)
    return record.get("key", "") or None, " ".join(map(repr, record.need("ids", list))).encode()


def _parse_numbers(line: bytes, noun: Noun, where: str) -> Integers:
    if not line.translate(None, b"0123456789 \t"):
        return np.fromstring(line, np.int64, sep=" ") if line.strip() else np.zeros(0, np.int64)
    bad = next(word for word in re.split(rb"[ \t]+", line) if word and not word.isdigit())
    raise FormatError(
        f"{where}: expected {noun}s, as whole numbers from 0 with spaces between, but found {shown(bad.decode())}"
    )


def _check_block(block: UnitBlock, size: int, noun: Noun) -> UnitBlock:
    def locate(at: int) -> str:
        row, position = block.rows.locate(at)
        return f"{block.source}:{block.lines[row]}: number {position + 1}"

    check_range(block.rows.values, size, noun, locate, FormatError)
    return block


class _SpelledCorpus(Corpus):
    """Files of units, as the texts that a tokenizer's engine takes."""

    def __init__(self, tok: UnitTokenizer, files: Corpus) -> None:
        super().__init__(())
        self._tok, self._files, self.paths = tok, files, files.paths

    def shards(self, size: int = BLOCK_BYTES) -> Generator[Block, None, None]:
        for source, lines, keys, rows in read_blocks(self._files.blocks(size), self._tok.units, "unit"):
            yield Block.of(self._tok._spell(rows), source=source, lines=lines, keys=keys)


def encode_files(tok: UnitTokenizer, files: Corpus, target: StrPath | BinaryIO, **options: Any) -> Encoded:
    """Write the ids of each line of units, as `encode_corpus` does with these options."""
    return encode_corpus(tok._engine, _SpelledCorpus(tok, files), target, **options)
