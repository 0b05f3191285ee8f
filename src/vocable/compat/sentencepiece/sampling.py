"""SentencePiece's one random generator, and its n best segmentations."""

import heapq
import math
import operator
import random
from typing import Any

from vocable.errors import UnsupportedError
from vocable.spec import Unigram
from vocable.tokenizer import Tokenizer
from vocable.vocabulary import Kind

MOST_PATHS = 1024  # SentencePiece's own limit
_UNKNOWN_PENALTY = 10.0

# Until it is seeded it holds no state, so forked workers do not all draw the same.
_generator: random.Random = random.SystemRandom()


def set_random_generator_seed(seed: int) -> None:
    """Make the sampling that follows in this process repeatable."""
    global _generator
    _generator = random.Random(operator.index(seed))


def generator() -> random.Random:
    """Return the source of every random choice."""
    return _generator


class Lattice:
    """Lists a unigram model's best segmentations. Raises UnsupportedError for another type of model."""

    def __init__(self, tok: Tokenizer) -> None:
        if not isinstance(tok.spec.segmenter, Unigram):
            raise UnsupportedError(f"only a unigram model has n best segmentations, and this is {tok.spec.family}")
        vocabulary, self._tok = tok.spec.vocabulary, tok
        entries = list(zip(vocabulary.spelled(), vocabulary.kinds, vocabulary.score_list(), strict=True))
        self._scores = {piece: score for piece, kind, score in entries if kind == Kind.NORMAL}
        self._unknown = min(self._scores.values(), default=0.0) - _UNKNOWN_PENALTY
        self._scores |= {piece: 0.1 * (len(piece) - 1) for piece, kind, _ in entries if kind == Kind.USER_DEFINED}
        self._longest = max(map(len, self._scores), default=1)

    def best(self, text: str, count: int) -> list[tuple[float, list[str]]]:
        """Return up to `count` of (score, pieces), best first."""
        return [(path[0], self._pieces(path)) for path in self._paths(text, count)]

    def sample(self, text: str, count: int, alpha: float) -> list[str]:
        """Return one of the `count` best, with a chance in proportion to its probability to the power `alpha`."""
        paths = self._paths(text, count)
        weights = [math.exp(alpha * (path[0] - paths[0 if alpha > 0 else -1][0])) for path in paths]
        return self._pieces(generator().choices(paths, weights)[0])

    def _paths(self, text: str, count: int) -> list[tuple[float, str, Any]]:
        """Return the best paths, each as (score, its last piece, the path before that)."""
        text = "".join(self._tok.spans(text))
        ending: list[list[tuple[float, str, Any]]] = [[(0.0, "", None)]]
        for stop in range(1, len(text) + 1):
            found = []
            for start in range(max(0, stop - self._longest), stop):
                piece = text[start:stop]
                if (score := self._scores.get(piece, self._unknown if len(piece) == 1 else None)) is not None:
                    found += [(path[0] + score, piece, path) for path in ending[start]]
            ending.append(heapq.nlargest(min(count, MOST_PATHS), found, key=operator.itemgetter(0)))
            if stop >= self._longest:
                ending[stop - self._longest] = []  # no piece reaches back so far
        return ending[-1]

    def _pieces(self, path: Any) -> list[str]:
        backwards: list[str] = []
        while path[2] is not None:
            _, piece, path = path
            if piece in self._scores:
                backwards.append(piece)
            elif self._tok.spec.unknown.byte_fallback:
                backwards += [f"<0x{byte:02X}>" for byte in reversed(piece.encode())]
            elif backwards and backwards[-1] not in self._scores:
                backwards[-1] = piece + backwards[-1]
            else:
                backwards.append(piece)
        return backwards[::-1]
