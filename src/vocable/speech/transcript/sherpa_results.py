"""The results that sherpa-onnx logs, whose tokens are strings (its AsJsonString)."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from vocable import limits
from vocable.engine.base import BaseTokenizer
from vocable.errors import FormatError, shown
from vocable.speech import timing
from vocable.speech.transcript.timed_words import WordFinder
from vocable.vocabulary import SPACE_MARK, Spelling, spell, unspell

_Where = TypeVar("_Where")
_BYTES = re.compile("(?:<0x[0-9A-F]{1,2}>)+")  # not padded to two digits
_NO_TEXT = re.compile(rf"[\s{SPACE_MARK}\ud800-\udfff\ufffd]+")  # spaces and broken bytes, which writers differ on
_NO_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")  # the surrogates that stand for no byte of the line
_LANGUAGE = re.compile(r"<\|?[a-z]{2,3}(?:-\w+)?\|?>")
_TAG_FIELDS = ("lang", "emotion", "event")


def ids_of(tok: BaseTokenizer, tokens: list[str], text: object) -> list[int]:
    """Return the ids of a result's tokens. Raises FormatError for one that the vocabulary lacks."""
    table, spelling = tok.symbol_table, tok.spec.vocabulary.spelling
    readings = [[next((table[form] for form in _list_forms(token) if form in table), None) for token in tokens]]
    if spelling == "gpt2":  # sherpa-onnx writes Whisper's tokens as their text, and vocable as they are spelled
        readings.append([table.get(spell(_to_bytes(token), spelling), table.get(token)) for token in tokens])
    whole = [[i for i in reading if i is not None] for reading in readings if None not in reading]
    if not whole:
        missing = tokens[min(readings, key=lambda reading: reading.count(None)).index(None)]
        raise FormatError(f"the vocabulary has no token {shown(missing)}. Use the tokens that the recognizer ran with.")
    if len(whole) > 1 and isinstance(text, str) and _NO_TEXT.sub("", tok.decode(whole[1])) == _NO_TEXT.sub("", text):
        return whole[1]
    return whole[0]


def _to_bytes(token: str) -> bytes:
    if _BYTES.fullmatch(token):
        return bytes(int(number, 16) for number in token[1:-1].split("><"))
    return _NO_BYTE.sub("\ufffd", token).encode(errors="surrogateescape")


def format_token(piece: str, spelling: Spelling) -> str:
    """Return a token as sherpa-onnx logs it. It leaves a part of a character as raw bytes, which JSON cannot hold.

    >>> format_token("Ġhi", "gpt2"), format_token("à¤", "gpt2")
    (' hi', '<0xE0><0xA4>')
    """
    if spelling == "icefall":
        return piece.replace(" ", SPACE_MARK)
    if spelling != "gpt2" or (data := unspell(piece, spelling)) is None:
        return piece
    try:
        return data.decode()
    except UnicodeDecodeError:
        return "".join(f"<0x{byte:02X}>" for byte in data)


def _list_forms(token: str) -> Iterator[str]:
    yield from (token, token.replace(" ", SPACE_MARK))
    if len(data := _to_bytes(token)) == 1:  # byte fallback
        yield f"<0x{data[0]:02X}>"


def tags_of(result: dict[str, Any]) -> list[str]:
    """Return the tags that sherpa-onnx took out of the tokens."""
    return [tag for name in _TAG_FIELDS if isinstance(tag := result.get(name), str) and tag and tag.isprintable()]


def sort_tags(tags: Sequence[str]) -> dict[str, str]:
    """Return the fields that hold tags. Only SenseVoice fills all three, and its emotions are in capitals."""
    if len(tags) >= 3 and tags[1].isupper() and tags[1].startswith("<|"):
        return dict(zip(_TAG_FIELDS, tags, strict=False))
    return dict.fromkeys(_TAG_FIELDS, "") | {"lang": next(filter(_LANGUAGE.fullmatch, tags), "")}


def read_segments(tok: BaseTokenizer, ids: list[int], result: dict[str, Any]) -> list[tuple[int, float]]:
    """Return (the ids before it, its time) for each edge of the result's segments. Raises FormatError, UsageError."""
    texts = result.get("segment_texts") or []
    starts, lengths = (result.get(f"segment_{name}") or [] for name in ("timestamps", "durations"))
    if not all(isinstance(each, list) and len(each) == len(texts) for each in (texts, starts, lengths)):
        raise FormatError("segment_timestamps, segment_durations and segment_texts must be lists of one length")
    if not texts:
        return []
    starts = timing.check_numbers("segment_timestamps", starts, len(texts), least=0, most=limits.AUDIO_SECONDS)
    if starts != sorted(starts):
        raise FormatError(f"segment_timestamps must be in order, not {shown(starts)}")
    lengths = timing.check_numbers("segment_durations", lengths, len(texts))
    found, at, edges = WordFinder(tok, ids, tok.token_bytes(ids), [], errors="ignore", cjk_words=False), 0, []
    places = [i for i, character in enumerate(found.text) if not _NO_TEXT.match(character)]
    said = _NO_TEXT.sub("", found.text)
    for text, start, length, following in zip(texts, starts, lengths, [*starts[1:], math.inf], strict=True):
        if not isinstance(text, str) or (at := said.find(bare := _NO_TEXT.sub("", text), at)) < 0:
            raise FormatError(f"the tokens do not spell the segment {shown(text)}")
        if bare:
            edges.append((found.first[places[at]], start))
            at += len(bare)
            if length >= 0:  # it ends at -1 if Whisper never closed it
                edges.append((found.last[places[at - 1]] + 1, min(start + length, following)))
    return edges


def without_drafts(results: Iterable[tuple[_Where, dict[str, Any]]]) -> Iterator[tuple[_Where, dict[str, Any]]]:
    """Yield the results, but not a stream's drafts of a segment whose final result follows them.

    >>> log = [{"segment": 0, "is_final": False}, {"segment": 0, "is_final": True}, {"segment": 1, "is_final": False}]
    >>> [line for line, _ in without_drafts(enumerate(log))]
    [1, 2]
    """
    drafts: list[tuple[_Where, dict[str, Any]]] = []
    for where, result in results:
        if drafts and any(result.get(name) != drafts[0][1].get(name) for name in ("segment", "key")):
            yield from drafts
            drafts.clear()
        if result.get("is_final") is False and "segment" in result:
            drafts.append((where, result))
        else:
            drafts.clear()
            yield where, result
    yield from drafts
