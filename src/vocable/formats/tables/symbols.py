r"""Symbol tables as they are written: `symbol id` a line, `piece<TAB>score` a line, a bare list, or a CSV file.

Each layout gives its ids as follows.

- `symbol id`, with spaces or tabs between: as given, in any order, with gaps. A line with only an id is the space
  token.
- `piece<TAB>score` (SentencePiece's `.vocab`): by line.
- One token a line: by line. A blank line inside the list is an error, since it would shift them.
- One character a line, with `#` comments (DeepSpeech): by line, less the comments. `\#` is the character.
  `blank_id` is one past the last.
- CSV with a header (KoSpeech): from the column `id`, for the tokens in `char`, `grpm`, `token`, `symbol` or their
  like. With a column `freq` and no `<blank>`, `blank_id` is one past the last.
- A JSON object of tokens and ids: as given.
- A JSON list: by position.

`#0`, `#1` and so on at the end are FST symbols, and are left out. A symbol that is listed twice gives a warning,
decodes from both ids, and encodes as the last, as in WeNet. An id that is given twice is an error.
"""

import csv
import math
import os
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import TypeAlias

from vocable import limits
from vocable._io.files import StrPath, decode_text, split_lines
from vocable._util.options import option
from vocable.errors import FormatError, UnsupportedError, VocableWarning, WrongTypeError, shown
from vocable.formats.format_entry import Match
from vocable.formats.source_file import File
from vocable.vocabulary import LITERAL_KINDS, SPACE_MARK, Kind, Spelling, Vocabulary, unspell

TableSource: TypeAlias = StrPath | Mapping[str, int]
_Entry: TypeAlias = tuple[str, int, int]  # a token, its id, and its line or 0
SPECIAL = ("<blank>", "<blk>", "<eps>", "<unk>", "<sos/eos>", "<sos>", "<eos>", "<s>", "</s>", "<pad>")
NOT_IN_A_TABLE = frozenset("\t\n\r\0")
RESERVED = re.compile(r"<.*>|\[.*\]|#[0-9]+|")  # names that differ from one of a model's files to the next

# Not \s: U+3000 and U+00A0 can be tokens.
_ENTRY = re.compile(r"[ \t]*(?:([^ \t]+)[ \t]+)?([0-9]+)")
_COUNTED = re.compile(rb"(?m)^([^ \t\n]*)[ \t]+([0-9]{1,18})[ \t\r]*$")
_SCORED = re.compile(r"([^\t]*)\t(0|-[0-9.]+(?:[eE][-+]?[0-9]+)?|[0-9]+\.[0-9]+)")
_COMMENT = re.compile(r"#+\s+\D|#[^#\d\s]..|\\#$")  # or the escape that only a file with comments needs
_TOKEN_COLUMNS = ("char", "character", "grpm", "grapheme", "token", "symbol", "unit", "piece", "label")


