"""Training on text that is normalized and cut beforehand: for a normalizer object, or a pretokenizer."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from vocable.compat.sentencepiece.normalizer import step_of
from vocable.compat.sentencepiece.piece_offsets import Aligner
from vocable.errors import UsageError, shown
from vocable.vocabulary import SPACE_MARK

Pretokenizer: TypeAlias = Callable[[str], Iterable[str]]

# The flags with which the trainer then leaves the text as it is.
UNCHANGED = {
    "normalization_rule_name": "identity",
    "normalization_rule_tsv": "",
    "add_dummy_prefix": False,
    "remove_extra_whitespaces": False,
}


def chunks(lines: Iterable[str], normalizer: Any, cut: Pretokenizer | None, values: dict[str, Any]) -> Iterator[str]:
    """Yield the parts of `lines` that no piece may cross, each as a line. `normalizer` is a NormalizerSpec."""
    symbols = tuple(values["user_defined_symbols"])
    aligner = Aligner(step_of(normalizer, keep=symbols, whitespace_as_suffix=values["treat_whitespace_as_suffix"]))
    for line in lines:
        text, tab, count = line.rpartition("\t") if values["input_format"] == "tsv" and "\t" in line else (line, "", "")
        parts = [aligner.text(text)]
        if cut is not None:
            parts = [chunk for part in aligner.between_kept(parts[0]) if part for chunk in cut(part)]
        yield from (part.replace(SPACE_MARK, " ") + tab + count for part in parts if part)


def consistent(pretokenizer: Pretokenizer) -> Pretokenizer:
    """Return `pretokenizer`, made to raise UsageError if its chunks do not add up to its text."""

    def checked(text: str) -> list[str]:
        if "".join(found := list(pretokenizer(text))) != text:
            raise UsageError(
                f"the pretokenizer turned {shown(text)} into {shown(found)}. "
                "To allow that, pass allow_inconsistent_pretokenization=True."
            )
        return found

    return checked
