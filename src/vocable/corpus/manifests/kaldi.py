"""Kaldi's `text`: telling it from plain lines, and parsing it."""

import os
import re
from collections.abc import Iterable

from vocable._io.compression import bare_name
from vocable._util.options import option
from vocable.corpus.block import BlockBuilder
from vocable.corpus.manifests.schema import KEY_NAMES, PLAIN, SAMPLE_LINES, TEXT_NAMES, Schema, advise_column, fold_name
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
_SERIAL = r"(?!\d{4}-\d\d-\d\d$|.*-\d\d?-\d{4}$)[0-9]+(-[0-9]+)*"  # a number that may be an id, and is no date


def is_key(word: str) -> bool:
    """Return whether `word` could be an utterance id. Almost every id holds a digit, and almost no word does.

    >>> is_key("BAC009S0002W0122"), is_key("hello"), is_key("今天3点")
    (True, False, False)
    """
    return _KEY.fullmatch(word) is not None


def kaldi_or_plain(lines: list[str], name: str) -> Schema:
    """Return which of the two a file's first lines are. Raises FormatError if they could be either."""
    numbered = [(number, line.strip(" \t")) for number, line in enumerate(lines, 1) if line.strip()][:SAMPLE_LINES]
    header_line = numbered.pop(0)[0] if _is_header(numbered[0][1]) else 0
    with_text = [line for _, line in numbered if re.search("[ \t]", line)]
    if not with_text:
        return PLAIN
    bare, tabs = bare_name(name), {line.count("\t") for line in with_text}
    is_named = header_line > 0 or re.fullmatch(r"text([._-](?!txt$).*)?|.*\.(text|trans\.txt)", bare) is not None
    firsts = _FirstWords([re.split("[ \t]", line[:300], maxsplit=1)[0] for _, line in numbered], is_named)
    if bare == "text" and firsts.are_distinct and os.path.exists(os.path.join(os.path.dirname(name), "wav.scp")):
        return Schema("kaldi", "Kaldi text", is_guess=header_line > 0, header_line=header_line)
    if firsts.are_surely_ids(before_tab=tabs == {1}):
        if len(tabs) == 1 < min(tabs) and len(with_text) > 1:
            raise FormatError(
                f"{name}: ambiguous: lines such as {shown(with_text[0])} hold an id and other columns. "
                f"{advise_column(3)} If all after the id is text: {option(format='kaldi')}."
            )
        # A plain word that stands just where sorting puts it is an id too.
        has_word_ids = is_named and firsts.are_sorted and not header_line and len(firsts.id_like) < len(numbered)
        return Schema("kaldi", "Kaldi text", is_guess=not has_word_ids, header_line=header_line)
    if firsts.may_be_ids():
        raise FormatError(
            f"{name}: ambiguous: lines start with words such as {shown(min(firsts.id_like or firsts.words))}, "
            f"which may be utterance ids. "
            f"If they are, pass {option(format='kaldi')}; if they are text, {option(format='plain')}."
        )
    return PLAIN


class _FirstWords:
    """The first word of each line. `is_named` says that the file's name or header suggests Kaldi text."""

    def __init__(self, words: list[str], is_named: bool) -> None:
        self.words, self._is_named = words, is_named
        self._ids = {word for word in words if is_key(word) and not re.fullmatch(_QUANTITY, word)}
        self._numbers = {word for word in words if re.fullmatch(_SERIAL, word)} - self._ids
        self._lettered = {word for word in words if _LETTER_KEY.fullmatch(word)}
        self.id_like = self._ids | self._numbers | self._lettered
        self.are_distinct = len(set(words)) == len(words) > 1
        self.are_sorted = self.are_distinct and words == sorted(words)  # as Kaldi demands

    def are_surely_ids(self, *, before_tab: bool) -> bool:
        lines, ids, lettered = len(self.words), self._ids, self._lettered
        if are_ids(ids, lines - len(lettered) * (len(ids) > len(lettered)), is_named=self._is_named):
            return True
        if before_tab and len(self.id_like) == lines > max(len(lettered), 1):
            return True
        if not (self._is_named and self.are_distinct):
            return False
        return len(self._numbers | lettered) == lines or (len(ids) > 1 and are_ids(ids, lines - 1, is_named=True))

    def may_be_ids(self) -> bool:
        lines, ids = len(self.words), self._ids
        if lines == 1:  # "mp3 players are old" is a sentence
            return are_ids(ids, 1, is_named=True)
        if self._is_named and 2 * len(self.id_like) > lines:
            return True
        if self._is_named and self.are_sorted and lines > 2 and all(re.fullmatch("[A-Za-z]+", it) for it in self.words):
            return True
        if all(word in ids for word in self.words) and are_ids(ids, len(ids), is_named=False):  # an n-best list
            return True
        is_serial = self.id_like != ids and 10 * len(self.id_like) >= 9 * lines
        return is_serial or (2 * len(ids) > lines and not _are_terms(ids))


def _is_header(line: str) -> bool:
    names = [fold_name(word) for word in line.removeprefix("\ufeff").split(None, 2)]
    return len(names) == 2 and names[0] in KEY_NAMES and names[1] in TEXT_NAMES


def are_ids(ids: set[str], lines: int, *, is_named: bool) -> bool:
    """Return whether these distinct first words of `lines` lines are ids beyond doubt, and not "mp3" or "Q4"."""
    ids = {key for key in ids if is_key(key) and not re.fullmatch(_QUANTITY, key)}
    # One stray line, or one in ten, is then a bad record with a line number, and no reason to doubt the rest.
    if not ids or len(ids) < lines - max(lines // 10, lines > 3):
        return False
    ids_alone = [key for key in ids if key.lower().startswith("utt") or len(re.findall("[0-9]", key)) >= 5]
    is_series = 2 * len(_find_shapes(ids)) <= len(ids)
    is_joined = all(re.search(r"[_/]|(?<![0-9])0[0-9]", key) for key in ids)
    if is_named:
        return len(ids_alone) == len(ids) or is_joined or is_series
    if lines == 1:
        return min(ids).lower().startswith("utt")
    return len(ids_alone) == len(ids) or is_joined or (lines >= 50 and is_series)


def _find_shapes(ids: set[str]) -> set[str]:
    return {re.sub("[0-9]+", "0", key) for key in ids}


def _are_terms(words: set[str]) -> bool:
    """Return whether these are a few words like "mp3" and "COVID-19", with none of the likeness that ids have."""
    return len(words) == len(_find_shapes(words)) < 10 and len(set(map(len, words))) > 1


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
            advice = f"Settle it with {option(format='kaldi')} or {option(format='plain')}."
            block.reject(number, f"other lines start with an utterance id, but this one with {shown(key)}. {advice}")