@dataclass(frozen=True)
class Table:
    """The symbols of a table."""

    tokens: Sequence[str | None]  # by id; None is a gap
    ids: Mapping[str, int]  # a symbol that is listed twice has its last id
    scores: Sequence[float] = ()
    blank_follows: bool = False  # its toolkit puts the CTC blank one past the last id

    @classmethod
    def of(cls, tokens: Sequence[str], scores: Sequence[float] = ()) -> "Table":
        """Return the table that numbers `tokens` from 0."""
        return cls(tokens, dict(zip(tokens, range(len(tokens)), strict=True)), scores)

    def vocabulary(self, spelling: Spelling = "text", kinds: Mapping[str, int] | None = None) -> Vocabulary:
        """Return the symbols as a Vocabulary. A symbol is NORMAL unless `kinds` says otherwise.

        A symbol outside the byte alphabet `spelling` is ADDED. If one is listed twice, its other id is UNUSED.
        """
        tokens, found = [], []
        for token_id, token in enumerate(self.tokens):
            if token is None:
                tokens.append(b"")
                found.append(int(Kind.GAP))
                continue
            kind = (kinds or {}).get(token, Kind.NORMAL) if token and self.ids[token] == token_id else Kind.UNUSED
            data = unspell(token, "text" if kind in LITERAL_KINDS else spelling)
            tokens.append(token.encode() if data is None else data)
            found.append(Kind.ADDED if data is None else kind)
        return Vocabulary.of(tokens, found, self.scores, spelling=spelling)

    def special(self, more: Iterable[object] = ()) -> tuple[int, ...]:
        """Return the ids of the usual special symbols, and of those in `more`."""
        return tuple(sorted({self.ids[name] for name in (*SPECIAL, *more) if name in self.ids}))  # type: ignore[index]

    def roles(self, **names: str) -> tuple[tuple[str, int], ...]:
        """Return the special-token ids for arguments such as bos="<s>", leaving out symbols that the table lacks."""
        return tuple((role, self.ids[name]) for role, name in names.items() if name in self.ids)

    def without_fst_symbols(self) -> "Table":
        """Return the table without the `#0`, `#1` ... at its end, which no model emits.

        >>> Table.of(["a", "#0", "#1"]).without_fst_symbols().tokens
        ['a']
        """
        start = self.ids.get("#0", 0)
        if not start or any(token != f"#{i}" for i, token in enumerate(self.tokens[start:])):
            return self
        # A symbol may be a real token as well, with a lower id.
        ids = {token: i for i, token in enumerate(self.tokens[:start]) if token is not None}
        ids |= {token: i for token, i in self.ids.items() if i < start}
        return Table(self.tokens[: max(ids.values(), default=0) + 1], ids, self.scores[:start])


def load(source: TableSource) -> Table:
    """Return the table in a file, or in a {symbol: id} mapping. Raises FileError, FormatError or LimitError."""
    if isinstance(source, Mapping):
        return from_mapping(source, where="the symbol table")
    if not isinstance(source, str | os.PathLike):
        raise WrongTypeError(f"a symbol table must be a path or a dict, not {shown(source)}")
    file = File(os.fspath(source))
    if holds_counts(file) == Match.CERTAIN:
        raise FormatError(
            f"{file.where}: its numbers look like counts, not ids. If it is fairseq's, load it or its folder."
        )
    return read(file)


def read(file: File) -> Table:
    """Return the table in a file of lines, a JSON object of ids or a JSON list. Raises as `parse` does."""
    if file.syntax != "json":
        return parse(file.data, where=file.where)
    if isinstance(file.json, list):
        return from_list(file.json, where=file.where)
    return from_mapping(file.json, where=file.where)


def list_ordinary(vocabulary: Vocabulary) -> dict[str, int]:
    """Return {token: id} for the tokens that all of a model's files spell alike."""
    rows = enumerate(zip(vocabulary.spelled(), vocabulary.kinds, strict=True))
    return {token: i for i, (token, kind) in rows if kind == Kind.NORMAL and not RESERVED.fullmatch(token)}


def check_pairing(table: Table, pieces: Collection[str], *, file: File, model: File, is_counted: bool = False) -> None:
    """Raise FormatError if `table`, found in `file` beside `model`, was not made from that model's `pieces`.

    A recipe may list only the pieces that its text has, and add characters and a few words of its own. With
    `is_counted` it may do both at once, as fairseq's dictionaries do.
    """
    lacked = sum(piece not in table.ids for piece in pieces)
    own = [token for token in table.ids if token not in pieces and not RESERVED.fullmatch(token)]
    foreign = sum(SPACE_MARK in token for token in own)
    # A smaller BPE model of the same text has only pieces of the larger one. WeNet's units are a subset by design.
    is_smaller = file.name == "tokens.txt" and "<unk>" in table.ids and not own
    if 20 * foreign > len(pieces) or (lacked and (foreign or is_smaller) and not is_counted):
        raise FormatError(
            f"{file.where} seems to be another model's table: it lacks {lacked:,} of the {len(pieces):,} pieces of "
            f"{model.name}, and has {foreign:,} others. For the model's own ids, name its file. "
            f"To pair the two all the same, load the model's file with {option('table')}."
        )


