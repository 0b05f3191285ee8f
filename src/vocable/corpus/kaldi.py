"""Kaldi's `text`: telling it from plain lines, and parsing it."""

import os
import re
from collections.abc import Iterable

from vocable.corpus._schema import KEY_NAMES, PLAIN, SAMPLE_LINES, TEXT_NAMES, Schema, folded
from vocable.corpus.block import BlockBuilder
from vocable.corpus.paths import bare_name
from vocable.errors import FormatError, shown

# An id may hold a speaker's name in any script, but then also an ASCII joiner.
_KEY = re.compile(r"(?=[^0-9]*[0-9])(?:[A-Za-z0-9_.:/+=@#~-]+|(?=[^_-]*[_-])[\w./-]+)")
# An id with no digit has a joiner, or a capital inside it as YouTube's have.
_LETTER_KEY = re.compile(r"(?=(?i:utt)(?!er)|.+(?:[_/-].|(?<=[a-z])[A-Z]))[A-Za-z_.:/+=@#~-]{2,300}")
# What can only be a number, a date or a time, however much it looks like an id.
_QUANTITY = (
    r"[1-9]\d*([.,:/]\d+)*[.)]?|\d+(st|nd|rd|th|s)|\d{4}-\d\d-\d\d(T.*)?|0"
    r"|\d\d?(:\d+)*([.:]\d+)|\d\d?([-/.]\d\d?)*[-/.](\d\d?|[1-9]\d+)"  # but not LibriSpeech's 19-198-0000
)


def is_key(word: str) -> bool:
    """Return whether `word` could be an utterance id. Almost every id holds a digit, and almost no word does.

    >>> is_key("BAC009S0002W0122"), is_key("hello"), is_key("今天3点")
    (True, False, False)
    """
    return _KEY.fullmatch(word) is not None


def kaldi_or_plain(lines: list[str], name: str) -> Schema:
    """Return which of the two a file's first lines are. Raises FormatError if they could be either."""
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()][:SAMPLE_LINES]
    header_line = numbered.pop(0)[0] if _is_header(numbered[0][1]) else 0
    words = [re.split("[ \t]+", line.strip(" \t"), maxsplit=1) for _, line in numbered]
    if not any(len(word) == 2 for word in words):
        return PLAIN
    firsts, bare = [word[0][:300] for word in words], bare_name(name)
    keys = {first for first in firsts if is_key(first)}
    ids = {key for key in keys if not re.fullmatch(_QUANTITY, key)}
    numbers = {key for key in keys - ids if re.fullmatch(r"(?!\d{4}-\d\d-\d\d$|.*-\d\d?-\d{4}$)[0-9-]+", key)}
    joined = {first for first in firsts if _LETTER_KEY.fullmatch(first)}
    tabs = {line.strip(" \t").count("\t") for (_, line), word in zip(numbered, words, strict=True) if len(word) == 2}
    is_named = header_line > 0 or re.fullmatch(r"text([._-](?!txt$).*)?|.*\.(text|trans\.txt)", bare) is not None
    is_distinct = len(set(firsts)) == len(firsts) > 1
    is_sorted = is_distinct and firsts == sorted(firsts)  # as Kaldi demands
    is_parted = tabs == {1} and all("\t" in line or " " not in line.strip() for _, line in numbered)
    if bare == "text" and os.path.exists(os.path.join(os.path.dirname(name), "wav.scp")) and is_distinct:
        return Schema("kaldi", "Kaldi text", is_guess=header_line > 0, header_line=header_line)
    if (
        are_ids(ids, len(words), is_named=is_named)
        or (len(ids) > len(joined) and are_ids(ids, len(words) - len(joined), is_named=is_named))
        or (is_distinct and is_named and len(ids) > 1 and are_ids(ids, len(words) - 1, is_named=True))
        or (is_distinct and is_parted and len(ids | numbers | joined) == len(words) and bool(keys))
        or (is_distinct and is_named and len(numbers | joined) == len(words))
    ):
        if len(tabs) == 1 and min(tabs) > 1 and len(words) > 1:
            raise FormatError(
                f"{name}: ambiguous: lines such as {shown(numbered[0][1])} hold an id and other columns. Give the "
                'number of the column with the text, as in field=3. If all after the id is text: format="kaldi".'
            )
        # A word that starts a line just where sorting puts it is an id too.
        has_word_ids = is_named and is_sorted and not header_line and len(keys | joined) < len(words)
        return Schema("kaldi", "Kaldi text", is_guess=not has_word_ids, header_line=header_line)
    if len(words) == 1:  # "mp3 players are old" is a sentence
        is_doubtful = bool(ids) and are_ids(ids, 1, is_named=True)
    else:
        is_doubtful = (
            (2 * len(ids) > len(words) and (is_named or not _are_terms(ids)))
            or (bool(numbers or joined) and 10 * len(ids | numbers | joined) >= 9 * len(words))
            or (is_named and is_sorted and len(words) > 2 and all(is_key(first + "0") for first in firsts) and not keys)
        )
    if is_doubtful:
        raise FormatError(
            f"{name}: ambiguous: lines start with words such as {shown(min(ids or numbers or joined or firsts))}, "
            'which may be utterance ids. If they are, pass format="kaldi"; if they are text, format="plain".'
        )
    return PLAIN


