"""Lines that are not yet parsed: the unit of work that goes to a thread or another machine."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from vocable.corpus.block import Block, BlockBuilder
from vocable.corpus.detection import is_key
from vocable.corpus.layout import Layout
from vocable.corpus.streams import encoding_fault, with_lf
from vocable.errors import shown


@dataclass(frozen=True)
class Shard:
    """Whole lines of a plain, Kaldi or JSON lines file, with all that is needed to parse them. It pickles."""

    source: str
    data: bytes = field(repr=False)
    lines: range
    layout: Layout
    encoding: str  # that `data` was converted from
    skip_bad: bool
    place: tuple[str, int] | None  # the absolute path and offset, where the file holds `data` as it is

    def parse(self) -> Block:
        """Return the utterances. Raises FormatError for the first bad record, unless `skip_bad`."""
        data = with_lf(self.data)
        is_valid = encoding_fault(data, self.encoding) is None
        if is_valid and self.layout.format == "plain":
            return Block(self.source, data, self.lines)
        block = BlockBuilder(self.source, skip_bad=self.skip_bad)
        lines = zip(self.lines, data.decode().split("\n"), strict=False) if is_valid else self._valid(data, block)
        if self.layout.format == "jsonl":
            from vocable.corpus.jsonl import parse_jsonl

            parse_jsonl(lines, self.layout, block)
        elif self.layout.format == "kaldi":
            _parse_kaldi(lines, self.layout, block)
        else:
            for number, line in lines:
                block.add(line, number)
        return block.take()

    def with_data(self, data: bytes) -> "Shard":
        """Return this shard with other bytes: none while it travels, and its own again on arrival."""
        return replace(self, data=data)

    def _valid(self, data: bytes, block: BlockBuilder) -> Iterator[tuple[int, str]]:
        for number, line in zip(self.lines, data.split(b"\n"), strict=False):
            if fault := encoding_fault(line, self.encoding):
                block.reject(number, fault)
            else:
                yield number, line.decode()


def _parse_kaldi(lines: Iterable[tuple[int, str]], layout: Layout, block: BlockBuilder) -> None:
    # Not \s: U+3000 and U+00A0 are text. A byte order mark is left wherever files were joined with cat.
    split = re.compile(r"\ufeff?[ \t]*([^ \t]*)[ \t]*(.*)", re.DOTALL).match
    for number, line in lines:
        if number <= layout.header_line or not line or line.isspace():
            continue
        key, text = split(line).groups()  # type: ignore[union-attr]
        if not layout.is_guess or is_key(key):
            block.add(text.rstrip(" \t"), number, key)
        elif key:
            block.reject(
                number,
                f"other lines start with an utterance id, but this one with {shown(key)}. "
                "Settle it with --input-format kaldi or --input-format plain.",
            )
