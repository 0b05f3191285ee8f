"""Lines that are not yet parsed: the unit of work that goes to a thread or another machine."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from vocable._io.files import normalize_line_ends
from vocable._io.line_chunks import find_encoding_fault
from vocable.corpus.block import Block, BlockBuilder
from vocable.corpus.manifests.file_lists import parse_list
from vocable.corpus.manifests.jsonl import parse_chats, parse_jsonl
from vocable.corpus.manifests.kaldi import parse_kaldi
from vocable.corpus.manifests.native_readers import read_natively
from vocable.corpus.manifests.schema import Schema


@dataclass(frozen=True)
class Shard:
    """Whole lines of a file that has one record a line, with all that is needed to parse them. It pickles."""

    source: str
    data: bytes = field(repr=False)
    lines: range
    schema: Schema
    encoding: str  # that `data` was converted from
    skip_bad: bool
    place: tuple[str, int] | None  # the absolute path and offset, where the file holds `data` as it is
    language: str | None = None  # of every line, whatever its fields say

    def parse(self) -> Block:
        """Return the utterances. Raises FormatError for the first bad record, unless `skip_bad`."""
        return self._parse() if self.language is None else self._parse().in_language(self.language)

    def _parse(self) -> Block:
        data = normalize_line_ends(self.data)
        is_valid = find_encoding_fault(data, self.encoding) is None
        if is_valid and self.schema.format == "plain":
            return Block(self.source, data, self.lines)
        read = read_natively(data, self.source, self.lines, self.schema) if is_valid else None
        return self._parse_in_python(data) if read is None else read

    def _parse_in_python(self, data: bytes) -> Block:
        block = BlockBuilder(self.source, skip_bad=self.skip_bad)
        lines = self._decode_lines(data, block)
        if self.schema.format == "chat":
            chats = parse_chats(lines, block)
            return replace(block.take(), chats=chats)
        if self.schema.format == "jsonl":
            parse_jsonl(lines, self.schema, block)
        elif self.schema.format == "kaldi":
            parse_kaldi(lines, self.schema, block)
        elif self.schema.format == "list":
            parse_list(lines, self.schema, block)
        else:
            for number, line in lines:
                block.add(line, number)
        return block.take()

    def _decode_lines(self, data: bytes, block: BlockBuilder) -> Iterator[tuple[int, str]]:
        if find_encoding_fault(data, self.encoding) is None:
            yield from zip(self.lines, data.decode().split("\n"), strict=False)
            return
        for number, line in zip(self.lines, data.split(b"\n"), strict=False):
            if fault := find_encoding_fault(line, self.encoding):
                block.reject(number, fault)
            else:
                yield number, line.decode()
