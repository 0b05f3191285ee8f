"""whisper.cpp's model files, of Whisper and of Parakeet.

Whisper's ids are openai-whisper's; whisper.cpp's own encoder takes the longest match.

whisper.cpp's and CTranslate2's files list Whisper's tokens in rank order, and give openai-whisper's ids.
whisper.cpp's own encoder takes the longest match, and can differ. Other tokens than Whisper's merge in the order of
their ids, with a warning; if that order cannot be one of merges, they only decode. So does whisper.cpp's Parakeet
model, which keeps its pieces without their scores. Its `blank_id` is one past the last.
"""

import struct
from dataclasses import replace

from vocable import limits
from vocable.errors import FormatError
from vocable.formats import binary
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.source_file import File
from vocable.formats.tables import standalone, symbols, whisper_tokens
from vocable.formats.toolkits import common
from vocable.spec import Spec

_MAGIC = b"lmgg"
_OTHER_SPECIAL = 1509  # the special and time tokens that are no language
_PARAKEET = struct.Struct("<4x20xI4xI20xI4xII")  # bands, FFT size and durations among 15 settings; the filters' shape


def recognise(file: File) -> Match:
    """Identify a model by its magic number. A folder often has a voice detector with the same one."""
    is_model = file.head.startswith(_MAGIC) and file.syntax == "binary" and b"silero" not in file.head[:32]
    return Match.CERTAIN if is_model else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a model, whose weights are not read. Raises FormatError or LimitError."""
    if _is_parakeet(file.head):
        return _read_parakeet(file, options)
    with binary.open_cursor(file) as cursor:
        magic, size, bands, bins = cursor.unpack("<4sI40xII")
        if magic != _MAGIC or not 0 < bands * bins < 1 << 20:
            raise FormatError(f"{file.where}: this is not a Whisper model of whisper.cpp: it has no mel filters")
        cursor.seek(cursor.tell() + 4 * bands * bins)
        tokens = _read_tokens(cursor)
    if b"<|endoftext|>" in tokens:  # some converters store it
        del tokens[tokens.index(b"<|endoftext|>") :]
    languages = size - len(tokens) - _OTHER_SPECIAL
    if not 0 < languages <= len(whisper_tokens.LANGUAGES):
        raise FormatError(f"{file.where}: {len(tokens):,} tokens and Whisper's special ones do not make {size:,} ids")
    return common.whisper_spec(tokens, whisper_tokens.special_tokens(len(tokens), languages), options, where=file.where)


def _read_tokens(cursor: binary.Cursor) -> list[bytes]:
    (count,) = cursor.unpack("<I")
    limits.check(count, limits.ID_LIMIT, what="the number of tokens", where=cursor.where)
    return cursor.strings(count, "<I")


def _is_parakeet(head: bytes) -> bool:
    """Return whether the settings fit the shape of the filters where Parakeet has it. Whisper has four fewer."""
    bands, fft, _, *shape = _PARAKEET.unpack_from(head.ljust(_PARAKEET.size, b"\0"))
    return head.startswith(_MAGIC) and shape == [bands, fft // 2 + 1]


def _read_parakeet(file: File, options: LoadOptions) -> Spec:
    """The file keeps the pieces of NeMo's SentencePiece model, but not their scores."""
    with binary.open_cursor(file) as cursor:
        _, _, durations, bands, bins = cursor.unpack(_PARAKEET.format)
        cursor.seek(cursor.tell() + 4 * bands * bins)
        (window,) = cursor.unpack("<I")
        cursor.seek(cursor.tell() + 4 * (window + durations))
        pieces = [token.decode(errors="surrogateescape") for token in _read_tokens(cursor)]
    table = replace(symbols.from_list(pieces, where=file.where), blank_follows=True)
    spec = standalone.build(table, where=file.where, byte_bpe=False, approximate=options.approximate)
    return replace(spec, family=f"Parakeet {spec.family}")
