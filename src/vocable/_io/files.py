"""Reading files whole, and the one rule that turns their bytes into text."""

import codecs
import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO, TypeAlias

from vocable import limits
from vocable._io import compression, inputs
from vocable._native import _core
from vocable._util.options import option
from vocable.errors import FileError, FormatError, MissingFileError, UsageError, WrongTypeError, shown

StrPath: TypeAlias = str | os.PathLike[str]


def make_file_error(error: OSError, path: StrPath, *, action: str) -> FileError:
    """Return the FileError that says `path` could not be read or written (`action`), and why."""
    kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
    made = kind(f"{os.fspath(path)}: cannot {action}: {error.strerror or error}")
    made.errno = error.errno
    return made


def unfinished_mark(path: StrPath) -> str:
    """Return the name of the empty file that lies beside `path` while it is replaced together with others."""
    folder, name = os.path.split(os.path.realpath(path))
    return os.path.join(folder, f".{name[:50]}.unfinished")


def check_finished(path: StrPath) -> None:
    """Raise FileError if `path` is one of several files whose writer was killed before all were in place."""
    if os.path.exists(mark := unfinished_mark(path)):
        raise FileError(
            f"{os.fspath(path)}: the run that writes this file and others did not finish, so some may be missing. "
            f"Run it again; the earlier files are kept as hidden .old files. To use the file as it is, delete {mark}"
        )


def check_not_shrunk(file: BinaryIO, size: int, where: str) -> None:
    """Raise FileError if `file`, which had `size` bytes when it was opened, now has fewer."""
    if os.fstat(file.fileno()).st_size < size:
        raise FileError(f"{where}: the file was cut short while it was being read")


def read_stream(stream: BinaryIO, *, where: str) -> bytes:
    """Return the rest of a binary stream. Raises LimitError past `limits.MODEL_BYTES`."""
    return read_pieces(iter(lambda: stream.read(1 << 24) or b"", b""), where=where)


def read_pieces(pieces: Iterable[bytes], *, where: str) -> bytes:
    """Return `pieces` joined. Raises LimitError past `limits.MODEL_BYTES`."""
    parts, size = [], 0
    for part in pieces:
        if not isinstance(part, bytes):
            raise WrongTypeError(f"{where}: the stream gives text. Open it in binary mode, with 'rb'.")
        size += len(part)
        limits.check(size, limits.MODEL_BYTES, what="the size in bytes so far", where=where)
        parts.append(part)
    return b"".join(parts)


def read_bytes(path: StrPath) -> bytes:
    """Return the content of a model-sized file. Raises FileError or LimitError, naming the file."""
    where = os.fspath(path)
    if "\0" in where:
        raise MissingFileError(f"{shown(where)}: cannot read: no file can have this name")
    check_finished(where)
    return _read_whole(where, is_model=True)


def _read_whole(where: str, *, is_model: bool, threads: int = 1) -> bytes:
    try:
        with open(where, "rb") as file:
            inputs.add(where)
            size = os.fstat(file.fileno()).st_size if os.path.isfile(where) else 0
            limits.check(size * is_model, limits.MODEL_BYTES, what="the size in bytes", where=where)
            if data := _core.read_in_parallel(file.fileno(), size, threads) if threads > 1 else b"":
                file.seek(size)
            data += read_stream(file, where=where) if is_model else file.read()
            check_not_shrunk(file, size, where)
    except FileError:
        raise
    except OSError as error:
        raise make_file_error(error, where, action="read") from None
    return data


def read_output(path: StrPath) -> bytes:
    """Return what an output holds now, or nothing if it is no file. The file is not recorded as an input."""
    with inputs.protect():
        return _read_whole(os.fspath(path), is_model=True) if os.path.isfile(path) else b""


def read_bom(head: bytes) -> str | None:
    """Return the codec that the byte order mark at the start of `head` names, if there is one. It drops the mark."""
    import json

    found = json.detect_encoding(head)
    return found if found in ("utf-8-sig", "utf-16", "utf-32") else None


def resolve_codec(encoding: str) -> str:
    """Return Python's name for a text encoding. Raises UsageError if it has none.

    >>> resolve_codec("UTF8"), resolve_codec("CP936")
    ('utf-8', 'gbk')
    """
    try:
        "a".encode(encoding)
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError, TypeError):
        raise UsageError(f"{shown(encoding)} is not an encoding. Try gb18030, big5, shift_jis or cp1252.") from None