def holds_counts(file: File) -> Match:
    """Return whether the lines are `symbol count`, as fairseq writes them, and not `symbol id`.

    >>> [holds_counts(File("f", data)).name for data in (b"a 90\\nb 7", b"a 2\\nb 1", b"a 1\\nb 0", b"a 7\\nb 90")]
    ['CERTAIN', 'POSSIBLE', 'NO', 'NO']
    """
    first = [int(number) for _, number in _COUNTED.findall(file.text_head.rpartition(b"\n")[0])]
    if file.syntax != "lines" or (len(first) > 50 and first == sorted(set(first))):
        return Match.NO
    if file.has_line(rb"madeupword0000 |[^\n]* #fairseq:overwrite"):
        return Match.CERTAIN
    text = file.start_of_text(limits.YAML_BYTES)
    rows = _COUNTED.findall(text)
    numbers = [int(number) for _, number in rows]
    # fairseq refuses a dictionary that lists one of its own four symbols.
    is_table = any(symbol in (b"<s>", b"<pad>", b"</s>", b"<unk>", b"<eps>", b"<blk>", b"") for symbol, _ in rows)
    if is_table or 2 * len(rows) <= len(text.split()) // 2 or numbers == sorted(set(numbers)):
        return Match.NO
    distinct, falls = len(set(numbers)), sum(a >= b for a, b in pairwise(numbers)) >= 0.9 * (len(numbers) - 1)
    is_sparse = max(numbers) > 4 * len(numbers)
    is_a_run = distinct == len(numbers) == max(numbers) > 20  # real counts are never exactly 1 to n
    if is_a_run or (0 in numbers and not is_sparse):
        return Match.NO
    if 2 * distinct <= len(numbers) or (falls and (is_sparse or distinct < len(numbers))):
        return Match.CERTAIN
    return Match.POSSIBLE if falls or is_sparse else Match.NO


def from_list(tokens: Sequence[object], *, where: str) -> Table:
    """Return the table that numbers `tokens` from 0. Raises FormatError for one that is no text or is listed twice."""
    limits.check(len(tokens), limits.ID_LIMIT, what="the number of tokens", where=where)
    ids: dict[str, int] = {}
    for token_id, token in enumerate(tokens):
        if not isinstance(token, str) or unspell(token, "text") is None:
            raise FormatError(f"{where}: token {token_id} is {shown(token)}, not text. Put it in quotes.")
        if ids.setdefault(token, token_id) != token_id:
            raise FormatError(f"{where}: {shown(token)} is listed twice, as token {ids[token]} and token {token_id}")
    return _collect(((token, token_id, 0) for token, token_id in ids.items()), where)


def from_mapping(ids: Mapping[str, int], *, where: str) -> Table:
    """Return the table for {symbol: id}. Raises FormatError or LimitError."""
    return _collect(((token, check_id(token, token_id, where=where), 0) for token, token_id in ids.items()), where)


def check_id(token: str, token_id: int, *, where: str) -> int:
    """Return `token_id` as an int. Raises FormatError unless the two are text and an id."""
    is_text = isinstance(token, str) and unspell(token, "text") is not None
    if not is_text or isinstance(token_id, bool) or not hasattr(token_id, "__index__") or token_id < 0:
        raise FormatError(f"{where}: expected a token and its id, but found {shown(token)}: {shown(token_id)}")
    return int(token_id)


