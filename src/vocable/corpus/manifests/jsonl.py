"""JSON lines: WeNet's data.list, NeMo's and FunASR's manifests, and Lhotse's supervisions and cuts."""

import json
import warnings
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from typing import Any

from vocable._util.options import option
from vocable.corpus.block import BlockBuilder, replace_surrogates
from vocable.corpus.manifests.schema import (
    KEY_NAMES,
    SAMPLE_LINES,
    SECONDS_IN,
    TEXT_NAMES,
    Schema,
    find_name,
    fold_name,
    language_column,
    language_name,
    parse_seconds,
    text_field,
)
from vocable.errors import FormatError, VocableWarning, shown

_TOOLKITS = {"txt": "WeNet", "audio_filepath": "NeMo", "audio_filename": "NeMo", "recording_id": "Lhotse supervisions"}
_NEMO_TEXTS = ("text", "normalized_text")


class _Silence(dict[str, Any]):
    """Stands for a cut without supervisions, which keeps its place as an empty transcript."""


class BadRecord(Exception):
    """A record cannot be read. The message says why."""


def jsonl_schema(lines: list[str], name: str, field: str | None) -> Schema:
    """Return the schema that a file's first `lines` show. Raises FormatError if no record has a field for the text."""
    records = []
    for number, line in enumerate(lines[:SAMPLE_LINES], 1):
        try:
            record = _load(line)
            records += [(number, part, part is not record) for part in _split_record(record) if type(part) is dict]
        except BadRecord:
            continue  # reported when it is parsed, and the last line here may just be cut short
    if not records or (field and "." in field):
        return Schema("jsonl", "JSON lines" + (f", field {shown(field)}" if field else ""), field or "")
    if isinstance(records[0][1].get("messages"), list) and field in (None, "messages"):
        if field is None and (other := find_name(records[0][1], TEXT_NAMES)):
            cause = f"there are both 'messages' and {shown(other)}"
            raise FormatError(f"{name}:{records[0][0]}: {cause}. Name one, with {option('field')}.")
        return Schema("chat", "JSON lines of chats", "messages")
    wanted = TEXT_NAMES if field is None else [field]
    number, record, is_cut = next((entry for entry in records if find_name(entry[1], wanted)), records[0])
    toolkit = "Lhotse cuts" if is_cut else next((_TOOLKITS[sign] for sign in _TOOLKITS if sign in record), None)
    if find_name(record, wanted) or not (field is None or (field == "text" and _is_supervision(record))):
        found = text_field(list(record), field, where=f"{name}:{number}")
    elif "source" in record and "target" in record and "key" in record:
        toolkit, found = "FunASR", "target"
    elif _is_supervision(record):
        found = "text"
        custom = record.get("custom")
        if field is None and isinstance(custom, dict) and (other := find_name(custom, TEXT_NAMES)):
            raise FormatError(
                f"{name}:{number}: the first supervisions have no text, but have a custom {shown(other)}. Pass "
                f"{option(field=f'custom.{other}')} to read that, or {option(field='text')} to read them as empty."
            )
        message = f"{name}: the first supervisions have no text, and are read as empty."
        warnings.warn(f"{message} To name another field: {option('field')}.", VocableWarning, stacklevel=2)
    else:
        found = text_field(list(record), None, where=f"{name}:{number}")
    label = f"JSON lines{f' ({toolkit})' if toolkit else ''}, field {shown(found)}"
    return Schema("jsonl", label, found, is_guess=field is None)


def parse_jsonl(lines: Iterable[tuple[int, str]], schema: Schema, block: BlockBuilder) -> None:
    """Add the utterances of these numbered lines to `block`: one for a record, or for each supervision of a cut."""
    for number, line in lines:
        if not line or line.isspace():
            continue
        try:
            found = [(utterance(part, schema), language_of(part, schema)) for part in _split_record(_load(line))]
        except BadRecord as fault:
            block.reject(number, str(fault))
            continue
        for (text, key, duration), language in found:
            block.add(text, number, key, duration, language)


def parse_chats(lines: Iterable[tuple[int, str]], block: BlockBuilder) -> list[dict[str, Any]]:
    """Add the contents of each line's messages to `block` as one text, and return the records."""
    records = []
    for number, line in lines:
        if not line or line.isspace():
            continue
        try:
            record = _load(line)
            messages = _check_objects(record.get("messages"), "messages")
            if not messages or not all(isinstance(message.get("role"), str) for message in messages):
                raise BadRecord("a chat needs one or more messages, each with a role.")
        except BadRecord as fault:
            block.reject(number, str(fault))
            continue
        contents = [message.get("content") for message in messages]
        parts = [part for content in contents for part in (content if isinstance(content, list) else [content])]
        texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
        flat = record | {"messages": "\n".join(text for text in texts if isinstance(text, str))}
        text, key, _ = utterance(flat, Schema("jsonl", "", "messages"))
        block.add(text, number, key)
        records.append(record)
    return records


