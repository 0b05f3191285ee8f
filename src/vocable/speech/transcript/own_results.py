"""Reads back the words of `Transcript.to_json`, which the ids alone do not give after `align`, or with end times."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from vocable.errors import FormatError, shown
from vocable.speech import timing
from vocable.speech.transcript.result import Transcript
from vocable.speech.words import Segment, Word


def has_words(result: dict[str, Any]) -> bool:
    """Return whether `result` is in vocable's own form, with a text and its words."""
    return isinstance(result.get("text"), str) and "ids" in result and bool(_list_parts(result, "words"))


def restore_words(decoded: Transcript, result: dict[str, Any], offset: float) -> Transcript:
    """Return `decoded`, the transcript of the result's ids, with the result's own text, words, segments and tags.

    Raises FormatError for a word that is not in the text, and UsageError or WrongTypeError for a bad time.
    """
    text = result["text"]
    if text.encode(errors="replace").decode() != text:
        raise FormatError(f"the text is not UTF-8: {shown(text)}")
    words = list(_locate(result, "words", offset))
    if "".join(word.text for word in words) != "".join(text.split()):
        raise FormatError(f"the words are not all of the text {shown(text)}")
    places, segments = [word.index for word in words], []
    for part in _locate(result, "segments", offset):
        inside = words[bisect_left(places, part.index) : bisect_left(places, part.index + len(part.text))]
        segments += [Segment(part.text, part.start or 0.0, part.end or 0.0, inside)] if inside else []
    # Where each word just lasts until the next token, no ends were known, and the pauses hide inside the words.
    is_implied = not segments and len(words) == len(decoded.words) > 1 and text == decoded.text
    is_implied = is_implied and all(a.end == b.end for a, b in zip(words[:-1], decoded.words, strict=False))
    tokens, tags = (_list_strings(result, name) for name in ("tokens", "tags"))
    return replace(
        decoded,
        text=text,
        tokens=tokens if len(tokens) == len(decoded.ids) and "".join(tokens) == text else decoded.tokens,
        words=words,
        segments=segments,
        tags=[tag for tag in tags if tag.isprintable()] or decoded.tags,
        untranscribed=list(_read_untranscribed(result, offset)),
        _spaced_text=decoded._spaced_text if text == decoded.text else text,
        _heard_until=decoded._heard_until if is_implied else [word.end or 0.0 for word in words],
    )


def _read_untranscribed(result: dict[str, Any], offset: float) -> Iterator[tuple[float, float]]:
    for pair in listed if isinstance(listed := result.get("untranscribed"), list) else ():
        if not isinstance(pair, list) or len(pair) != 2:
            raise FormatError(f"untranscribed must list pairs of a start and an end, not {shown(pair)}")
        start, end = timing.to_seconds([timing.check_seconds("untranscribed", time) for time in pair], 1, offset)
        yield start, end


def _list_strings(result: dict[str, Any], name: str) -> list[str]:
    return listed if isinstance(listed := result.get(name), list) and set(map(type, listed)) == {str} else []


def _list_parts(result: dict[str, Any], name: str) -> list[dict[str, Any]]:
    parts = listed if isinstance(listed := result.get(name), list) else []
    return parts if all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in parts) else []


def _locate(result: dict[str, Any], name: str, offset: float) -> Iterator[Word]:
    """Yield each of the result's words or segments, with its place in the text."""
    at = 0
    for i, part in enumerate(_list_parts(result, name)):
        if (at := result["text"].find(part["text"], at)) < 0:
            raise FormatError(f"{name}[{i}] is {shown(part['text'])}, which the text does not have there")
        start = end = confidence = None
        if part.get("start") is not None:
            start = timing.check_seconds(f"the start of {name}[{i}]", part["start"])
            end = timing.check_seconds(f"the end of {name}[{i}]", part.get("end"), least=start)
            start, end = timing.to_seconds([start, end], 1, offset)
        if part.get("confidence") is not None:
            confidence = timing.check_number(f"the confidence of {name}[{i}]", part["confidence"])
        spoken = part["spoken"] if isinstance(part.get("spoken"), str) and part["spoken"].isprintable() else None
        yield Word(part["text"], start, end, confidence, at, part.get("heard") is not False, spoken)
        at += len(part["text"])