def parse(data: bytes, *, where: str) -> Table:
    """Return the table in a file of any layout of lines.

    Warns of a symbol that is listed twice. Raises FormatError with the line, or LimitError.

    >>> parse(b"<blk> 0\\n  1\\nb\\t3\\n", where="tokens.txt").tokens
    ['<blk>', ' ', None, 'b']
    """
    raw = table_lines(data, where=where)
    if (table := _parse_csv(raw, where)) is not None:
        return table
    lines = [line if len(line) == 1 else line.rstrip(" \t\r") for line in raw]
    if all(len(line) < 2 or line[0] == "#" or line == "\\#" for line in lines) and any(map(_COMMENT.match, lines)):
        return replace(_collect(_parse_alphabet(lines, where), where), blank_follows=True)
    filled = [line for line in lines if line.strip(" \t\r")]
    if len(filled) > 1 and all(map(_SCORED.fullmatch, filled[:1000])):
        return _parse_scored(lines, where)
    if 2 * sum(" " in line or "\t" in line for line in filled) < len(filled):
        return _collect(_parse_bare(lines, where), where)
    return _collect(_parse_numbered(lines, where), where)


def table_lines(data: bytes, *, where: str) -> list[str]:
    """Return the lines of a file that has a token on each. Raises FormatError, or LimitError before any is made."""
    text = decode_text(data, where=where)
    limits.check(text.count("\n") or text.count("\r"), limits.ID_LIMIT, what="the number of lines", where=where)
    return split_lines(text)


def _parse_numbered(lines: list[str], where: str) -> Iterator[_Entry]:
    for number, line in enumerate(lines, 1):
        if match := _ENTRY.fullmatch(line):
            yield match[1] or " ", int(match[2].lstrip("0")[:20] or 0), number
        elif line.strip(" \t\r"):
            raise FormatError(f"{where}:{number}: expected a token and an id, like '<blk> 0', but found {shown(line)}")


def _parse_scored(lines: list[str], where: str) -> Table:
    entries: list[_Entry] = []
    scores = []
    for number, line in enumerate(lines, 1):
        if not line.strip(" \t\r"):
            continue
        piece, tab, score = line.rpartition("\t")
        try:
            scores.append(float(score))
        except ValueError:
            tab = ""
        if not tab or not math.isfinite(scores[-1]):
            raise FormatError(f"{where}:{number}: expected a piece, a tab and a score, but found {shown(line)}")
        entries.append((piece, len(entries), number))
    return replace(_collect(entries, where), scores=scores)


def _parse_csv(lines: list[str], where: str) -> Table | None:
    """Return the table under a header that names the columns of ids and tokens, as KoSpeech's does, if there is one."""
    for (start, line), separator in product(enumerate(lines[:10], 1), ",;\t"):
        names = [name.strip(' "').lower() for name in line.split(separator)]
        if "id" in names and (column := next((name for name in _TOKEN_COLUMNS if name in names), None)):
            entries = _parse_rows(lines[start:], start, separator, names, column, where)
            return replace(_collect(entries, where), blank_follows="freq" in names)
    return None


def _parse_rows(
    lines: list[str], start: int, separator: str, names: list[str], column: str, where: str
) -> Iterator[_Entry]:
    for number, line in enumerate(lines, start + 1):
        try:
            row = next(csv.reader([line], delimiter=separator, strict=True))
        except csv.Error as error:
            raise FormatError(f"{where}:{number}: {shown(line)} is no CSV row: {error}") from None
        if not "".join(row).strip():
            continue
        fields = dict(zip(names, row, strict=False))
        if len(row) != len(names) or not fields[column] or not re.fullmatch(r" *[0-9]{1,18} *", fields["id"]):
            raise FormatError(f"{where}:{number}: expected {', '.join(names)}, but found {shown(line)}")
        yield fields[column].strip(" ") or " ", int(fields["id"]), number


