"""tiktoken's `Encoding`: `from vocable.compat.tiktoken import Encoding`.

The reference is tiktoken 0.14.0. The class has its constructor and every public member, and the `_pat_str`,
`_mergeable_ranks` and `_special_tokens` from which an encoding is extended. With it in that class's place, 30 of
tiktoken's 33 tests pass; the other three call the private `_encode_bytes`.

An id outside the vocabulary raises `IdError`, which here is a `KeyError` too. It differs from the original in these
ways.

- `get_encoding`, `encoding_for_model` and the rest of the module are absent, as they download. Use
  `Encoding(**tiktoken_ext.openai_public.cl100k_base())`, or load a rank file.
- Errors: a wrong `explicit_n_vocab`, a rank used twice and a byte with no token raise a `ValueError`, where
  tiktoken asserts or panics.
- `encode_with_unstable` gives its completions sorted, and finds them in Python.
- `decode`: with `errors="strict"` raises a `UnicodeError` that is no `UnicodeDecodeError`.
- `num_threads` is for encoding. A batch is decoded on one thread.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from vocable import limits
from vocable.compat import tiktoken_encoding
from vocable.errors import UsageError, shown
from vocable.formats.tables import tiktoken
from vocable.tokenizer import Tokenizer

__all__ = ["Encoding"]


class Encoding(tiktoken_encoding.Encoding):
    r"""A byte-level BPE, made as tiktoken makes one. It pickles, and `unwrapped` is the Tokenizer that does the work.

    Args:
        name: A label for the encoding.
        pat_str: The pre-tokenizer's regex.
        mergeable_ranks: The id of each token's bytes. A lower id merges first.
        special_tokens: The id of each special token.
        explicit_n_vocab: The number of tokens to expect, as a check.

    Raises:
        ValueError: An id is negative or used twice, or `explicit_n_vocab` is wrong.

    Examples:
        >>> ranks = {b"a": 0, b"b": 1, b"ab": 2}
        >>> Encoding("tiny", pat_str=r"\w+", mergeable_ranks=ranks, special_tokens={}).encode("abb")
        [2, 1]
    """

    def __init__(
        self,
        name: str,
        *,
        pat_str: str,
        mergeable_ranks: Mapping[bytes, int],
        special_tokens: Mapping[str, int],
        explicit_n_vocab: int | None = None,
    ) -> None:
        # Private in tiktoken too, but its manual has users read them to extend an encoding.
        self._pat_str, self._mergeable_ranks = pat_str, mergeable_ranks
        where = f"the encoding {shown(name)}"
        pattern = f"(?:{pat_str})" if pat_str.isidentifier() else pat_str  # a regex, and never a pattern's name
        spec = tiktoken.build(
            _order_by_id(mergeable_ranks, where), pattern, special_tokens, family="tiktoken", where=where
        )
        if any(bytes([byte]) not in mergeable_ranks for byte in range(256)):  # tiktoken fails on such a byte
            spec = replace(spec, unknown=replace(spec.unknown, refuse=True))
        super().__init__(name, Tokenizer(spec), special_tokens)
        count = len(mergeable_ranks) + len(special_tokens)
        if explicit_n_vocab and not explicit_n_vocab == count == self.n_vocab:
            raise UsageError(
                f"explicit_n_vocab is {explicit_n_vocab}, but {count} tokens have ids up to {self.n_vocab - 1}"
            )

    def __reduce__(self) -> tuple[object, ...]:
        tokens = {"mergeable_ranks": self._mergeable_ranks, "special_tokens": self._special_tokens}
        return object.__new__, (type(self),), {"name": self.name, "pat_str": self._pat_str, **tokens}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Encoding.__init__(self, **state)


def _order_by_id(ranks: Mapping[bytes, int], where: str) -> list[bytes | None]:
    tokens = {rank: token for token, rank in ranks.items()}
    if not ranks or len(tokens) < len(ranks) or min(tokens) < 0:
        raise UsageError(f"{where}: mergeable_ranks must hold tokens, each with a rank of its own from 0 up")
    limits.check(max(tokens), limits.ID_LIMIT - 1, what="the highest rank", where=where)
    return list(map(tokens.get, range(max(tokens) + 1)))
