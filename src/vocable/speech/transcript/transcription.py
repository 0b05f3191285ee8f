"""From ids and times to a Transcript. The core does the work."""

from collections.abc import Sequence

from vocable import limits
from vocable._native import _core
from vocable.engine.base import BaseTokenizer
from vocable.engine.decoding import Ids
from vocable.errors import UsageError
from vocable.speech import timing
from vocable.speech.timing import Numbers
from vocable.speech.token_reader import roles_of
from vocable.speech.transcript.result import Transcript
from vocable.speech.transcript.timed_words import check_errors
from vocable.speech.words import Segment, Word, word_spans


def transcribe(
    tok: BaseTokenizer,
    ids: Ids,
    times: Numbers | None = None,
    ends: Numbers | None = None,
    confidences: Numbers | None = None,
    *,
    frame_shift: float | None = None,
    offset: float = 0.0,
    errors: str | None = None,
    cjk_words: bool = False,
    segment_edges: Sequence[tuple[int, float]] = (),
) -> Transcript:
    """Return the transcript of `ids`. `Tokenizer.transcript` gives the contract.

    `segment_edges` stand for timestamp tokens that a recognizer took out: (the ids before one, its time).
    """
    ids, offset = tok._decoder.checked(ids), timing.check_seconds("offset", offset)
    check_errors(errors)
    if times is None and (ends is not None or frame_shift is not None):
        raise UsageError("ends and frame_shift need times: the start of each token")
    shift = None if frame_shift is None else timing.time_unit(frame_shift)
    latest = limits.AUDIO_SECONDS / (shift or 1)
    scores = () if confidences is None else timing.check_numbers("confidences", confidences, len(ids))
    starts = () if times is None else timing.check_numbers("times", times, len(ids), least=0, most=latest)
    stops = () if ends is None else timing.check_numbers("ends", ends, len(ids), least=0, most=latest)
    return build(tok, (ids, starts, stops, scores), shift, offset, errors, bool(cjk_words), False, segment_edges)


def build(
    tok: BaseTokenizer,
    tokens: tuple[Sequence[int], Sequence[float], Sequence[float], Sequence[float]],
    frame_shift: float | None,
    offset: float = 0.0,
    errors: str | None = None,
    cjk_words: bool = False,
    keeps_repeats: bool = False,
    edges: Sequence[tuple[int, float]] = (),
    score: float | None = None,
) -> Transcript:
    """Return the transcript of checked ids, starts, ends and confidences. `keeps_repeats` is for a search's ids."""
    text, words, parts, broken, spaced, heard_until, tags, ends, kept = _core.transcribe(
        tok._decoder, *tokens, frame_shift, offset, errors, cjk_words, keeps_repeats, edges, word_spans, Word
    )
    segments = [Segment(own, start, end, words[first:stop]) for own, start, end, first, stop in parts] if parts else []
    made = Transcript.__new__(Transcript)  # a frozen dataclass's constructor takes as long as the core
    vars(made).update(
        text=text, words=words, segments=segments, broken_bytes=broken, _spaced_text=spaced, _heard_until=heard_until,
        tags=tags, _spelling=tok._spec.vocabulary.spelling, _ends=ends, untranscribed=[], score=score,
        _list_tokens=lambda name: sherpa_pieces(tok, kept.ids) if name == "_pieces" else getattr(kept, name),
    )  # fmt: skip
    return made


def sherpa_pieces(tok: BaseTokenizer, ids: list[int]) -> list[str]:
    """Return the tokens of `ids`, which are in range, as the table spells them, with each `▁` as a space."""
    return list(map(roles_of(tok).pieces.__getitem__, ids))