def _parse_alphabet(lines: list[str], where: str) -> Iterator[_Entry]:
    """Yield the characters of DeepSpeech's layout, where `#` starts a comment and has a backslash if it is a label."""
    labels = [(line[-1:], number) for number, line in enumerate(lines, 1) if not line.startswith("#")]
    while labels and not labels[-1][0]:
        labels.pop()
    for token_id, (label, number) in enumerate(labels):
        if not label:
            raise _make_blank_line_error(where, number)
        yield label, token_id, number


def _make_blank_line_error(where: str, number: int) -> FormatError:
    return FormatError(f"{where}:{number}: the line is blank. Ids go by line here, so remove it, or add ids.")


def _parse_bare(lines: list[str], where: str) -> Iterator[_Entry]:
    while not lines[-1]:
        lines.pop()
    if len(lines) > 1 and all(re.search(r".[,;][0-9]+$", line) for line in lines[1:] if line):
        raise FormatError(f"{where}:2: found {shown(lines[1])}. Put a space or a tab between a token and its id.")
    for number, token in enumerate(lines, 1):
        if not token:
            raise _make_blank_line_error(where, number)
        if len(token) > 1 and (" " in token or "\t" in token):
            raise FormatError(f"{where}:{number}: expected one token, as on most lines here, but found {shown(token)}")
        yield token, number - 1, number


def _collect(entries: Iterable[_Entry], where: str) -> Table:
    by_id: dict[int, str] = {}
    ids: dict[str, int] = {}
    for token, token_id, number in entries:
        is_taken = by_id.setdefault(token_id, token) != token
        if is_taken or token_id >= limits.ID_LIMIT or len(token) > limits.TOKEN_BYTES // 4:
            here = f"{where}:{number}" if number else where
            limits.check(min(token_id, 10**20), limits.ID_LIMIT - 1, what=f"the id of {shown(token)}", where=here)
            limits.check(len(token.encode()), limits.TOKEN_BYTES, what="the token's length in bytes", where=here)
        if is_taken:
            raise FormatError(f"{here}: the id {token_id} is given to both {shown(by_id[token_id])} and {shown(token)}")
        ids[token] = token_id
    if not ids:
        raise FormatError(f"{where}: the table is empty")
    if len(ids) < len(by_id):
        twice = [shown(token) for token, count in Counter(by_id.values()).items() if count > 1]
        listed = ", ".join(twice[:5]) + (f" and {len(twice) - 5} more" if len(twice) > 5 else "")
        message = f"{where}: listed more than once: {listed}. Each id decodes; encoding gives the last, as in WeNet."
        warnings.warn(message, VocableWarning, stacklevel=2)
    return Table(list(map(by_id.get, range(max(by_id) + 1))), ids)


def write(vocabulary: Vocabulary, *, scores: bool = False) -> bytes:
    """Return `symbol id` lines, or with `scores` SentencePiece's `piece<TAB>score` lines.

    In the first, a token with no text is a gap. Raises UnsupportedError for a token that a line cannot hold.

    >>> write(Vocabulary.of([b"a", b" "]))
    b'a 0\\n  1\\n'
    """
    if scores and Kind.GAP in vocabulary.kinds:
        raise UnsupportedError(f"ids go by line, but no token has the id {vocabulary.kinds.index(Kind.GAP)}")
    values = vocabulary.score_list() or [0.0] * len(vocabulary)
    unwritable = re.compile(r"[\t\r\n]" if scores else r"[\t\r\n]|. | .", re.DOTALL)
    lines = []
    for token_id, (token, score) in enumerate(zip(vocabulary.spelled(), values, strict=True)):
        if unwritable.search(token):
            raise UnsupportedError(f"token {token_id} is {shown(token)}, which a line of a table cannot hold")
        if scores:  # nine digits give a float32 back exactly; a whole number above 0 would read as an id
            lines.append(f"{token}\t{score:{'.9f' if score > 0 else '.9g'}}\n")
        elif token:
            lines.append(f"{token} {token_id}\n")
    return "".join(lines).encode()
