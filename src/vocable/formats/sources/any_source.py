"""From any source that `vocable.load` takes to a Spec."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, TypeAlias

from vocable._io.files import StrPath, make_file_error, read_stream
from vocable._util.extras import LateModule
from vocable._util.options import option
from vocable.errors import FormatError, UsageError, WrongTypeError, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.source_file import File
from vocable.spec import Spec

# There are many formats, and a process pays only for those that it needs.
if TYPE_CHECKING:
    from vocable.formats import overrides
    from vocable.formats.huggingface import reader
    from vocable.formats.sentencepiece import model_file
    from vocable.formats.sources import folders, recognition, registry
    from vocable.formats.tables import symbols
    from vocable.formats.toolkits import wenet, whisper
else:
    overrides, reader, model_file, folders, recognition, registry, symbols, wenet, whisper = (
        LateModule(f"vocable.formats.{name}")
        for name in (
            *("overrides", "huggingface.reader", "sentencepiece.model_file", "sources.folders", "sources.recognition"),
            *("sources.registry", "tables.symbols", "toolkits.wenet", "toolkits.whisper"),
        )
    )

Source: TypeAlias = StrPath | bytes | BinaryIO | Mapping[str, Any]
CASES = ("upper", "lower", "keep")
TIES = ("sentencepiece", "sentencepiece-0.2.1")
_WHISPER = {"whisper": True, "whisper.en": False}
# The oldest models also go by a name with no owner.
_HUB_ID = r"\w[\w.-]*/\w[\w.-]*|(distil)?gpt2(-\w+)?|(distil|al|xlm-)?(bert|roberta|t5)-(base|large|small)[\w-]*"
_FILE_NAME = r".*\.(json|model|bpemodel|txt|ya?ml|tiktoken|vocab|dat|gz|xz|bz2)"


def read_spec(
    source: Source,
    options: LoadOptions,
    *,
    case: Literal["upper", "lower", "keep"] | None = None,
    ties: Literal["sentencepiece", "sentencepiece-0.2.1"] | None = None,
    revision: str | None = None,
    token: str | bool | None = None,
    subfolder: StrPath | None = None,
) -> tuple[Spec, str]:
    """Return the Spec in `source`, and the source's name for messages. `vocable.load` gives the contract."""
    format, table = options.format, options.table
    formats = () if format is None else registry.FORMATS
    for name, value, allowed in (("case", case, CASES), ("format", format, formats), ("ties", ties, TIES)):
        if value is not None and value not in allowed:
            raise UsageError(f"{name} must be one of {', '.join(allowed)}, not {shown(value)}")
    if not isinstance(options.pattern, str | None) or not isinstance(options.special_tokens, Mapping | None):
        raise WrongTypeError("pattern must be a str, and special_tokens a dict of tokens and their ids")
    where, inside = _name_source(source), "" if subfolder is None else _normalize_subfolder(subfolder)
    is_hub_id = isinstance(source, str) and _is_hub_id(source)
    if inside and not is_hub_id and not (isinstance(source, str | os.PathLike) and os.path.isdir(source)):
        raise UsageError(f"{where}: {option('subfolder')} is for a folder or a model on the Hub, and this is neither")
    if is_hub_id:
        path = folders.download(where, format=format, revision=revision, token=token, subfolder=inside)
        where = f"{where}/{inside}".rstrip("/")
        spec = folders.read(path, options, where=where) if os.path.isdir(path) else _read(path, path, options)
    elif inside:
        where = os.path.join(where, inside)
        spec = _read(where, where, options)
    else:
        spec = _read(source, where, options)
    if table is not None:
        table_name = "the symbol table" if isinstance(table, Mapping) else str(table)
        spec = overrides.with_table(spec, symbols.load(table), where=table_name)
    if case is not None:
        spec = overrides.with_case(spec, case)
    if ties is not None:
        spec = overrides.with_ties(spec, ties, where=where)
    return spec, where


def _name_source(source: object) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if isinstance(source, Mapping):
        return "the config"
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "the stream" if hasattr(source, "read") else "the data"


def _normalize_subfolder(subfolder: StrPath) -> str:
    """Return `subfolder` with `/` between its parts, or "" for the top."""
    from pathlib import PurePath

    if not isinstance(subfolder, str | os.PathLike):
        raise WrongTypeError(f"subfolder must be a path, not {shown(subfolder)}")
    path = PurePath(subfolder)
    if path.anchor or ".." in path.parts:
        raise UsageError(f"{option('subfolder')} must be a path inside the model's folder, not {shown(str(path))}")
    return "/".join(path.parts)


def _is_hub_id(name: str) -> bool:
    """Return whether a name should be asked of the Hub. A path should not, even a mistyped one."""
    is_path = os.path.lexists(name) or re.fullmatch(_FILE_NAME, name) or os.path.isdir(os.path.dirname(name))
    return not is_path and bool(re.fullmatch(_HUB_ID, name, re.ASCII))


def _read(source: Source, where: str, options: LoadOptions) -> Spec:
    if isinstance(source, Mapping):
        recognition.check_options(options, where=where)
        return wenet.from_config(source, where=where, table=options.table)
    # A folder named `whisper` is usually that package's source, so only a file outranks the name.
    if isinstance(source, str) and source in _WHISPER and not os.path.isfile(source):
        recognition.check_options(options, where=where)
        return whisper.read(_WHISPER[source], num_languages=options.num_languages)
    if not isinstance(source, str | os.PathLike):
        return _read_file(File(where, _read_bytes(source, where)), options)
    return folders.read(where, options, where=where) if os.path.isdir(where) else _read_file(File(where), options)


def _read_file(file: File, options: LoadOptions) -> Spec:
    """Do as `recognition.read` does. No other format claims the two commonest, so it is spared for those."""
    if (options.format, options.pattern, options.special_tokens, options.language) == (None,) * 4:
        with suppress(FormatError):
            if file.head.startswith(b"\n") and model_file.recognise(file) == Match.CERTAIN:
                return model_file.read_file(file, options)
            if file.syntax == "json" and reader.recognise(file) == Match.CERTAIN:
                return reader.read_file(file, options)
    return recognition.read(file, options)


def _read_bytes(source: bytes | BinaryIO, where: str) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not hasattr(source, "read"):
        raise WrongTypeError(f"load needs a path, a Hub id, bytes, a binary stream or a config, not {shown(source)}")
    try:
        return read_stream(source, where=where)
    except UnicodeDecodeError:
        raise WrongTypeError(f"{where}: the stream gives text. Open it in binary mode, with 'rb'.") from None
    except OSError as error:
        raise make_file_error(error, where, action="read") from None