def _load(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise BadRecord(f"not valid JSON ({error.msg}, column {error.colno}): {shown(line)}.") from None
    except (ValueError, RecursionError):
        raise BadRecord("the JSON is nested too deeply, or holds too long a number.") from None
    if not isinstance(record, dict):
        raise BadRecord(f"expected a JSON object, but found {shown(line)}.")
    return record


def _split_record(record: dict[str, Any]) -> list[dict[str, Any]]:
    kind = record.get("type")
    if "supervisions" not in record and kind != "PaddingCut" and not ("tracks" in record and kind == "MixedCut"):
        return [record]
    return list(_list_supervisions(record)) or [_Silence(id=record.get("id"), duration=record.get("duration"))]


def _list_supervisions(cut: dict[str, Any]) -> Iterator[dict[str, Any]]:
    waiting = [cut]
    while waiting:
        cut = waiting.pop()
        yield from _check_objects(cut.get("supervisions", []), "supervisions")
        tracks = _check_objects(cut.get("tracks", []), "tracks")
        audible = [track for track in tracks if not track.get("mute")] or tracks  # as Lhotse has it
        waiting += reversed(_check_objects([track.get("cut") for track in audible], "cuts"))


def _check_objects(value: Any, name: str) -> list[dict[str, Any]]:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return value
    raise BadRecord(f"{name} should be a list of objects.")


def _is_supervision(record: Container[str]) -> bool:
    return "recording_id" in record and "start" in record


@lru_cache(256)
def _find_fields(names: tuple[str, ...], field: str, is_guess: bool) -> tuple[str | None, list[str], str | None, float]:
    """Return the fields for the text, the key (in order of preference) and the duration, and its unit."""
    duration = find_name(names, SECONDS_IN)
    keys = [found for name in KEY_NAMES if (found := find_name(names, [name]))]
    # NeMo chooses between these two for each record.
    wanted = _NEMO_TEXTS if is_guess and field in _NEMO_TEXTS else [field] if field else TEXT_NAMES
    return find_name(names, wanted), keys, duration, SECONDS_IN[fold_name(duration)] if duration else 1.0


def flat_fields(names: tuple[str, ...], schema: Schema) -> tuple[str, list[str], str | None, float, str | None] | None:
    """Return `_find_fields` and the language's field, if a record with these names is one flat utterance."""
    text, keys, duration, unit = _find_fields(names, schema.field, schema.is_guess)
    if not text or "supervisions" in names or "tracks" in names:
        return None
    return text, keys, duration, unit, _language_field(names, schema.field)


def utterance(record: dict[str, Any], schema: Schema) -> tuple[str, str | None, float | None]:
    """Return the text, key and duration of one record. Raises BadRecord."""
    field = schema.field or "text"
    text_name, key_names, duration_name, unit = _find_fields(tuple(record), schema.field, schema.is_guess)
    text = record[text_name] if text_name else None
    if text is None and (type(record) is _Silence or (field == "text" and _is_supervision(record))):
        text = ""  # Lhotse's text is optional
    elif text_name is None:
        text = _read_nested(record, field)
    if not isinstance(text, str):
        found = "null" if text is None else f"a {type(text).__name__}" if isinstance(text, list | dict) else shown(text)
        raise BadRecord(f"the field {shown(text_name or field)} should be a string, but is {found}.")
    duration = parse_seconds(record[duration_name], unit) if duration_name else None
    for name in key_names:
        if isinstance(key := record[name], str | int) and key != "":
            return text, replace_surrogates(str(key)), duration
    return text, None, duration


_language_field = lru_cache(256)(language_column)


def language_of(record: dict[str, Any], schema: Schema) -> str | None:
    """Return the language of one record, if it names one."""
    name = _language_field(tuple(record), schema.field)
    return language_name(record[name]) if name else None


def _read_nested(record: Any, path: str) -> object:
    for name in path.split("."):
        if not isinstance(record, dict) or name not in record:
            raise BadRecord(f"the record has no field {shown(path)}.")
        record = record[name]
    return record
