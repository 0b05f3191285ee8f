"""SentencePiece's one random generator, and its n best segmentations."""

import operator
import random

from vocable.engine import compiler
from vocable.errors import UnsupportedError
from vocable.spec import Unigram
from vocable.tokenizer import Tokenizer

MOST_PATHS = 1024  # SentencePiece's own limit

# Until it is seeded it holds no state, so forked workers do not all draw the same.
_generator: random.Random = random.SystemRandom()


def set_random_generator_seed(seed: int) -> None:
    """Make the sampling that follows in this process repeatable.

    Args:
        seed: Any integer.

    Examples:
        >>> set_random_generator_seed(1)
    """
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
        self._tok, self._native = tok, compiler.compile_nbest(tok.spec)

    def best(self, text: str, count: int) -> list[tuple[float, list[str]]]:
        """Return up to `count` of (score, pieces), best first."""
        return [(score, pieces) for score, (pieces, _) in self.paths(text, count)]

    def sample(self, text: str, count: int, alpha: float) -> list[str]:
        """Return one of the `count` best, with a chance in proportion to its probability to the power `alpha`."""
        return self.draw(text, count, alpha)[0]

    def paths(self, text: str, count: int) -> list[tuple[float, tuple[list[str], list[int]]]]:
        """Do as `best`, with (pieces, ids) for the pieces."""
        return self._native.best("".join(self._tok.spans(text)), min(max(count, 1), MOST_PATHS))

    def draw(self, text: str, count: int, alpha: float) -> tuple[list[str], list[int]]:
        """Do as `sample`, and return (pieces, ids)."""
        normalized, seed = "".join(self._tok.spans(text)), generator().getrandbits(64)
        return self._native.sample(normalized, min(max(count, 1), MOST_PATHS), seed, alpha)
