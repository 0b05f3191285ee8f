"""File lists: an audio file or an id, and its text, on each line, with no header."""

import re
from collections.abc import Iterable

from vocable._util.options import option
from vocable.corpus.block import BlockBuilder
from vocable.corpus.manifests.kaldi import are_ids, is_key
from vocable.corpus.manifests.schema import AUDIO_SUFFIX, Schema, advise_column, parse_seconds
from vocable.errors import FormatError, shown

_PATH = rf"(?P<key>[^|\t]{{1,4096}}?{AUDIO_SUFFIX})"
_WORD_PATH = rf"[^\s|,;]{{1,4096}}{AUDIO_SUFFIX}"
# A further bar or tab would be a further column, and then nothing says which of them is the text.
_LINES = {
    "id path milliseconds text": rf"(?P<key>\S+)[ \t]+{_WORD_PATH}[ \t]+(?P<ms>[0-9.]+)(?:[ \t]+|$)(?P<text>[^\t]*)",
    "path :: text": rf"{_PATH} *:: *(?P<text>.*)",
    "path|text": rf"{_PATH} *\| *(?P<text>[^|]*)",
    "path<tab>text": rf"{_PATH} *(?:\t+|$)(?P<text>[^\t]*)",
    "path text": rf"(?P<key>{_WORD_PATH})(?: +|$)(?P<text>[^|\t]*)",
}
_ID = r"(?P<key>[^\s|,;()]{1,300})"
# These count only if their keys are ids. The last two are sclite's and Festival's.
_ID_LINES = {
    "id|text": rf"{_ID} *\| *(?P<text>[^|]*)",
    "id :: text": rf"{_ID} *:: +(?P<text>.*)",
    "text (id)": rf"(?=.*\)$)(?P<text>(?:.*\S)?)[ \t]*\({_ID}\)",
    '( id "text" )': rf'\( *{_ID} +"(?P<text>[^\\]*)" *\)',
}
_ID_CELLS = (re.compile(rf'^"?{_ID}(?<!")"?(?P<after>[|,;][^\W\d]?)'), re.compile(rf'[|\t]"?{_ID}(?<!")"?$'))
_CELL = re.compile(rf'(?:^|[|\t])[^|\t]*{AUDIO_SUFFIX}"? *[|\t]|[|\t]"?{_WORD_PATH}"? *$')
_WORD = re.compile(rf"(?<![^\s,;]){_WORD_PATH}\"?(?![^\s,;:])")


def is_audio(cell: str) -> bool:
    """Return whether `cell` names an audio file.

    >>> is_audio("wavs/a.WAV"), is_audio("wav")
    (True, False)
    """
    return re.search(rf"{AUDIO_SUFFIX}$", cell.strip()) is not None


def list_schema(filled: list[str], name: str) -> Schema | None:
    """Return the schema of the file list that starts with these lines, or None if it is none.

    Raises FormatError for a list of several columns, any of which could be the text.
    """
    lines = [line.strip(" \t") for line in filled]
    for label, pattern in (_LINES | _ID_LINES).items():
        # A few odd lines are bad records, and no reason to doubt the rest.
        matches = [match for line in lines if (match := re.fullmatch(pattern, line))]
        if 4 * len(matches) >= 3 * len(lines) and any(match["text"] for match in matches):
            keys = {match["key"] for match in matches}
            if label in _LINES or _are_keys(keys, len(matches), is_cell=label.startswith("id")):
                return Schema("list", f"file list ({label})", separator=pattern)
    if 2 * sum(bool(_CELL.search(line[:300] + line[300:][-300:])) for line in lines) > len(lines):
        raise FormatError(
            f"{name}: ambiguous: lines such as {shown(lines[0])} hold an audio file and other columns. "
            f"{advise_column(3)} For whole lines: {option(format='plain')}."
        )
    for cell in _ID_CELLS[: 1 if is_key(lines[0].split()[0]) else 2]:  # Kaldi text may end in anything
        cells = [match.groupdict() for line in lines if (match := cell.search(line[:300] + line[300:][-300:]))]
        keys = {it["key"] for it in cells if is_key(it["key"])}
        is_cell = all(it.get("after", ",") not in ",;" for it in cells if it["key"] in keys)  # not "1999, then"
        is_most = 2 * len(keys) >= len(lines) and (len(keys) > 1 or len(lines) == 1)
        if is_most and _are_keys(keys, len(keys), is_cell=is_cell):
            raise FormatError(
                f"{name}: ambiguous: lines hold ids such as {shown(min(keys))} and other columns. "
                f"{advise_column(2)} For whole lines: {option(format='plain')}."
            )
    return None


def _are_keys(words: set[str], lines: int, *, is_cell: bool) -> bool:
    """Return whether these distinct words of `lines` lines are ids. One in a cell of its own needs less evidence."""
    return 4 * sum(map(is_key, words)) >= 3 * lines if is_cell else are_ids(words, lines, is_named=False)


def refuse_paths(texts: list[str], name: str) -> None:
    """Raise FormatError if most of what would be read as transcripts holds the name of an audio file."""
    matches = (_WORD.search(text[:300] + " " + text[300:][-300:]) for text in texts)
    # "play song.mp3" is a sentence.
    found = [it[0] for it in matches if it and (re.search("[/0-9_]", it[0][:-3]) or " " not in it.string[: it.start()])]
    if 2 * len(found) > len(texts) and (len(set(found)) > 1 or "/" in found[0]):
        raise FormatError(
            f"{name}: ambiguous: audio files such as {shown(found[0])} would be read as part of the text. "
            f"{advise_column(2)} For whole lines: {option(format='plain')}."
        )


def parse_list(lines: Iterable[tuple[int, str]], schema: Schema, block: BlockBuilder) -> None:
    """Add the key, text and any duration of each of these numbered lines to `block`."""
    match_line = re.compile(schema.separator).fullmatch
    for number, line in lines:
        line = line.removeprefix("\ufeff").strip(" \t")
        if match := match_line(line):
            block.add(match["text"], number, match["key"], parse_seconds(match.groupdict().get("ms"), 0.001))
        elif line and not line.isspace():
            block.reject(number, f"this is a {schema.label}, but the line is {shown(line)}.")
