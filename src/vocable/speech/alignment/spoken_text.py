"""From text as it is written to the tokens that a recognizer would emit for it."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from vocable._native import _core
from vocable.engine.base import BaseTokenizer
from vocable.engine.tokens import Token
from vocable.speech.token_reader import Role, is_lone_mark, roles_of
from vocable.speech.words import is_silent
from vocable.vocabulary import SPACE_MARK, Kind

# The labels of gaps, and of tokens that are no part of the text. A pause may hold punctuation and tags too. A word that
# cannot be spelled is any token that opens a word, and then a wildcard, which takes any speech. Other labels follow.
BLANK, PAUSE, NEVER, WILDCARD, OPENER = range(5)
_PLAIN_MARKS = str.maketrans("’‘ʼ‐‑", "'''--")


class Extent(NamedTuple):
    """A word's first and last token, and how far into each of them it starts and ends, from 0 to 1."""

    first: int
    lead: float
    last: int
    reach: float


class Gap(NamedTuple):
    """Where a word with no tokens of its own is: in this wildcard, or else before this token."""

    token: int
    is_spoken: bool  # and not punctuation


@dataclass
class Target:
    """A text as the states of a CTC search: gap, token, gap, ..., token, gap."""

    labels: list[int] = field(default_factory=lambda: [PAUSE])  # of each state
    choices: list[tuple[int, ...]] = field(default_factory=list)  # the ids of each label after OPENER, the usual first
    places: list[Extent | Gap] = field(default_factory=list)  # of each word
    boundaries: list[int] = field(default_factory=lambda: [0])  # the gaps between words


class _Encoded(NamedTuple):
    labels: list[int]  # of each token, and of the gap after it
    extents: list[Extent]


class Inventory(NamedTuple):
    """What a vocabulary can write."""

    case: str | None  # "lower" or "upper", if the vocabulary has only that case
    marks: list[int]  # the ids of punctuation, tags and timestamps
    spaces: frozenset[int]
    openers: list[int]  # the ids that start with a space


_INVENTORIES: WeakKeyDictionary[BaseTokenizer, Inventory] = WeakKeyDictionary()


def inventory_of(tok: BaseTokenizer) -> Inventory:
    """Return what the vocabulary of `tok` can write."""
    if tok not in _INVENTORIES:
        _INVENTORIES[tok] = _take_inventory(tok)
    return _INVENTORIES[tok]


