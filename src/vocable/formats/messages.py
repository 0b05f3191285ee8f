"""Parts of the messages that readers and writers give."""

from collections.abc import Callable
from typing import TypeVar

from vocable import spec as specs
from vocable._util.options import option
from vocable.errors import FormatError, LimitError, UnsupportedError, shown
from vocable.spec import Bpe, DecodeOnly, Segmenter, Unigram, Words

T = TypeVar("T")

_BPE = {"merges": "a list of merges", "ids": "the order of its ids", "scores": "the scores of its pieces"}


def describe(part: "specs.Step | Segmenter") -> str:
    """Return a step or a model as a phrase that can end a sentence.

    >>> describe(Bpe("ids"))
    'BPE by the order of its ids'
    """
    if isinstance(part, specs.Case):
        case = part.to.removesuffix("_each")
        return f"the step to {case} case. Load it with {option(case='keep')}, and change case yourself"
    if isinstance(part, specs.Protect) and part.tokens:
        return f"tokens that are matched whole, such as {shown(part.tokens[0].text)}"
    if isinstance(part, Bpe):
        return f"BPE by {_BPE[part.rank]}"
    if isinstance(part, Unigram):
        return f"a unigram model with the arithmetic of {part.arithmetic}"
    if isinstance(part, Words):
        return "a dictionary of pieces" if len(part.words) else "a token for each word"
    if isinstance(part, DecodeOnly):
        return "a table of subwords without its model"
    return f"the step {shown(part, 100)}" if isinstance(part, specs.Step) else type(part).__name__


def prefix_errors(where: str, compiling: Callable[[], T]) -> T:
    """Return `compiling()`, with `where` in front of its errors: the engine does not know the file that it runs."""
    try:
        return compiling()
    except (FormatError, LimitError, UnsupportedError) as error:
        raise type(error)(f"{where}: {error}") from None
