"""Forced alignment: when each word of a known text is spoken."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from vocable._util.messages import format_count
from vocable.engine.base import BaseTokenizer
from vocable.errors import UsageError, WrongTypeError, shown
from vocable.speech import timing
from vocable.speech.alignment.readings import Readings, choose_forms, list_forms
from vocable.speech.alignment.spoken_text import OPENER, Extent, Gap, Speller, Target, inventory_of
from vocable.speech.ctc_checks import check_width, choose_blank
from vocable.speech.transcript.result import Transcript
from vocable.speech.transcript.transcription import sherpa_pieces
from vocable.speech.words import Word, find_words, put_in_reading, spoken_span
from vocable.vocabulary import Kind

if TYPE_CHECKING:
    from vocable.speech.alignment.ctc_path import Hearing, Path
    from vocable.speech.alignment.word_frames import Timed

_Spans = Sequence[tuple[int, int]]
_LONGEST_READING = 2000  # frames


def align(
    tok: BaseTokenizer,
    log_probs: Any,
    text: str,
    *,
    frame_shift: float,
    blank: int | None = None,
    offset: float = 0.0,
    cjk_words: bool = False,
    readings: Readings | None = None,
) -> Transcript:
    r"""Return the words of `text`, as written, each with the start, end and confidence that a CTC model gives it.

    The text need not fit the recording. Speech that it lacks goes to the result's `untranscribed`, and a word that is
    not spoken has no length and is not `heard`. The two must be in the same order. A difference of a letter or two only
    lowers a confidence, and fewer than five words amid skipped text and other speech are taken to match by chance.

    A word is spelled in the vocabulary's case, and without its accents or inner punctuation if the vocabulary lacks
    them. Its confidence is the mean of its tokens' probabilities, where each other token that is heard in it or beside
    it counts as 0. Punctuation needs no frames, though the model may emit some there. A word of punctuation alone has
    no length.

    A number or a symbol is spelled only if the model writes it so. Such a word, like any that the vocabulary cannot
    spell, takes the speech between its neighbours, and several share it by their lengths. Its confidence is the model's
    in whatever it heard there. With `readings`, it is spelled as the form that is closest to that speech.

    The search is Viterbi's, and is exact for about two minutes of letters. A longer one keeps near the places where
    greedy decoding agrees with the text, so its cost is linear. Text over 600 tokens from any such place is not heard.

    Args:
        tok: The model's tokenizer.
        log_probs: Log probabilities or logits of shape (frames, ids), as an array, a tensor, or the path of a .npy
            file, which is read in parts.
        text: What is spoken, more or less.
        frame_shift: The seconds in a frame.
        blank: The blank's id, which is `tok.blank_id` by default. It may be `tok.id_limit()`, as in NeMo.
        offset: Seconds to add to every time.
        cjk_words: Whether Chinese and Japanese are cut into dictionary words, and not characters.
        readings: A function from a word without its outer punctuation to its spoken forms, or None. The one that was
            heard becomes the word's `spoken`. See `number_readings`.

    Raises:
        UsageError: None of the text is heard; `log_probs` has NaN, plain probabilities or a wrong shape; or the
            vocabulary cannot spell most of the words, and those are five or more.

    Examples:
        >>> tok = vocable.load(b"<blk> 0\nH 1\nI 2\n")
        >>> rows = [[0, -9, -9], [-9, 0, -9], [-9, -9, 0], [0, -9, -9]]
        >>> align(tok, rows, "Hi!", frame_shift=0.04, blank=0).words
        [Word(text='Hi!', start=0.04, end=0.12, confidence=1.0)]
    """
    from vocable.speech.alignment.ctc_path import Hearing  # these need numpy
    from vocable.speech.log_probs import LogProbs

    if not isinstance(text, str):
        raise WrongTypeError(f"text must be a str, not {shown(text)}")
    if readings is not None and not callable(readings):
        raise WrongTypeError(f"readings must be a function, such as a dict's `get`, not {shown(readings)}")
    unit, offset = timing.check_seconds("frame_shift", frame_shift, least=1e-6), timing.check_seconds("offset", offset)
    scores, blank = LogProbs(log_probs), choose_blank(tok, blank)
    check_width(tok, blank, scores.name, scores.frames, scores.width)
    inventory = inventory_of(tok)
    hearing = Hearing(scores, [blank, *(i for i in (*inventory.marks, *inventory.spaces) if i < scores.width)])

    text = text.strip()
    spans = find_words(tok, text, cjk_words)
    found = _search(tok, hearing, text, spans, may_guess=readings is not None)
    chosen = _choose_readings(tok, found, text, spans, readings) if readings else {}
    owners = list(range(len(spans)))
    if readings:
        spoken, spoken_spans, owners = _put_in(text, spans, chosen, tok)
        found = _search(tok, hearing, spoken, spoken_spans) if chosen else found
        _check_spelled(spoken, spoken_spans, found.target)
    target, path = found.target, found.path
    if not any(word.heard for word in found.words) and any(word.heard is False for word in found.words):
        raise UsageError(_explain_nothing_heard(tok, hearing, target, blank))

    def to_seconds(frame: float) -> float:
        return timing.round_seconds(offset + unit * frame)

    words = [
        Word(
            text[start:stop],
            to_seconds(first),
            to_seconds(end),
            confidence,
            start,
            heard,
            chosen.get(i) if heard else None,
        )
        for i, ((start, stop), (first, end, confidence, heard)) in enumerate(
            zip(spans, _fold(found.words, owners), strict=True)
        )
    ]
    own = [token for token, label in enumerate(target.labels[1::2]) if label > OPENER]
    ids = [target.choices[target.labels[2 * token + 1] - OPENER - 1][0] for token in own]
    texts = _assign_text(text, [spans[owner] for owner in owners], target)
    return Transcript(
        text,
        ids,
        [texts[token] for token in own],
        timing.to_seconds([path.starts[token] for token in own], unit, offset),
        words,
        [],
        0,
        _pieces=sherpa_pieces(tok, ids),
        _spaced_text=text,
        _heard_until=[word.end or 0.0 for word in words],
        _spelling=tok.spec.vocabulary.spelling,
        untranscribed=[(to_seconds(start), to_seconds(end)) for start, end in found.untranscribed],
        _extent=(offset, to_seconds(scores.frames)),
    )


class _Found(NamedTuple):
    target: Target
    path: Path
    words: list[Timed]
    untranscribed: list[tuple[int, int]]


def _search(tok: BaseTokenizer, hearing: Hearing, text: str, spans: _Spans, *, may_guess: bool = False) -> _Found:
    from vocable.speech.alignment.ctc_path import best_path
    from vocable.speech.alignment.word_frames import time_words

    width, speller = hearing.scores.width, Speller(tok, _decode(tok, hearing.list_ids()))
    target = speller.target(text, spans)
    if (highest := max(map(max, target.choices), default=0)) >= width:
        raise UsageError(
            f"the text has the id {highest}, but {hearing.scores.name} has only {format_count(width, 'column')}"
        )
    if not may_guess:
        _check_spelled(text, spans, target)
    blank = hearing.unspoken[0]
    marks, openers = ([i for i in ids if i < width] for ids in (speller.inventory.marks, speller.inventory.openers))
    path = best_path(hearing, target, [[blank], [blank, *marks], [], hearing.unspoken, openers, *target.choices])
    return _Found(target, path, *time_words(target, [stop - start for start, stop in spans], path))


def _decode(tok: BaseTokenizer, ids: Sequence[int]) -> str:
    kinds = tok.spec.vocabulary.kinds
    return b"".join(tok.token_bytes([i for i in ids if i < len(kinds) and kinds[i] != Kind.GAP])).decode(
        errors="ignore"
    )


def _choose_readings(tok: BaseTokenizer, found: _Found, text: str, spans: _Spans, readings: Readings) -> dict[int, str]:
    """Return the form that was heard, for each word that has readings and that the model does not write as it is."""
    chosen: dict[int, str] = {}
    places, words = found.target.places, [text[slice(*spoken_span(text, *span))] for span in spans]
    # Words in one wildcard are chosen together. A word that can be spelled, such as "Dr", competes with its forms.
    for _, group in groupby(range(len(spans)), lambda i: -1 - places[i][0] if type(places[i]) is Gap else i):
        run = [i for i in group if found.words[i].heard is not None]
        forms = [list_forms(readings, words[i]) for i in run]
        if not any(forms):
            continue
        is_spelled = type(places[run[0]]) is Extent
        start = next((found.words[i].end for i in range(run[0] - 1, -1, -1) if found.words[i].heard is not None), 0)
        stop = next(
            (found.words[i].start for i in range(run[-1] + 1, len(spans)) if found.words[i].heard is not None),
            start + _LONGEST_READING,
        )
        start, stop = (start, stop) if is_spelled else (found.words[run[0]].start, found.words[run[-1]].end)
        heard = _decode(tok, found.path.hearing.list_ids(int(start), int(min(stop, start + _LONGEST_READING))))
        choices = [[words[i]] * (is_spelled or not own) + own for i, own in zip(run, forms, strict=True)]
        chosen |= {i: form for i, form in zip(run, choose_forms(choices, heard), strict=True) if form != words[i]}
    return chosen


def _put_in(text: str, spans: _Spans, chosen: dict[int, str], tok: BaseTokenizer) -> tuple[str, _Spans, list[int]]:
    """Return the text with the chosen forms, its words, and the word of `spans` that each comes from."""
    parts, placed, owners, size, at = [], [], [], 0, 0
    for i, (start, stop) in enumerate(spans):
        word = put_in_reading(text[start:stop], chosen.get(i))
        size += start - at
        own = find_words(tok, word) if i in chosen else [(0, len(word))]
        placed += [(size + a, size + b) for a, b in own]
        owners += [i] * len(own)
        parts += [text[at:start], word]
        size, at = size + len(word), stop
    return "".join(parts), placed, owners


def _fold(timed: Sequence[Timed], owners: Sequence[int]) -> Iterator[tuple[float, float, float, bool]]:
    """Yield each written word. One that is not heard has no length, and punctuation goes with the word before it."""
    end = next((word.start for word in timed if word.heard), 0.0)
    heard = next((word.heard for word in timed if word.heard is not None), True)
    for _, group in groupby(zip(owners, timed, strict=True), itemgetter(0)):
        parts = [word for _, word in group if word.heard is not None]
        sounded = [word for word in parts if word.heard]
        heard = bool(sounded) if parts else heard
        start, end = (max(end, sounded[0].start), sounded[-1].end) if sounded else (end, end)
        yield start, end, min((word.confidence * bool(word.heard) for word in parts), default=float(heard)), heard


def _explain_nothing_heard(tok: BaseTokenizer, hearing: Hearing, target: Target, blank: int) -> str:
    tokens, name, frames = target.labels[1::2], hearing.scores.name, hearing.scores.frames
    message = (
        f"none of the text is heard in {name}, where the model hears {shown(_decode(tok, hearing.list_ids()[:200]))}. "
    )
    if (needed := len(tokens) + sum(a == b for a, b in pairwise(tokens))) > frames:
        message += (
            f"All of it cannot fit: its {format_count(len(tokens), 'token')} need {format_count(needed, 'frame')}, "
            f"and {name} has {format_count(frames, 'frame')}. "
        )
    return (
        message + f"Check that the text is this recording's, that the tokenizer is the model's, "
        f"that the blank is {blank}, and the audio's sample rate."
    )


def _check_spelled(text: str, spans: Sequence[tuple[int, int]], target: Target) -> None:
    missing = [at for at, place in enumerate(target.places) if isinstance(place, Gap) and place.is_spoken]
    if len(missing) > max(4, len(spans) // 2):
        example = text[slice(*spans[missing[0]])]
        raise UsageError(
            f"the vocabulary cannot spell {len(missing):,} of the {len(spans):,} words, such as {shown(example)}, so "
            "their times would be guesses. Write them as the model does, with numbers in words, or use another model."
        )


def _assign_text(text: str, spans: Sequence[tuple[int, int]], target: Target) -> list[str]:
    """Return each token's part of `text`. A word's first token gets everything up to the next word with tokens."""
    texts = [""] * (len(target.labels) // 2)
    held = [
        (place.first, start) for place, (start, _) in zip(target.places, spans, strict=True) if type(place) is Extent
    ]
    at = 0
    for (token, _), (_, stop) in pairwise([*held, (0, len(text))]):
        texts[token] += text[at:stop]
        at = stop
    return texts
