"""The text and words of some tokens, as the core finds them."""

from collections.abc import Sequence
from functools import cached_property

from vocable._native import _core
from vocable.engine.base import BaseTokenizer
from vocable.errors import UsageError, shown
from vocable.speech.timing import Timing
from vocable.speech.words import Word, word_spans


def check_errors(errors: str | None) -> None:
    """Raise UsageError unless `errors` is a rule for broken bytes that a transcript can follow."""
    if errors not in (None, "strict", "replace", "ignore", "backslashreplace"):
        raise UsageError(
            f"errors must be None, 'strict', 'replace', 'ignore' or 'backslashreplace', not {shown(errors)}"
        )


class WordFinder:
    """A token's position is its place in `ids` and `parts`. `first` and `last` have each character's tokens."""

    def __init__(
        self,
        tok: BaseTokenizer,
        ids: Sequence[int],
        parts: Sequence[bytes],
        cuts: Sequence[int],
        *,
        errors: str | None,
        cjk_words: bool,
    ) -> None:
        """A new word starts at each position of `cuts`. Raises BrokenTextError as `errors` asks."""
        self._native, self._cjk_words = (
            _core.WordFinder(tok._decoder, ids, parts, cuts, errors, bool(cjk_words)),
            cjk_words,
        )
        self.text, self.spaced_text, self.first, self.last, self.runs = self._native.trace()

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """The (start, stop) of each word in `text`."""
        return word_spans(self.text, self.runs, self._cjk_words)

    def words(self, timed: Timing, scores: Sequence[float], earliest: float) -> list[Word]:
        """Return the words. None starts before `earliest`."""
        return self._native.words(self.spans, *timed, scores, earliest, Word)
