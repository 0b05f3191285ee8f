"""The members of tiktoken's `Encoding`, over a Tokenizer."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any, Literal, TypeAlias

from vocable.errors import IdError, UsageError, shown
from vocable.formats.byte_level import merge_by_rank
from vocable.tokenizer import AllowSpecial, Tokenizer, thread_count
from vocable.vocabulary import Kind

Specials: TypeAlias = Literal["all"] | Collection[str]
_NOT_WHITESPACE = "\x1c\x1d\x1e\x1f"  # whitespace to Python, but not to tiktoken's Rust


class MissingToken(UsageError, KeyError):
    """A token is not in the vocabulary, where the original raises KeyError."""

    __str__ = Exception.__str__


class MissingId(IdError, KeyError):
    """An id is not in the vocabulary, where the original raises KeyError."""

    __str__ = Exception.__str__


class _Completer:
    """Lists the ids that more text could turn the last ids into, for `encode_with_unstable`."""

    def __init__(self, tok: Tokenizer, ranks: dict[bytes, int]) -> None:
        self._tok, self._ranks, self._sorted = tok, ranks, sorted(ranks)

    def split(self, ids: list[int], last_span: str) -> tuple[list[int], list[list[int]]]:
        """Return the stable part of `ids`, and the completions of the rest, sorted."""
        parts, stable, left = self._tok.token_bytes(ids), len(ids), len(last_span.encode())
        while left > 0 and stable:
            stable -= 1
            left -= len(parts[stable])
        # More text can join a run of whitespace that the pattern has cut.
        while stable and not (parts[stable - 1] + parts[stable]).strip(b" \n\t"):
            stable -= 1
        return ids[:stable], list(map(list, sorted(set(map(tuple, self._complete(b"".join(parts[stable:])))))))

    def _complete(self, tail: bytes) -> Iterator[list[int]]:
        yield from ([self._ranks[token]] for token in self._find_by_prefix(tail))
        for cut in range(1, len(tail)):
            for token in self._find_by_prefix(tail[cut:]):
                try:
                    ids = self._tok.encode((tail[:cut] + token).decode())
                except UnicodeDecodeError:
                    ids = self._merge(tail[:cut] + token)
                ends = list(accumulate(map(len, self._tok.token_bytes(ids))))
                yield ids[: bisect_left(ends, len(tail)) + 1]
        # More text can also take the last whitespace away from such a run.
        text = tail.decode(errors="replace")
        if len(text) > 1 and text[-1].isspace() and text[-1] not in _NOT_WHITESPACE:
            yield self._merge(text[:-1].encode()) + self._merge(text[-1].encode())

    def _find_by_prefix(self, prefix: bytes) -> Iterator[bytes]:
        for at in range(bisect_left(self._sorted, prefix), len(self._sorted)):
            if not self._sorted[at].startswith(prefix):
                return
            yield self._sorted[at]

    def _merge(self, data: bytes) -> list[int]:
        """Return the ids of bytes that need not be text, which the core does not take."""
        return [self._ranks[part] for part in merge_by_rank([bytes([byte]) for byte in data], self._ranks)]


class Encoding:
    """A byte-level BPE. `unwrapped` is the Tokenizer that does the work."""

    def __init__(self, name: str, unwrapped: Tokenizer, special_tokens: Mapping[str, int] | None = None) -> None:
        self.name, self.unwrapped = name, unwrapped
        self.n_vocab = unwrapped.id_limit()
        self.max_token_value = self.n_vocab - 1
        self._special_tokens = dict(unwrapped.special_ids if special_tokens is None else special_tokens)
        self._special_ids = frozenset(self._special_tokens.values())
        self._all_special = frozenset(self._special_tokens)
        self.special_tokens_set = set(self._special_tokens)

    def __repr__(self) -> str:
        return f"<Encoding {self.name!r}>"

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.name, self.unwrapped)

    def encode(self, text: str, *, allowed_special: Specials = (), disallowed_special: Specials = "all") -> list[int]:
        """Return the ids of `text`. A special token in it becomes its id if allowed, and is an error if disallowed.

        One that is neither is plain text. "all" disallows every one that is not allowed. Raises UsageError.
        """
        return self.unwrapped.encode(
            text, allow_special=self._check_special([text], allowed_special, disallowed_special)
        )

    def encode_to_numpy(
        self, text: str, *, allowed_special: Specials = (), disallowed_special: Specials = "all"
    ) -> Any:
        """Do as `encode`, with the ids as an array of uint32."""
        allowed = self._check_special([text], allowed_special, disallowed_special)
        return self.unwrapped.encode_batch([text], threads=1, allow_special=allowed).ids.view("uint32")

    def encode_batch(
        self,
        text: Iterable[str],
        *,
        num_threads: int = 8,
        allowed_special: Specials = (),
        disallowed_special: Specials = "all",
    ) -> list[list[int]]:
        """Return `encode` of each text."""
        texts, threads = list(text), min(thread_count(num_threads), thread_count(None))
        allowed = self._check_special(texts, allowed_special, disallowed_special)
        return self.unwrapped.encode_batch(texts, threads=threads, allow_special=allowed).tolist()

    def encode_ordinary_batch(self, text: Iterable[str], *, num_threads: int = 8) -> list[list[int]]:
        """Return `encode_ordinary` of each text."""
        return self.encode_batch(text, num_threads=num_threads, disallowed_special=())

    def encode_with_unstable(
        self, text: str, *, allowed_special: Specials = (), disallowed_special: Specials = "all"
    ) -> tuple[list[int], list[list[int]]]:
        """Return the ids that no further text can change, and each way in which the ids after them could start."""
        allowed = self._check_special([text], allowed_special, disallowed_special)
        ids = self.unwrapped.encode(text, allow_special=allowed)
        if not ids or ids[-1] in self._special_ids:
            return ids, []
        return self._completer.split(ids, self.unwrapped.spans(text, allow_special=allowed)[-1])

    def encode_ordinary(self, text: str) -> list[int]:
        """Return the ids of `text`, with special tokens as plain text."""
        return self.unwrapped.encode(text)

    def encode_single_token(self, text_or_bytes: str | bytes) -> int:
        """Return the id of one whole token, special or not. Raises KeyError if there is none."""
        data = text_or_bytes.encode() if isinstance(text_or_bytes, str) else text_or_bytes
        found = self._ranks.get(data, self._special_tokens.get(data.decode(errors="surrogateescape")))
        if found is None:
            raise MissingToken(f"{shown(text_or_bytes)} is not a token of {self.name}")
        return found

    def decode(self, tokens: Iterable[int], errors: str = "replace") -> str:
        """Return the text of `tokens`, special ones included."""
        try:
            return (
                self.unwrapped.decode(tokens) if errors == "replace" else self.unwrapped.decode(tokens, errors=errors)
            )
        except IdError as error:
            raise MissingId(*error.args) from None

    def decode_bytes(self, tokens: Iterable[int]) -> bytes:
        """Return the bytes of `tokens`, joined."""
        try:
            return self.unwrapped.decode_bytes(tokens)
        except IdError as error:
            raise MissingId(*error.args) from None

    def decode_single_token_bytes(self, token: int) -> bytes:
        """Return the bytes of one token."""
        return self.decode_bytes([token])

    def decode_tokens_bytes(self, tokens: Sequence[int]) -> list[bytes]:
        """Return the bytes of each token."""
        return list(map(self.decode_single_token_bytes, tokens))

    def decode_with_offsets(self, tokens: Sequence[int]) -> tuple[str, list[int]]:
        """Return the text, and the character in which each token starts. Raises UnicodeDecodeError for broken text."""
        parts, offsets, characters = self.decode_tokens_bytes(tokens), [], 0
        for part in parts:
            starts = [not 0x80 <= byte < 0xC0 for byte in part]
            offsets.append(max(characters - (starts[:1] == [False]), 0))
            characters += sum(starts)
        return b"".join(parts).decode(), offsets

    def decode_batch(
        self, batch: Iterable[Sequence[int]], *, errors: str = "replace", num_threads: int = 8
    ) -> list[str]:
        """Return `decode` of each row."""
        return [self.decode(tokens, errors) for tokens in batch]

    def decode_bytes_batch(self, batch: Iterable[Sequence[int]], *, num_threads: int = 8) -> list[bytes]:
        """Return `decode_bytes` of each row."""
        return list(map(self.decode_bytes, batch))

    def token_byte_values(self) -> list[bytes]:
        """Return the bytes of every token that is not special, sorted."""
        return sorted(self._ranks)

    def is_special_token(self, token: int) -> bool:
        """Return whether this is the id of a special token."""
        return token in self._special_ids

    @property
    def eot_token(self) -> int:
        """The id of `<|endoftext|>`. Raises KeyError if there is none."""
        return self._special_tokens["<|endoftext|>"]

    @cached_property
    def _ranks(self) -> dict[bytes, int]:
        vocabulary = self.unwrapped.spec.vocabulary
        entries = enumerate(zip(vocabulary.tokens, vocabulary.kinds, strict=True))
        return {data: token_id for token_id, (data, kind) in entries if kind not in (Kind.GAP, Kind.ADDED)}

    @cached_property
    def _completer(self) -> _Completer:
        return _Completer(self.unwrapped, self._ranks)

    def _check_special(self, texts: list[str], allowed: Specials, disallowed: Specials) -> AllowSpecial:
        """Return `allow_special`. Raises UsageError if a text holds what is disallowed."""
        if isinstance(allowed, str) and allowed != "all":
            raise UsageError(f'allowed_special must be "all" or a set of tokens, not {shown(allowed)}')
        if disallowed == "all":
            disallowed = () if allowed == "all" else self._all_special - set(allowed) if allowed else self._all_special
        if disallowed:
            search = _compile_any_of(frozenset(disallowed)).search
            for text in texts:
                if isinstance(text, str) and (match := search(text)):
                    raise _make_disallowed_error(match[0])
        return True if allowed == "all" else self._all_special.intersection(allowed) or False


@lru_cache(maxsize=64)
def _compile_any_of(tokens: frozenset[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(tokens, reverse=True))))


def _make_disallowed_error(token: str) -> UsageError:
    return UsageError(
        f"the text holds the disallowed special token {shown(token)}. To encode it as that token, pass "
        f"allowed_special={{{token!r}}}. To encode it as plain text, pass disallowed_special=()."
    )
