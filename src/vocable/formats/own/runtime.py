"""The .vocable file that the C library opens: the packed Spec and built tables. See docs/reference/stored-format.md."""

from vocable._native import _core
from vocable.engine import MAGIC, packing
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.messages import prefix_errors
from vocable.formats.source_file import File
from vocable.spec import Replace, Spec, Split


def write(spec: Spec) -> bytes:
    """Return `spec` as a file. Raises UnsupportedError for a regex that only Python can run."""
    for step in spec.steps:
        if isinstance(step, Split | Replace) and step.is_regex and not _core.runs_regex(step.pattern):
            raise UnsupportedError(f"the C library cannot run the regex {shown(step.pattern, 200)}")
    return packing.pack_file(spec)


def recognise(file: File) -> Match:
    """Identify the file by its magic number."""
    return Match.CERTAIN if file.head.startswith(MAGIC) else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec in a file. Raises as `read` does."""
    return read(file.data, where=file.where)


def read(data: bytes, *, where: str) -> Spec:
    """Return the Spec in a file. Raises FormatError for a damaged one, and UnsupportedError for a newer version."""
    if not data.startswith(MAGIC):
        raise FormatError(f"{where}: this is no .vocable file")
    return prefix_errors(where, lambda: packing.unpack_file(data))