def choose_encoding(head: bytes, named: str | None = None) -> str:
    """Return the codec of the text that starts with `head`: its byte order mark's, the `named` one, or UTF-8."""
    return (read_bom(head) or named or "utf-8").removesuffix("-sig")


def refuse_nul(data: bytes, where: str, first_line: int = 1) -> None:
    """Raise FormatError if `data`, which is taken for UTF-8 with no encoding named, holds a NUL."""
    if (at := data.find(b"\0")) >= 0:
        line = first_line + data.count(b"\n", 0, at)
        raise FormatError(
            f"{where}:{line}: there is a NUL byte, so this is not text, or is UTF-16 with no byte order mark. Save it "
            f"as UTF-8, or name its encoding, as in {option(encoding='utf-16-le')}. "
            f"If the NUL is text, pass {option(encoding='utf-8')}."
        )


def decode_pieces(pieces: Iterable[bytes], codec: str, *, where: str, errors: str = "strict") -> Iterator[str]:
    """Yield the text of consecutive pieces of a file. Raises FormatError with the line of the first bad byte."""
    line = 1
    try:
        for text in codecs.iterdecode(pieces, codec, errors):
            yield text
            line += text.count("\n")
    except UnicodeError as error:
        if errors != "strict" or not isinstance(error, UnicodeDecodeError):  # such as UTF-16 with no byte order mark
            raise FormatError(f"{where}: cannot be read as {codec}: {error}") from None
        line += error.object[: error.start].decode(codec, "replace").count("\n")
        fault = f"the byte 0x{error.object[error.start]:02X} is not valid {codec.upper()}"
        raise FormatError(f"{where}:{line}: {fault}. Save the file as UTF-8.") from None


def decode_text(data: bytes, *, where: str, encoding: str | None = None) -> str:
    """Return `data` as text, in the codec that `choose_encoding` gives. A byte order mark is dropped.

    Raises FormatError with the line of the first bad byte.

    >>> decode_text("\\ufeffa 0".encode("utf-16-le"), where="units.txt")
    'a 0'
    """
    codec = choose_encoding(data, encoding)
    # A vocabulary may have NUL among its tokens, but UTF-16 has one in every line end.
    if codec == "utf-8" and encoding is None and b"\0" in data and data.count(b"\0") >= data.count(b"\n"):
        refuse_nul(data, where)
    return "".join(decode_pieces([data], codec, where=where)).removeprefix("\ufeff")


def read_utf8(path: StrPath, encoding: str | None, threads: int) -> bytes:
    """Return a text file of any size as UTF-8: unpacked, with no byte order mark, and with LF between lines.

    Raises FileError or FormatError. A file that is already UTF-8 is not validated here.
    """
    where = os.fspath(path)
    data = _read_whole(where, is_model=False, threads=threads)
    if compression.is_compressed(data[:64]):
        data = b"".join(compression.decompress([data], 1 << 24, where=where))
    if choose_encoding(data, encoding and resolve_codec(encoding)) != "utf-8":
        data = decode_text(data, where=where, encoding=encoding).encode(errors="surrogatepass")
    elif encoding is None:
        refuse_nul(data, where)
    data = data.removeprefix(codecs.BOM_UTF8)
    return normalize_line_ends(data if b"\n" in data else data.replace(b"\r", b"\n")) if b"\r" in data else data


def normalize_line_ends(data: bytes) -> bytes:
    """Return whole lines with each ending in LF alone.

    >>> normalize_line_ends(b"a\\r\\nb\\rc\\r\\r\\nd")
    b'a\\nb\\rc\\nd\\n'
    """
    if data and not data.endswith(b"\n"):
        data += b"\n"
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
        if b"\r\n" in data:  # a CRLF file that was converted twice
            data = b"\n".join(line.rstrip(b"\r") for line in data.split(b"\n"))
    return data


def split_lines(text: str) -> list[str]:
    """Return the lines of `text`, cut at LF or CRLF (or CR, if there is no LF), never at U+2028 or U+0085.

    >>> split_lines("a\\r\\nb\\u2028c\\n")
    ['a', 'b\\u2028c']
    """
    lines = text.replace("\r\n", "\n").split("\n") if "\n" in text else text.split("\r")
    return lines if lines[-1] else lines[:-1]


def read_lines(path: StrPath) -> list[str]:
    """Return the lines of a model-sized text file, as `decode_text` and `split_lines` read them."""
    return split_lines(decode_text(read_bytes(path), where=os.fspath(path)))
