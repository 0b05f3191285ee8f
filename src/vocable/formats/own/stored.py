"""vocable's own format: the Spec as JSON, one token a line. See docs/reference/stored-format.md.

The dataclasses in `vocable.spec` are the schema. A field that has its default is left out.
"""

import base64
import dataclasses
import json
import math
import re
import types
from collections.abc import Iterable
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from vocable import limits
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.byte_level import pack_merges, unpack_merges
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.json_yaml import Fields, expect, parse_json
from vocable.formats.source_file import File
from vocable.spec import Bpe, ProtectedToken, Spec
from vocable.vocabulary import LITERAL_KINDS, Column, Kind, Vocabulary, unspell

VERSION = 1
_KINDS = {name.lower(): kind for name, kind in vars(Kind).items() if name.isupper()}
_dump = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def write(spec: Spec) -> bytes:
    """Return `spec` as a file. The same Spec always gives the same bytes."""
    return (
        _write_object([("format", '"vocable"'), ("version", str(VERSION)), *_write_fields(spec)], "\n") + "\n"
    ).encode()


def _write_object(fields: Iterable[tuple[str, str]], gap: str = "") -> str:
    return "{" + gap + f",{gap or ' '}".join(f'"{name}": {text}' for name, text in fields) + gap + "}"


def _write_lines(items: Iterable[str]) -> str:
    return "[\n" + ",\n".join(items) + "\n]"


def _write_fields(value: Any) -> Iterable[tuple[str, str]]:
    # The vocabularies go last, so that the top of the file shows the whole pipeline.
    for field in sorted(dataclasses.fields(value), key=lambda f: isinstance(getattr(value, f.name), Vocabulary)):
        item = getattr(value, field.name)
        if item == field.default:
            continue
        if isinstance(value, Bpe) and field.name == "merges":
            yield (
                field.name,
                _write_lines(f"[{left}, {right}, {joined}]" for left, right, joined in unpack_merges(item)),
            )
        else:
            yield field.name, _write_value(item, tagged=field.name in ("steps", "segmenter"))


def _write_value(value: Any, *, tagged: bool = False) -> str:
    if isinstance(value, Vocabulary):
        names = {kind: name for name, kind in _KINDS.items()}
        scores = [f", {_dump(score)}" for score in value.score_list()] or [""] * len(value)
        rows = zip(value.spelled(), value.kinds, scores, strict=True)
        tokens = _write_lines(f'[{_dump(token)}, "{names[kind]}"{score}]' for token, kind, score in rows)
        return _write_object([("spelling", _dump(value.spelling)), ("tokens", tokens)])
    if isinstance(value, Column):
        return _write_lines(_dump(item.decode()) for item in value)
    if isinstance(value, bytes):
        return _dump(base64.b64encode(value).decode())
    if dataclasses.is_dataclass(value):
        return _write_object([*([("type", _dump(type(value).__name__))] if tagged else []), *_write_fields(value)])
    if isinstance(value, tuple) and value and (tagged or isinstance(value[0], ProtectedToken)):
        return _write_lines(_write_value(item, tagged=tagged) for item in value)
    return _dump(value)


