"""From ids and times to a Transcript."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from vocable._native import _core
from vocable.engine.base import BaseTokenizer
from vocable.engine.decoding import Ids
from vocable.errors import UsageError
from vocable.speech import timing
from vocable.speech.timing import Numbers, Stretch, Timing
from vocable.speech.token_reader import TokenReader, roles_of
from vocable.speech.transcript import natural_text
from vocable.speech.transcript.result import Transcript
from vocable.speech.transcript.timed_words import WordFinder, denormalize
from vocable.speech.words import Segment, Word, is_silent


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
    natural_text.check_errors(errors)
    if times is None and (ends is not None or frame_shift is not None):
        raise UsageError("ends and frame_shift need times: the start of each token")
    scores = None if confidences is None else timing.check_numbers("confidences", confidences, len(ids))
    read = TokenReader(tok).read(ids)
    if segment_edges:
        read.stamps = [(bisect_left(read.kept, at), time) for at, time in segment_edges]
        read.cuts += [at for at, _ in read.stamps]
    if times is not None and (windows := timing.find_stretches(read.stamps, len(read.ids), 0)):
        times, ends = timing.join_windows(times, ends, len(ids), read.kept, windows, timing.time_unit(frame_shift))
    timed = None if times is None else timing.time_tokens(times, ends, len(ids), frame_shift=frame_shift, offset=offset)

    # From here on, a token's position is its place in `read.ids`.
    if timed and len(read.ids) < len(ids):
        timed = Timing([timed.starts[at] for at in read.kept], [timed.ends[at] for at in read.kept])
    if scores is not None:
        scores = [scores[at] for at in read.kept]
    runs = timing.find_stretches(read.stamps, len(read.ids), offset, timed.ends if timed else None)
    found = WordFinder(tok, read.ids, read.parts, read.cuts, errors=errors, cjk_words=cjk_words)
    text, tokens = found.text, _core.split_by_owner(found.text, found.first, len(read.ids))
    if runs and not timed:
        timed = timing.spread(runs, list(_measure_spoken(tokens, read.parts)))
    words, heard_until = found.words(timed, scores)
    if has_ends := times is None or ends is not None:
        heard_until = [word.end for word in words if word.end is not None]
    if rules := tok.spec.decoder.denormalize:
        text, words = denormalize(text, words, rules)

    return Transcript(
        text,
        read.ids,
        tokens,
        timed.starts if timed else [],
        words,
        list(_make_segments(runs, text, words, [found.first[start] for start, _ in found.spans])) if runs else [],
        found.broken_bytes,
        _pieces=sherpa_pieces(tok, read.ids),
        _spaced_text=found.spaced_text,
        _heard_until=heard_until,
        tags=read.tags,
        _spelling=tok.spec.vocabulary.spelling,
        _ends=timed.ends if timed and has_ends else (),
    )


def sherpa_pieces(tok: BaseTokenizer, ids: list[int]) -> list[str]:
    """Return the tokens of `ids`, which are in range, as the table spells them, with each `▁` as a space."""
    return list(map(roles_of(tok).pieces.__getitem__, ids))


def _measure_spoken(tokens: Sequence[str], parts: Sequence[bytes]) -> Iterator[int]:
    """Yield the length of each token in bytes, or 0 for punctuation."""
    is_spoken = True
    for token, part in zip(tokens, parts, strict=True):
        if token:  # an empty one completes the character before it
            is_spoken = not all(map(is_silent, token))
        yield len(part.strip()) * is_spoken


def _make_segments(runs: Sequence[Stretch], text: str, words: list[Word], firsts: Sequence[int]) -> Iterator[Segment]:
    for tokens, start, end, _ in runs:
        if inside := words[bisect_left(firsts, tokens.start) : bisect_left(firsts, tokens.stop)]:
            yield Segment(text[inside[0].index : inside[-1].index + len(inside[-1].text)], start, end, inside)
