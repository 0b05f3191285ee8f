"""Which tokens have their ids before any is learned, and how many that leaves room for."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from vocable._util.options import option
from vocable.errors import SizeError, UsageError, shown
from vocable.training.options import Options
from vocable.vocabulary import BYTE_TOKENS, Kind

_BLANK_FIRST = {"icefall": ("<blk>", "<sos/eos>", "<unk>"), "wenet": ("<blank>", "<unk>", "<sos/eos>")}


class Entry(NamedTuple):
    """One token of a vocabulary."""

    data: bytes
    kind: int = Kind.NORMAL
    score: float = 0.0


class ReservedIds:
    """The special, user-defined and byte tokens, with their ids. Learned tokens take the ids that are left.

    Raises UsageError if they cannot all have their ids.
    """

    def __init__(self, options: Options) -> None:
        self._size, self._exact = options.vocab_size, options.exact_size
        self._goes_last = options.kind == "bytelevel"
        preset = options.preset or {"bbpe": "icefall", "char": "wenet"}.get(options.kind)
        unknown = None if self._goes_last else options.unk_token
        usual = () if self._goes_last else _BLANK_FIRST.get(preset or "", ("<unk>", "<s>", "</s>"))
        named = [unknown if token == "<unk>" else token for token in usual]
        special = dict.fromkeys(filter(None, named)) if options.special_tokens is None else options.special_tokens
        special = {**special, **{tag: None for tag in options.language_tags if tag not in special}}
        matched = options.user_defined_symbols
        if preset == "icefall" and options.kind != "char":
            matched = (*(token for token in usual[:2] if token in special), *matched)
        if unknown in matched:
            raise UsageError(f"{shown(unknown)} is the unknown token, so it cannot be a user-defined symbol")
        if unknown is None and not options.byte_fallback and options.kind not in ("char", "bytelevel"):
            raise UsageError("a SentencePiece model needs an unknown token, or byte_fallback")

        self.kinds = dict.fromkeys(special, Kind.CONTROL)
        self.kinds |= {unknown: Kind.UNKNOWN} if unknown else {}
        self.kinds |= dict.fromkeys(matched, Kind.USER_DEFINED)
        self.symbols = tuple(self.kinds)  # what the counting leaves out of the text
        self.special = tuple(token for token in self.kinds if token in special or token == unknown)
        for role, token in (options.roles or {}).items():
            if token not in self.kinds:
                raise UsageError(f"roles gives {role} to {shown(token)}, which is not among special_tokens")
        if options.byte_fallback:
            if clash := next((token for token in BYTE_TOKENS if token in self.kinds), None):
                raise UsageError(f"{clash} is a token of byte_fallback, so it cannot be given as well")
            self.kinds |= dict.fromkeys(BYTE_TOKENS, Kind.BYTE)
        self._ids = {token: token_id for token, token_id in special.items() if token_id is not None}
        self._resolve_ids(self._size or 2 * max(map(abs, self._ids.values()), default=0) + 1)

    def room(self, alphabet: int, *, advice: str = "") -> int:
        """Return how many tokens may be learned beside an alphabet of that size. Raises SizeError if it cannot fit."""
        assert self._size is not None
        least = len(self.kinds) + alphabet
        if self._size < least:
            raise SizeError(
                f"a size of {self._size} is too small: the least that works is {least}, for an alphabet of "
                f"{alphabet} and {len(self.kinds)} other tokens. {advice}".strip()
            )
        return self._size - least

    def arrange(self, learned: Sequence[Entry]) -> list[Entry]:
        """Return every token by id. Raises SizeError if there are fewer than the size asked for, and that is exact."""
        size = len(self.kinds) + len(learned)
        if self._exact and self._size is not None and size < self._size:
            raise SizeError(
                f"a size of {self._size} is too large: the most that this corpus gives is {size}. "
                f"To take what there is, pass {option(exact_size=False)}."
            )
        fixed = self._resolve_ids(size)
        free = [self._make_entry(token) for token in self.kinds if token not in self._ids]
        entries = [*learned, *free] if self._goes_last else [*free, *learned]
        for token_id in sorted(fixed):
            entries.insert(token_id, self._make_entry(fixed[token_id]))
        return entries

    def _make_entry(self, token: str) -> Entry:
        return Entry(token.encode(), self.kinds[token])

    def _resolve_ids(self, size: int) -> dict[int, str]:
        fixed: dict[int, str] = {}
        for token, token_id in self._ids.items():
            if not -size <= token_id < size:
                raise UsageError(f"{shown(token)} cannot have the id {token_id} in a vocabulary of {size} tokens")
            if (other := fixed.setdefault(token_id % size, token)) != token:
                raise UsageError(f"{shown(other)} and {shown(token)} cannot both have the id {token_id % size}")
        return fixed


def choose_alphabet(
    languages: Mapping[str, tuple[float, Mapping[str, int]]], options: Options, barred: Mapping[str, object] | set[str]
) -> list[str]:
    """Return the required characters, then the most frequent up to the least count and to each language's coverage.

    `languages` has the weight of each one's counts, and its characters.

    >>> choose_alphabet({"en": (1, {"a": 90, "b": 9, "c": 1})}, Options("char", character_coverage=0.99), set())
    ['a', 'b']
    """
    required, needed = set(options.required_characters), set[str]()
    weighted: dict[str, float] = {}
    for weight, counts in languages.values():
        weighted |= {character: weighted.get(character, 0) + weight * count for character, count in counts.items()}
        if options.character_coverage == 1:
            needed.update(counts)
            continue
        covered, total = 0, sum(counts.values())
        for character in _sort_characters(counts, counts, required):
            if covered / total < options.character_coverage:
                needed.add(character)
            covered += counts[character]
    if options.min_count > 1:
        needed = {c for c in needed if sum(own.get(c, 0) for _, own in languages.values()) >= options.min_count}
    weighted |= dict.fromkeys(required - weighted.keys(), 0)
    return _sort_characters((required | needed).difference(barred), weighted, required)


def _sort_characters(characters: Iterable[str], counts: Mapping[str, float], required: set[str]) -> list[str]:
    """Return the required ones first, and among each the frequent ones, and then by code point."""
    by_count = sorted(sorted(characters), key=counts.__getitem__, reverse=True)
    return sorted(by_count, key=required.__contains__, reverse=True) if required else by_count
