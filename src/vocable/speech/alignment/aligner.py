"""Forced alignment: when each word of a known text is spoken."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import TYPE_CHECKING, Any

from vocable._native import _core
from vocable._util.messages import format_count
from vocable._util.options import option
from vocable.engine.base import BaseTokenizer
from vocable.errors import UsageError, WrongTypeError, shown
from vocable.speech import timing
from vocable.speech.alignment.spoken_text import WILDCARD, Extent, Gap, Speller, Target
from vocable.speech.token_reader import Role, roles_of
from vocable.speech.transcript.result import Transcript
from vocable.speech.transcript.transcription import sherpa_pieces
from vocable.speech.words import Word, find_runs, word_spans
from vocable.vocabulary import Kind

if TYPE_CHECKING:
    from vocable.speech.alignment.ctc_path import Path

_FST_SYMBOL = re.compile("#[0-9]+")


def align(
    tok: BaseTokenizer,
    log_probs: Any,
    text: str,
    *,
    frame_shift: float,
    blank: int | None = None,
    offset: float = 0.0,
    cjk_words: bool = False,
) -> Transcript:
    """Return the words of `text`, as written, each with the start, end and confidence that a CTC model gives it.

    A word is spelled in the vocabulary's case, and without its accents or inner punctuation if the vocabulary lacks
    them. Its confidence is the mean of its tokens' probabilities. Punctuation needs no frames, though the model may
    emit some there. A word of punctuation alone has no length, and a confidence of 1.

    A word that the vocabulary cannot spell takes the speech between its neighbours, and several share it by their
    lengths. Its confidence is the model's in whatever it heard there, or 0 if there was only silence. A vocabulary that
    has digits spells numbers with them, so write them out if its model does.

    The search is Viterbi's, and is exact while frames times tokens is under 67 million. Longer recordings keep a beam,
    which widens where text and audio disagree, up to 4,096 tokens each way.

    Args:
        tok: The model's tokenizer.
        log_probs: Log probabilities or logits of shape (frames, ids), as an array, a tensor, or the path of a .npy
            file, which is memory-mapped.
        text: What is spoken.
        frame_shift: The seconds in a frame.
        blank: The blank's id, which is `tok.blank_id` by default. It may be `tok.id_limit()`, as in NeMo.
        offset: Seconds to add to every time.
        cjk_words: Whether Chinese and Japanese are cut into dictionary words, and not characters.

    Raises:
        UsageError: The text needs more frames than there are; `log_probs` has NaN, plain probabilities or a wrong
            shape; or the vocabulary cannot spell most of the words, and those are five or more.

    Examples:
        >>> tok = vocable.load(b"<blk> 0\\nH 1\\nI 2\\n")
        >>> rows = [[0, -9, -9], [-9, 0, -9], [-9, -9, 0], [0, -9, -9]]
        >>> align(tok, rows, "Hi!", frame_shift=0.04, blank=0).words
        [Word(text='Hi!', start=0.04, end=0.12, confidence=1.0)]
    """
    from vocable.speech.alignment.ctc_path import best_path  # these need numpy
    from vocable.speech.log_probs import LogProbs

    if not isinstance(text, str):
        raise WrongTypeError(f"text must be a str, not {shown(text)}")
    unit, offset = timing.check_seconds("frame_shift", frame_shift, least=1e-6), timing.check_seconds("offset", offset)
    scores, blank = LogProbs(log_probs), _choose_blank(tok, blank)
    _check_width(tok, blank, scores.name, scores.frames, scores.width)

    text = text.strip()
    spans = word_spans(text, find_runs(text, [], tok._unspaced_ranges, cjk_words), cjk_words)
    speller = Speller(tok)
    target = speller.target(text, spans)
    if (needed := _core.ctc_frames_needed(target.labels)) > scores.frames:
        raise UsageError(
            f"the text cannot fit: its {format_count(len(target.labels) // 2, 'token')} need "
            f"{format_count(needed, 'frame')}, and {scores.name} has {format_count(scores.frames, 'frame')}"
        )
    if (highest := max(map(max, target.choices), default=0)) >= scores.width:
        raise UsageError(
            f"the text has the id {highest}, but {scores.name} has only {format_count(scores.width, 'column')}"
        )
    _check_spelled(text, spans, target)
    marks, spaces = (
        [i for i in ids if i < scores.width] for ids in (speller.inventory.marks, speller.inventory.spaces)
    )
    unspoken = [blank, *marks, *spaces]
    path = best_path(scores, target.labels, [[blank], [blank, *marks], unspoken, *target.choices], WILDCARD)

    words = []
    for (start, stop), (first, end, confidence) in zip(spans, _find_word_frames(target, spans, path), strict=True):
        times = timing.round_seconds(offset + unit * first), timing.round_seconds(offset + unit * end)
        words.append(Word(text[start:stop], *times, confidence, start))
    ids = [target.choices[label - WILDCARD - 1][0] for label in target.labels[1::2]]
    return Transcript(
        text,
        ids,
        _assign_text(text, spans, target),
        timing.to_seconds(path.starts, unit, offset),
        words,
        [],
        0,
        _pieces=sherpa_pieces(tok, ids),
        _spaced_text=text,
        _heard_until=[word.end or 0.0 for word in words],
        _spelling=tok.spec.vocabulary.spelling,
    )


def _choose_blank(tok: BaseTokenizer, blank: int | None) -> int:
    if (blank := tok.blank_id if blank is None else blank) is None:
        raise UsageError(f"the tokenizer's files name no blank, so give its id, as in {option(blank=0)}")
    if isinstance(blank, bool) or not hasattr(blank, "__index__"):
        raise WrongTypeError(f"blank must be an id, not {shown(blank)}")
    if not 0 <= blank <= tok.id_limit():
        raise UsageError(f"the blank's id must be from 0 to {tok.id_limit()}, not {blank}")
    return operator.index(blank)


def _check_width(tok: BaseTokenizer, blank: int, name: str, frames: int, width: int) -> None:
    """Raise UsageError unless there is a column for each id. Symbols at the end that no model emits need none."""
    vocabulary, roles = tok.spec.vocabulary, roles_of(tok)
    most = max(tok.id_limit(), blank + 1)
    if blank < width <= most and not any(
        vocabulary.kinds[i] != Kind.GAP and roles[i] is Role.TEXT and not _FST_SYMBOL.fullmatch(vocabulary.token(i))
        for i in range(width, tok.id_limit())
    ):
        return
    if frames == most:
        hint = "Transpose it"
    elif width == most + 1:
        hint = f"If the last column is the blank, pass {option(blank=most)}"
    else:
        hint = "Use the model's own tokenizer" + (", or cut off the padding" if width > most else "")
    raise UsageError(f"{name} must have the shape (frames, {most}), a column for each id, not {frames, width}. {hint}.")


def _check_spelled(text: str, spans: Sequence[tuple[int, int]], target: Target) -> None:
    missing = [at for at, place in enumerate(target.places) if isinstance(place, Gap) and place.is_spoken]
    if len(missing) > max(4, len(spans) // 2):
        example = text[slice(*spans[missing[0]])]
        raise UsageError(
            f"the vocabulary cannot spell {len(missing):,} of the {len(spans):,} words, such as {shown(example)}, so "
            "their times would be guesses. Write them as the model does, with numbers in words, or use another model."
        )


def _find_word_frames(
    target: Target, spans: Sequence[tuple[int, int]], path: Path
) -> Iterator[tuple[float, float, float]]:
    """Yield each word's start and end, in frames, and its confidence."""
    starts, ends, scores = path.starts, path.ends, path.confidences
    end, done = 0.0, 0
    for token, group in groupby(target.places, lambda place: place.token if isinstance(place, Gap) else None):
        places = list(group)
        if token is None:
            for first, lead, last, reach in places:  # type: ignore[misc]
                start = max(end, starts[first] + (ends[first] - starts[first]) * lead)
                end = max(start, starts[last] + (ends[last] - starts[last]) * reach)
                yield start, end, sum(scores[first : last + 1]) / (last + 1 - first)
        else:  # spoken words with no tokens share the gap's speech, in proportion to their lengths
            sizes = [(b - a) * place[1] for place, (a, b) in zip(places, spans[done : done + len(places)], strict=True)]
            frames, sureness = path.speech(token) if any(sizes) else ([], [])
            if not done:  # punctuation that opens the text goes with the first sound
                end = next(iter(frames or starts), 0)
            edges = [round(len(frames) * size / (sum(sizes) or 1)) for size in accumulate(sizes, initial=0)]
            for size, (a, b) in zip(sizes, pairwise(edges), strict=True):
                start, end = (frames[a], frames[b - 1] + 1) if b > a else (end, end)
                yield start, end, sum(sureness[a:b]) / (b - a) if b > a else float(not size)
        done += len(places)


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
