"""Timed words as Praat's TextGrid."""

from collections.abc import Iterable, Sequence

from vocable.speech.transcript.subtitles import times_of
from vocable.speech.words import Word

_Interval = tuple[float, float, str]


def format_textgrid(words: Sequence[Word], untranscribed: Iterable[tuple[float, float]], duration: float) -> str:
    """Return the file's text. It lasts at least `duration`. Raises UsageError for a word with no times."""
    timed: list[_Interval] = []
    waiting = ""
    for word in (word for word in words if word.heard):
        start, end = times_of(word)
        if (start := max(start, timed[-1][1] if timed else 0)) < end:
            timed.append((start, end, waiting + word.text))
            waiting = ""
        elif timed:  # an interval must have a length, so this word shares its neighbour's
            timed[-1] = (*timed[-1][:2], f"{timed[-1][2]} {word.text}")
        else:
            waiting += f"{word.text} "
    tiers = {"words": timed, "untranscribed": [(start, end, "speech") for start, end in untranscribed]}
    duration = max([duration, 0.001, *(tier[-1][1] for tier in tiers.values() if tier)])
    extent = ["xmin = 0", f"xmax = {duration:.6f}"]
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        *extent,
        "tiers? <exists>",
        "size = 2",
        "item []:",
    ]
    for number, (name, tier) in enumerate(tiers.items(), 1):
        intervals = _fill_gaps(tier, duration)
        lines += [
            f"item [{number}]:",
            'class = "IntervalTier"',
            f'name = "{name}"',
            *extent,
            f"intervals: size = {len(intervals)}",
        ]
        for at, (start, end, text) in enumerate(intervals, 1):
            quoted = text.replace('"', '""')
            lines += [f"intervals [{at}]:", f"xmin = {start:.6f}", f"xmax = {end:.6f}", f'text = "{quoted}"']
    return "\n".join(lines) + "\n"


def _fill_gaps(intervals: Sequence[_Interval], duration: float) -> list[_Interval]:
    filled: list[_Interval] = []
    at = 0.0
    for start, end, text in [*intervals, (duration, duration, "")]:
        filled += [(at, start, ""), (start, end, text)]
        at = end
    return [interval for interval in filled if interval[0] < interval[1]]