def _is_header(line: str) -> bool:
    names = [folded(word) for word in line.removeprefix("\ufeff").split(None, 2)]
    return len(names) == 2 and names[0] in KEY_NAMES and names[1] in TEXT_NAMES


def are_ids(ids: set[str], lines: int, *, is_named: bool) -> bool:
    """Return whether these distinct first words of `lines` lines are ids beyond doubt, and not "mp3" or "Q4"."""
    ids = {key for key in ids if is_key(key) and not re.fullmatch(_QUANTITY, key)}
    # One stray line, or one in ten, is then a bad record with a line number, and no reason to doubt the rest.
    if not ids or len(ids) < lines - max(lines // 10, lines > 3):
        return False
    ids_alone = [key for key in ids if key.lower().startswith("utt") or len(re.findall("[0-9]", key)) >= 5]
    is_series = 2 * len(_shapes(ids)) <= len(ids)
    is_joined = all(re.search(r"[_/]|(?<![0-9])0[0-9]", key) for key in ids)
    if is_named:
        return len(ids_alone) == len(ids) or is_joined or is_series
    if lines == 1:
        return min(ids).lower().startswith("utt")
    return len(ids_alone) == len(ids) or is_joined or (lines >= 50 and is_series)


def _shapes(ids: set[str]) -> set[str]:
    return {re.sub("[0-9]+", "0", key) for key in ids}


def _are_terms(words: set[str]) -> bool:
    """Return whether these are a few words like "mp3" and "COVID-19", with none of the likeness that ids have."""
    return len(words) == len(_shapes(words)) < 10 and len(set(map(len, words))) > 1


def parse_kaldi(lines: Iterable[tuple[int, str]], schema: Schema, block: BlockBuilder) -> None:
    """Add the key and text of each of these numbered lines to `block`."""
    # Not \s: U+3000 and U+00A0 are text. A byte order mark is left wherever files were joined with cat.
    split = re.compile(r"\ufeff?[ \t]*([^ \t]*)[ \t]*(.*)", re.DOTALL).match
    for number, line in lines:
        if number <= schema.header_line or not line or line.isspace():
            continue
        key, text = split(line).groups()  # type: ignore[union-attr]
        if schema.header_line and _is_header(line):  # again, where files were joined
            continue
        if not schema.is_guess or is_key(key) or _LETTER_KEY.fullmatch(key):
            block.add(text.rstrip(" \t"), number, key)
        elif key:
            block.reject(
                number,
                f"other lines start with an utterance id, but this one with {shown(key)}. "
                'Settle it with format="kaldi" or format="plain".',
            )