def recognise(file: File) -> Match:
    """Identify the file by its "format" key, which is the first unless another program has sorted them."""
    key = rb'"format"\s*:\s*"vocable"'
    # A folder's other JSON may be huge or broken, so it is parsed only if the key is near the start.
    is_own = re.match(rb"\{\s*" + key, file.text_head) or (
        file.syntax == "json" and re.search(key, file.start_of_text(1 << 20)) and file.keys.get("format") == "vocable"
    )
    return Match.CERTAIN if is_own else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec in a stored file. Raises as `from_json` does."""
    return from_json(file.json, where=file.where)


def read(data: bytes, *, where: str) -> Spec:
    """Return the Spec in a stored file. Raises as `from_json` does."""
    return from_json(parse_json(data, where=where), where=where)


def from_json(value: object, *, where: str) -> Spec:
    """Return the Spec in a parsed file.

    Raises FormatError, with its path, for a field that is missing, unknown or of the wrong type,
    and UnsupportedError for a newer version.
    """
    top = Fields(value, where)
    if top.need("format", str) != "vocable" or top.need("version", int) < 1:
        raise FormatError(f'{where}: expected "format": "vocable" and a version from 1 up')
    if (version := top.need("version", int)) > VERSION:
        raise UnsupportedError(
            f"{where}: the file has version {shown(version)}, and this vocable reads up to {VERSION}. Upgrade vocable."
        )
    spec: Spec = _read_instance(Spec, {k: v for k, v in top.values.items() if k not in ("format", "version")}, where)
    return spec


def _read_instance(cls: Any, values: dict[str, Any], where: str) -> Any:
    hints = get_type_hints(cls)
    _refuse_other_fields(values, hints, where)
    for field in dataclasses.fields(cls):
        if field.default is dataclasses.MISSING and field.name not in values:
            raise FormatError(f"{where}: the field {field.name!r} is missing")
    return cls(
        **{
            name: _read_merges(item, f"{where}: merges")
            if name == "merges"
            else _read_value(hints[name], item, f"{where}: {name}")
            for name, item in values.items()
        }
    )


def _refuse_other_fields(values: Iterable[str], known: Iterable[str], where: str) -> None:
    if others := set(values).difference(known):
        raise FormatError(
            f"{where}: the field {shown(min(others))} is not known. If a newer vocable wrote it, upgrade."
        )


def _read_value(hint: Any, value: Any, where: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in (str, bool):
        return expect(value, hint, where=where)
    if hint is int:
        if not -1 <= expect(value, int, where=where) < 1 << 31:
            raise FormatError(f"{where}: {shown(value)} is out of range")
        return value
    if origin is Literal:
        if value not in arguments:
            raise FormatError(f"{where}: expected one of {', '.join(arguments)}, but found {shown(value)}")
        return value
    if origin in (Union, types.UnionType):
        if types.NoneType in arguments:
            return None if value is None else _read_value(arguments[0], value, where)
        tagged, classes = Fields(value, where), {cls.__name__: cls for cls in arguments}
        if (name := tagged.need("type", str)) not in classes:
            raise FormatError(f"{where}: the type {shown(name)} is not known. If a newer vocable wrote it, upgrade.")
        return _read_instance(classes[name], {key: item for key, item in value.items() if key != "type"}, where)
    if origin is tuple:
        items = expect(value, list, where=where)
        hints = [arguments[0]] * len(items) if arguments[-1] is ... else arguments
        if len(hints) != len(items):
            raise FormatError(f"{where}: expected {len(hints)} items, but found {shown(value)}")
        return tuple(_read_value(hints[i], item, f"{where}[{i}]") for i, item in enumerate(items))
    if hint is bytes:
        text = expect(value, str, where=where)
        try:
            return base64.b64decode(text, validate=True)
        except ValueError:
            raise FormatError(f"{where}: expected base64, but found {shown(value)}") from None
    if hint is Column:
        return Column.of([item.encode() for item in _read_value(tuple[str, ...], value, where)])
    if hint is Vocabulary:
        return _read_vocabulary(Fields(value, where))
    return _read_instance(hint, expect(value, dict, where=where), where)


def _read_merges(value: object, where: str) -> bytes:
    rows = expect(value, list, where=where)
    limits.check(len(rows), limits.MERGES, what="their number", where=where)
    for i, row in enumerate(rows):
        is_three_numbers = type(row) is list and len(row) == 3 and type(row[0]) is type(row[1]) is type(row[2]) is int
        if not (is_three_numbers and min(row) >= 0 and max(row) < limits.ID_LIMIT):
            raise FormatError(f"{where}[{i}]: expected the left, right and joined id, but found {shown(row)}")
    return pack_merges(rows)


def _read_vocabulary(fields: Fields) -> Vocabulary:
    _refuse_other_fields(fields.values, ("spelling", "tokens"), fields.where)
    spelling = _read_value(
        get_type_hints(Vocabulary)["spelling"], fields.need("spelling", str), f"{fields.where}: spelling"
    )
    rows = fields.need("tokens", list)
    limits.check(len(rows), limits.ID_LIMIT, what="the number of tokens", where=fields.where)
    width = 3 if rows and isinstance(rows[0], list) and len(rows[0]) == 3 else 2
    tokens, kinds = [], []
    for i, row in enumerate(rows):
        is_row = type(row) is list and len(row) == width and type(row[0]) is type(row[1]) is str and row[1] in _KINDS
        if not is_row or (width == 3 and not _is_score(row[2])):
            shape = '["a", "normal", -1.5]' if width == 3 else '["a", "normal"]'
            raise FormatError(f"{fields.where}: tokens[{i}]: expected a row like {shape}, but found {shown(row)}")
        kind = _KINDS[row[1]]
        data = unspell(row[0], "text" if kind in LITERAL_KINDS else spelling)
        if data is None:
            raise FormatError(f"{fields.where}: tokens[{i}]: {shown(row[0])} is not in the letters of {spelling}")
        tokens.append(data)
        kinds.append(kind)
    return Vocabulary.of(tokens, kinds, [row[2] for row in rows] if width == 3 else (), spelling=spelling)


def _is_score(value: object) -> bool:
    return math.isfinite(value) if type(value) is float else type(value) is int and abs(value) < 1 << 64