def _take_inventory(tok: BaseTokenizer) -> Inventory:
    roles = roles_of(tok)
    every = [i for i, kind in enumerate(tok.spec.vocabulary.kinds) if kind != Kind.GAP and i != tok.spec.unknown.id]
    ids = [i for i in every if roles[i] is Role.TEXT]
    parts = tok.token_bytes([*ids[-1:], *ids])[1:]  # the first token of a text may lose its space
    spaced = [part.decode(errors="replace").replace(SPACE_MARK, " ") for part in parts]
    texts = [text.strip() for text in spaced]
    cased = [text for text in texts if text.lower() != text.upper()]
    cased = [text for text in cased if len(text) > 1 and text[0] not in "<[{"] or cased  # letters may be just bytes
    others = {case: sum(text != getattr(text, case)() for text in cased) for case in ("lower", "upper")}
    marks = [i for i, text in zip(ids, texts, strict=True) if text and all(map(is_silent, text))]
    return Inventory(
        next((case for case, count in others.items() if count <= len(cased) // 100), None),
        marks + [i for i in every if roles[i] in (Role.TAG, Role.TIMESTAMP)],
        frozenset(i for i, text in zip(ids, texts, strict=True) if not text),
        [i for i, text in zip(ids, spaced, strict=True) if text.startswith(" ")],
    )


class Speller:
    """Spells texts with one tokenizer. Of numbers and symbols, it spells only those that the model wrote in `heard`."""

    def __init__(self, tok: BaseTokenizer, heard: str) -> None:
        self._tok, self.inventory = tok, inventory_of(tok)
        self._numbers, self._symbols = set(re.findall(r"\d+", heard)), set(heard)
        self._case = self.inventory.case
        self._opens = _core.marks_open_words(tok._decoder)
        self._labels: dict[tuple[int, ...], int] = {}
        self._anchor = ""  # a word to encode others after, so that they get the space as the vocabulary writes it
        self._spelling = cache(self._spell)
        self._encoded = cache(self._encode)

    def target(self, text: str, spans: Sequence[tuple[int, int]]) -> Target:
        """Return the states for the words at `spans`. Text in the form of training labels gets `encode`'s ids."""
        target = Target()
        labels, places = target.labels, target.places
        run: list[str] = []  # words with nothing between them, which may share tokens
        spaced = False

        def close_run() -> None:
            if run:
                done = len(labels) // 2
                encoded = self._encoded(tuple(run), spaced, not done)
                labels.extend(encoded.labels)
                places.extend([Extent(a + done, lead, b + done, reach) for a, lead, b, reach in encoded.extents])
                target.boundaries.extend(2 * (done + last + 1) for _, _, last, reach in encoded.extents if reach == 1)
                target.boundaries.append(len(labels) - 1)
                run.clear()

        end = 0
        for start, stop in spans:
            marked_before, spoken, marked_after = self._spelling(text[start:stop])
            if start > end or marked_before or not spoken:
                close_run()
            if not run:
                spaced = start > end or (spaced and bool(places) and isinstance(places[-1], Gap))
            if marked_before or not spoken:
                labels[-1] = PAUSE
            if spoken is None and labels[-2:-1] != [WILDCARD]:  # neighbours share one
                labels += [OPENER, BLANK] * bool(spaced and len(labels) > 1 and self.inventory.openers) + [
                    WILDCARD,
                    PAUSE,
                ]
                target.boundaries.append(len(labels) - 1)
            if spoken:
                run.append(spoken)
            else:
                places.append(Gap(len(labels) // 2 - (labels[-2:-1] == [WILDCARD]), spoken is None))
            if marked_after:
                close_run()
                labels[-1] = PAUSE
            end = stop
        close_run()
        target.choices = list(self._labels)
        return target

    def _spell(self, word: str) -> tuple[bool, str | None, bool]:
        """Return whether punctuation opens `word`, the rest as the vocabulary has it, and whether some closes it.

        The rest is empty if there is none, and None if the vocabulary cannot spell it.
        """
        heard = [at for at, character in enumerate(word) if not is_silent(character)]
        if not heard:
            return True, "", False
        core = word[heard[0] : heard[-1] + 1]
        spoken = (
            next(filter(self._is_spelled, list_spellings(core, self._case)), None) if self._is_written(core) else None
        )
        self._anchor = self._anchor or spoken or ""
        return heard[0] > 0, spoken, heard[-1] < len(word) - 1

    def _is_written(self, word: str) -> bool:
        """Return whether the model writes the word's numbers and symbols as they are, and not in words."""
        if word.isalpha():
            return True
        symbols = {c for c in word if unicodedata.category(c)[0] in "SP" and not is_silent(c)}
        return symbols <= self._symbols and self._numbers.issuperset(re.findall(r"\d+", word))

    def _is_spelled(self, word: str) -> bool:
        for part in word.split():
            tokens = self._tok.explain(part)
            if any(token.loss for token in tokens) or not any(map(self._is_heard, tokens)):
                return False
        return bool(word)

    def _is_heard(self, token: Token) -> bool:
        return token.id is not None and token.id not in self.inventory.spaces

    def _tokenize(self, text: str, follows_space: bool) -> tuple[list[Token], int]:
        """Return the tokens of `text`, without any for a space that the vocabulary lacks, and where it starts."""
        before = f"{self._anchor} " if follows_space else ""
        tokens = self._tok.explain(before + text)
        if follows_space:
            anchor = self._tok.explain(self._anchor)
            if [token.id for token in tokens[: len(anchor)]] != [token.id for token in anchor]:
                return self._tokenize(text, False)  # a token spans the space
            tokens = tokens[len(anchor) :]
        return [token for token in tokens if not token.loss], len(before)

    def _encode(self, words: tuple[str, ...], spaced: bool, is_first: bool) -> _Encoded:
        text, follows_space = "".join(words), spaced and not is_first
        tokens, at = self._tokenize(text, follows_space)
        if not (spaced or is_first or self._tok._unspaced_ranges):  # mid-text, so it gets no `▁`
            tokens = tokens[next((i for i, token in enumerate(tokens) if self._is_heard(token)), 0) :]
        if not any(map(self._is_heard, tokens)):  # only the words together are unknown
            tokens = [
                token._replace(start=at, end=at + len(text)) for w in words for token in self._tokenize(w, False)[0]
            ]
        heard = [i for i, token in enumerate(tokens) if self._is_heard(token)]
        starts, ends = [max(at, tokens[i].start) for i in heard], [tokens[i].end for i in heard]
        extents = []
        for word in words:
            a, b = 0, len(heard) - 1
            lead, reach = 0.0, 1.0
            if len(words) > 1:
                a = min(bisect_right(ends, at), b)
                b = max(a, bisect_left(starts, at + len(word)) - 1)
                lead = _measure_share(at, starts[a], ends[a])
                reach = _measure_share(at + len(word), starts[b], ends[b])
            first = heard[a]
            if self._opens and first and not lead and is_lone_mark(self._tok.spec, tokens[first - 1].id or 0):
                first -= 1
            extents.append(Extent(first, lead, heard[b], reach))
            at += len(word)
        labels = [BLANK] * (2 * len(tokens))
        for i, ids in enumerate(zip(*self._list_variants(text, follows_space, tokens), strict=True)):
            labels[2 * i] = self._labels.setdefault(tuple(dict.fromkeys(ids)), OPENER + 1 + len(self._labels))
        return _Encoded(labels, extents)

    def _list_variants(self, text: str, follows_space: bool, tokens: list[Token]) -> Iterator[list[int]]:
        """Yield the ids of `tokens`, then those of as many tokens that sound the same: the model picks its own case."""
        yield [token.id or 0 for token in tokens]
        forms = [text] if self._case else [text, text.lower(), text.capitalize(), text.upper()]
        spacings = (True, False) if self._tok.spec.vocabulary.spelling == "gpt2" else (follows_space,)
        for form, space in dict.fromkeys((form, space) for form in forms for space in spacings):
            if (form, space) != (text, follows_space) and len(other := self._tokenize(form, space)[0]) == len(tokens):
                yield [token.id or 0 for token in other]


def list_spellings(word: str, case: str | None) -> Iterator[str]:
    """Yield ways to write `word`, the closest first. `case` is a vocabulary's only one."""
    word = word.translate(_PLAIN_MARKS)
    composed = unicodedata.normalize("NFKC", word)
    bare = "".join(c for c in unicodedata.normalize("NFD", composed) if not "\u0300" <= c <= "\u036f")
    for form in dict.fromkeys((word, composed, unicodedata.normalize("NFC", bare))):
        for kept in ("'-\u200c\u200d" + (".,:" if form[:1].isdigit() else ""), "'", ""):
            marks = {ord(c): c for c in form if c not in kept and is_silent(c)}
            gaps = {code: "" if c == "'" or unicodedata.category(c) == "Cf" else " " for code, c in marks.items()}
            spaced = " ".join(form.translate(gaps).split())
            if case:
                yield getattr(spaced, case)()
            yield from (spaced, spaced.lower(), spaced.upper())


def _measure_share(at: int, start: int, stop: int) -> float:
    return min(1.0, max(0.0, (at - start) / (stop - start))) if stop > start else 1.0
