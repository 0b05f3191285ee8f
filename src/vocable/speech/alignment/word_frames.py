"""From the path of a CTC search to the frames of each word, and to the speech that is no word's."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from vocable.speech.alignment.ctc_path import Path
from vocable.speech.alignment.spoken_text import OPENER, Extent, Gap, Target

_LEAST_ISLAND = 5  # words; fewer than these amid skipped text and other speech match by chance
_TOKENS_A_CHARACTER = 14  # that a number can take when it is read out


class Timed(NamedTuple):
    """A word's frames. If it is not heard, they are only where the search had it."""

    start: float
    end: float
    confidence: float
    heard: bool | None  # None for punctuation


def time_words(target: Target, sizes: Sequence[int], path: Path) -> tuple[list[Timed], list[tuple[int, int]]]:
    """Return each word's frames, given its length in characters, and the frames of speech that the text lacks."""
    words = list(_read_path(target, sizes, path))
    spoken = [i for i, word in enumerate(words) if word.heard is not None]
    runs = [(heard, list(run)) for heard, run in groupby(spoken, lambda i: words[i].heard)]
    doubted = []
    for n, (heard, run) in enumerate(runs):
        if not heard:
            continue
        before = words[runs[n - 2][1][-1]].end if n > 1 else 0
        after = words[runs[n + 2][1][0]].start if n + 2 < len(runs) else path.hearing.scores.frames
        waits = (
            path.waits_between(int(before), int(words[run[0]].end)),
            path.waits_between(int(words[run[0]].end), int(after)),
        )
        is_adrift = any(waits) if 0 < n < len(runs) - 1 else all(waits) and len(runs) > 1
        is_all = len(runs) == 2 and len(spoken) >= 2 * _LEAST_ISLAND and any(waits)
        if len(run) < _LEAST_ISLAND and (is_adrift or is_all):
            doubted += run
        # Beside skipped text, nothing shows that a wildcard's speech is its own.
        doubted += [
            i
            for i, is_edge in ((run[0], n > 0), (run[-1], n + 1 < len(runs)))
            if is_edge and type(target.places[i]) is Gap
        ]
    for i in doubted:
        words[i] = words[i]._replace(heard=False)
    kept = [word[:2] for word in words if word.heard]
    dropped = [(int(word.start), int(word.end)) for word in words if word.heard is False]
    return words, path.find_untranscribed(kept, dropped)


def _read_path(target: Target, sizes: Sequence[int], path: Path) -> Iterator[Timed]:
    starts, ends, scores = path.starts, path.ends, path.confidences
    end, done = 0.0, 0
    for token, group in groupby(target.places, lambda place: place.token if isinstance(place, Gap) else None):
        places = list(group)
        if token is None:
            for place in places:
                assert isinstance(place, Extent)
                first, lead, last, reach = place
                start = max(end, starts[first] + (ends[first] - starts[first]) * lead)
                end = max(start, starts[last] + (ends[last] - starts[last]) * reach)
                # A token that was heard in the word or just beside it, and is not the text's, counts as a wrong one.
                count = last + 1 - first + sum(path.strays[max(first - 1, 0) : last + 1])
                yield Timed(start, end, sum(scores[first : last + 1]) / count, ends[last] > starts[last])
        else:
            own = [size * place[1] for place, size in zip(places, sizes[done : done + len(places)], strict=True)]
            for word in _share_wildcard(target, token, own, path, end):
                end = word.end
                yield word
        done += len(places)


def _share_wildcard(target: Target, token: int, sizes: Sequence[float], path: Path, end: float) -> Iterator[Timed]:
    """Yield words with no tokens, which share the speech in proportion to `sizes`. Punctuation has none."""
    frames, sureness, is_plausible = list[int](), list[float](), False
    if any(sizes):
        span = path.starts[token - (token > 0 and target.labels[2 * token - 1] == OPENER)], path.ends[token]
        frames, sureness = path.speech(*span)
        is_plausible = len(path.hearing.list_ids(*span)) <= _TOKENS_A_CHARACTER * (sum(sizes) + 1)
    edges = [round(len(frames) * size / (sum(sizes) or 1)) for size in accumulate(sizes, initial=0)]
    for size, (a, b) in zip(sizes, pairwise(edges), strict=True):
        start, end = (frames[a], frames[b - 1] + 1) if b > a else (end, end)
        yield (
            Timed(start, end, sum(sureness[a:b]) / max(b - a, 1), b > a and is_plausible)
            if size
            else Timed(end, end, 1.0, None)
        )
