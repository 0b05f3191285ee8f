"""A text file of any size as UTF-8 in memory, mapped where that is possible."""

import contextlib
import mmap
import os
import stat
from collections.abc import Iterator

from vocable._support import compression, inputs
from vocable._support.files import StrPath, decode_text, file_error, marked_encoding


@contextlib.contextmanager
def mapped_text(path: StrPath) -> Iterator[memoryview]:
    """Give the file's bytes, decompressed, with no byte order mark, and with LF for CR if it has only that.

    Raises FileError, or FormatError for a damaged archive. UTF-8 is not checked.
    """
    where = os.fspath(path)
    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(open(path, "rb"))
            status = os.fstat(file.fileno())
            data: bytes | mmap.mmap
            if stat.S_ISREG(status.st_mode) and status.st_size:
                data = stack.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            else:
                data = file.read()
        except OSError as error:
            raise file_error(error, path, action="read") from None
        inputs.add(where)
        if compression.is_compressed(data[:16]):
            data = b"".join(compression.decompressed([data[:]], 1 << 24, where=where))
        mark = marked_encoding(data[:4])
        if mark in ("utf-16", "utf-32"):
            data = decode_text(data[:], where=where).encode()
        if data.find(b"\n") < 0 <= data.find(b"\r"):
            data = data[:].replace(b"\r", b"\n")
        with memoryview(data) as whole, whole[3 if mark == "utf-8-sig" else 0 :] as text:
            yield text
