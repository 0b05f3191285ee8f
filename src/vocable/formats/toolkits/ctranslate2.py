"""The vocabulary of a Whisper model that CTranslate2 converted, as faster-whisper's models have it."""

import re

from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.json_yaml import expect
from vocable.formats.source_file import File
from vocable.formats.tables import symbols
from vocable.formats.toolkits import common
from vocable.spec import Spec
from vocable.vocabulary import unspell

_END, _START = "<|endoftext|>", "<|startoftranscript|>"


def recognise(file: File) -> Match:
    """Identify a list, in JSON or on lines, that starts as GPT-2's does and has Whisper's start token."""
    starts = re.match(rb'\[\s*"!",\s*"\\"",|!\r?\n"\r?\n', file.text_head)
    return Match.CERTAIN if starts and _START.encode() in file.start_of_text(1 << 22) else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a vocabulary.json or .txt. Raises FormatError, or UnsupportedError for another model's."""
    where = file.where
    if file.syntax == "json":
        listed = expect(file.json, list, where=where)
    else:
        listed = symbols.table_lines(file.data.rstrip(), where=where)
    ids = symbols.from_list(listed, where=where).ids
    if _END not in ids or _START not in ids:
        raise UnsupportedError(f"{where}: this is not Whisper's, and CTranslate2 keeps no rules for cutting text")
    tokens = []
    for token in listed[: ids[_END]]:
        if (data := unspell(token, "gpt2")) is None:
            raise FormatError(f"{where}: token {ids[token]}, {shown(token)}, is not in GPT-2's byte letters")
        tokens.append(data)
    return common.whisper_spec(tokens, {token: ids[token] for token in listed[len(tokens) :]}, options, where=where)
