"""Telling a file's format from its content."""

import codecs
import io
import re
from importlib import import_module

from vocable.errors import FormatError
from vocable.files import decode_text, read_stream

_COMPRESSED = {b"\x1f\x8b\x08": "gzip", b"\xfd7zXZ\0": "lzma", b"BZh91AY&SY": "bz2"}
_NOT_MODELS = {
    rb"version https://git-lfs": "a git-lfs pointer, not the file itself. Run `git lfs pull`",
    rb"(?i)\s*<(!doctype|html[ >]\s*<|html lang)": "a web page, not a tokenizer. Download the raw file",
    rb"PK\x03\x04": "a zip archive or a PyTorch checkpoint, not a tokenizer",
    rb"\x80[\x02-\x05]": "a pickle. Loading it could run code, so vocable does not",
    rb"#version: 0\.2\s": "a list of merges. Load the folder that holds it and vocab.json",
}
# A piece, whose first field is its text. A table may start with a blank line too, so a score or type must follow.
_FIRST_PIECE = re.compile(rb"\n[\x80-\xff]?.\n[\x80-\xff]?..{1,8000}?[\x15\x18]", re.DOTALL)


def content(data: bytes, *, where: str) -> bytes:
    """Return `data`, unpacked if it is gzip, xz or bzip2.

    Raises FormatError for what is plainly no tokenizer, and LimitError past `limits.MODEL_BYTES`.
    """
    for magic, module in _COMPRESSED.items():
        if data.startswith(magic):
            data = _unpack(data, module, where)
            break
    if not data or data.isspace() or data == codecs.BOM_UTF8:
        raise FormatError(f"{where}: the file is empty")
    for start, what in _NOT_MODELS.items():
        if re.match(start, data[:100]):
            raise FormatError(f"{where}: this is {what}.")
    return data


def _unpack(data: bytes, module: str, where: str) -> bytes:
    import lzma
    import zlib

    try:
        with import_module(module).open(io.BytesIO(data)) as stream:
            return read_stream(stream, where=f"{where}, unpacked")
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise FormatError(f"{where}: the compressed file is cut short or damaged: {error}") from None


def recognise(data: bytes, *, where: str) -> str:
    """Return "dlib", "sentencepiece", "json", "wenet", "tiktoken" or "table". Raises FormatError for other binaries.

    >>> [recognise(data, where="") for data in (b'{"model": 1}', b"IQ== 0\\n", b"{ 0\\n")]
    ['json', 'tiktoken', 'table']
    """
    if re.match(rb"\x01[\x0e\x0f]bpe_tokenizer", data):
        return "dlib"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = decode_text(data, where=where).encode()
    elif _FIRST_PIECE.match(data) and not re.match(rb"\n\r?\n[^\x00-\x1f]* [0-9]+\r?\n", data):
        return "sentencepiece"
    head = data[:4096].removeprefix(codecs.BOM_UTF8).lstrip()
    if re.match(rb'\{\s*("[^\n]*"\s*:|\}\s*$)|\[\s*[\[{]\s*[\[{"]', head):
        return "json"
    if len(re.findall(rb"[\x00-\x08\x0e-\x1f]", head)) > max(32, len(head) // 16) or b"\0\0" in head:
        raise FormatError(f"{where}: this is no tokenizer file that vocable knows. It starts with {data[:12]!r}.")
    if re.match(rb"[A-Za-z0-9+/]+={0,2}[ \t]+[0-9]", head) and re.search(rb"(?m)^[A-Za-z0-9+/]{2}==[ \t]", head):
        return "tiktoken"
    has_key = b"tokenizer_conf" in data and re.search(rb"tokenizer_conf[\"']?[ \t]*:", data)
    return (
        "wenet"
        if has_key
        or len(re.findall(rb"(?m)^[a-z_]{4,}:(?:[ \t]+[^0-9\s]|[ \t]*\r?$)\S*\r?\n(?: |[a-z_]+: )", head)) > 1
        else "table"
    )
