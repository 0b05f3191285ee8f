"""`vocable.load`: from any source to a Tokenizer."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, BinaryIO, Literal

from vocable._io.files import StrPath, read_bytes
from vocable.errors import VocableError
from vocable.tokenizer import Tokenizer


def load(
    source: StrPath | bytes | BinaryIO | Mapping[str, Any],
    *,
    table: StrPath | Mapping[str, int] | None = None,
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
    r"""Open a tokenizer, which then gives the same ids as the tool that wrote it.

    The format is detected from the content, unless `format` names it.

    Args:
        source: A file, a folder, a Hub id, "whisper" or "whisper.en", bytes, a binary stream, or a WeNet config as
            a dict. A file may be compressed with gzip, xz or bzip2. Text may have a byte order mark or CRLF, or be
            UTF-16.
        table: A symbol table that gives each piece its id, as a path or a dict. A piece that it lacks is unknown.
            It adds none of WeNet's steps.
        case: "upper", "lower" or "keep", in place of the model's case step. Case folding inside a SentencePiece
            character map stays.
        format: The format's name, such as "sentencepiece" or "table". In a folder, it also picks the file.
        pattern: The pre-tokenizer of a rank file: a regex, "gpt2", "cl100k", "o200k", or the name of a known
            encoding such as "o200k_harmony".
        num_languages: The number of Whisper's languages: 99, or 100 for large-v3 and turbo. A rank file's name or
            config can raise it to 100.
        approximate: Whether a table of subwords may encode without its model, and a file may load without a step
            that vocable lacks. The ids may then differ from the model's.
        language: The member of a NeMo aggregate tokenizer that encodes.
        special_tokens: The special tokens of a rank file, as {token: id}. Two may share an id, which decodes as the
            first.
        revision: A branch, tag or commit on the Hub.
        token: An access token for the Hub.
        subfolder: A folder or a file inside the folder, or inside the model on the Hub.
        ties: "sentencepiece-0.2.1" breaks a unigram model's ties as that release and earlier ones do.

    Raises:
        FileError: A file cannot be read, or the Hub cannot be reached.
        FormatError: A file is damaged.
        UnsupportedError: The tokenizer has a feature that cannot be reproduced exactly.
        LimitError: The file is past one of `vocable.limits`.
        UsageError: An option does not fit the source.

    Examples:
        >>> load(b"<unk> 0\na 1\nb 2\n").encode("abc")
        [1, 2, 0]
    """
    given = (table, case, format, pattern, language, special_tokens, subfolder, ties)
    if all(value is None for value in given) and (tok := _open_runtime_file(source)):
        return tok
    from vocable.formats.format_entry import LoadOptions
    from vocable.formats.messages import prefix_errors
    from vocable.formats.sources.any_source import read_spec

    options = LoadOptions(format, table, pattern, special_tokens, num_languages, approximate, language)
    spec, where = read_spec(source, options, case=case, ties=ties, revision=revision, token=token, subfolder=subfolder)
    return prefix_errors(where, lambda: Tokenizer(spec))


def _open_runtime_file(source: object) -> Tokenizer | None:
    """Hand a .vocable file straight to the core. The readers get any that this cannot open, and name its fault."""
    if isinstance(source, str | os.PathLike) and os.fsdecode(source).endswith(".vocable") and os.path.isfile(source):
        with suppress(VocableError):
            tok = Tokenizer.__new__(Tokenizer)
            tok._open(read_bytes(os.fsdecode(source)))
            return tok
    return None
