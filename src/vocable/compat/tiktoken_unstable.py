"""What more text could make of the last ids, as tiktoken's `encode_with_unstable` lists it."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, pairwise

from vocable.tokenizer import Tokenizer

_NOT_WHITESPACE = "\x1c\x1d\x1e\x1f"  # to Rust, though they are to Python


class Completer:
    """Searches the tokens by their first bytes."""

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
        return ids[:stable], list(map(list, sorted(set(map(tuple, self._completions(b"".join(parts[stable:])))))))

    def _completions(self, tail: bytes) -> Iterator[list[int]]:
        yield from ([self._ranks[token]] for token in self._starting(tail))
        for cut in range(1, len(tail)):
            for token in self._starting(tail[cut:]):
                try:
                    ids = self._tok.encode((tail[:cut] + token).decode())
                except UnicodeDecodeError:
                    ids = self._merged(tail[:cut] + token)
                ends = list(accumulate(map(len, self._tok.token_bytes(ids))))
                yield ids[: bisect_left(ends, len(tail)) + 1]
        # And it can take the last whitespace away from such a run.
        text = tail.decode(errors="replace")
        if len(text) > 1 and text[-1].isspace() and text[-1] not in _NOT_WHITESPACE:
            yield self._merged(text[:-1].encode()) + self._merged(text[-1].encode())

    def _starting(self, prefix: bytes) -> Iterator[bytes]:
        for at in range(bisect_left(self._sorted, prefix), len(self._sorted)):
            if not self._sorted[at].startswith(prefix):
                return
            yield self._sorted[at]

    def _merged(self, data: bytes) -> list[int]:
        """Return the ids of bytes that need not be text, which the core does not take."""
        parts, ranks = [bytes([byte]) for byte in data], self._ranks
        while pairs := [(ranks[a + b], at) for at, (a, b) in enumerate(pairwise(parts)) if a + b in ranks]:
            at = min(pairs)[1]
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
        return [ranks[part] for part in parts]
