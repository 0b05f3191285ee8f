"""`vocable.load`: from any source to a Tokenizer."""

from collections.abc import Mapping
from typing import Literal

from vocable._io.files import StrPath
from vocable.formats.format_entry import LoadOptions
from vocable.formats.messages import prefix_errors
from vocable.formats.sources.any_source import Source, read_spec
from vocable.formats.tables.symbols import TableSource
from vocable.tokenizer import Tokenizer


def load(
    source: Source,
    *,
    table: TableSource | None = None,
    case: Literal["upper", "lower", "keep"] | None = None,
    format: str | None = None,
    pattern: str | None = None,
    num_languages: int = 99,
    approximate: bool = False,
    language: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
    revision: str | None = None,
    token: str | bool | None = None,
    subfolder: StrPath | None = None,
    ties: Literal["sentencepiece", "sentencepiece-0.2.1"] | None = None,
) -> Tokenizer:
    """Return the tokenizer in `source`, whose format is told from its content unless `format` names it.

    `source` is a file, a folder, a Hub id, "whisper" or "whisper.en", bytes, a binary stream, or a WeNet
    config as a dict. `table` takes each piece's id from a symbol table, and `case` overrides the case step.
    `pattern` and `special_tokens` complete a tiktoken rank file; `num_languages` is Whisper's. `approximate`
    lets a table of subwords encode without its model. `revision` and `token` go to the Hub. `subfolder` is a
    path inside a folder or a model on the Hub. `ties` names the release whose way a unigram model breaks ties.
    `language` picks the member of a NeMo aggregate that encodes.

    Raises FileError, FormatError for a bad file, UnsupportedError for a feature that cannot be reproduced
    exactly, LimitError, and UsageError for an option that does not fit.

    >>> load(b"<unk> 0\\na 1\\nb 2\\n").encode("abc")
    [1, 2, 0]
    """
    options = LoadOptions(format, table, pattern, special_tokens, num_languages, approximate, language)
    spec, where = read_spec(source, options, case=case, ties=ties, revision=revision, token=token, subfolder=subfolder)
    return prefix_errors(where, lambda: Tokenizer(spec))
