"""Which of the core's shortcuts give the same ids for a Spec."""

from collections.abc import Sequence

from vocable import _core, patterns
from vocable import spec as specs
from vocable.spec import Spec, Step
from vocable.vocabulary import SPACE_MARK, Kind, Vocabulary

BEFORE_MARKS = specs.Split(SPACE_MARK, "merged_with_next", is_regex=False)
_MARK_SPACES = specs.Replace(" ", SPACE_MARK)
_PREFIX_A_SPACE = specs.PieceNormalize(escape_whitespaces=False)


def marking_step(steps: Sequence[Step]) -> int:
    """Return the index of the last step if it turns every space into `▁` (a cut before marks may follow), or -1."""
    index = len(steps) - (2 if steps and steps[-1] == BEFORE_MARKS else 1)
    match steps[index] if index >= 0 else None:
        case specs.PieceNormalize(escape_whitespaces=True) | specs.MarkSpaces(marker="▁"):
            return index
        case step:
            return index if step == _MARK_SPACES else -1


def can_swap(spec: Spec, pieces: _core.Vocabulary) -> bool:
    """Return whether the core may carry each `▁` as a space (native/vocabulary.h says why)."""
    segmenter = spec.segmenter
    if isinstance(segmenter, specs.Bpe) and (segmenter.prefix or segmenter.suffix):
        return False
    # Without the mark among the pieces, a model's own byte fallback would spell the wrong character.
    fits = isinstance(segmenter, specs.Bpe | specs.Unigram | specs.Characters) and spec.vocabulary.spelling == "text"
    return fits and marking_step(spec.steps) >= 0 and pieces.has(SPACE_MARK)


def parts_at_word_gaps(steps: Sequence[Step]) -> bool:
    """Return whether a text may be cut where a space follows a letter, and its parts encoded apart."""
    if not steps or not isinstance(last := steps[-1], specs.Split) or not last.is_regex:
        return False
    keeps_matches = last.behavior == "isolated" or (last.behavior == "removed" and last.invert)
    return (
        keeps_matches
        and patterns.scanner_for(last.pattern) in ("gpt2", "llama3", "qwen", "cl100k", "o200k", "deepseek")
        and all(map(_ignores_word_gaps, steps[:-1]))
    )


def _ignores_word_gaps(step: Step) -> bool:
    match step:
        case specs.Protect(tokens, whole=False):
            return not any(token.rstrip or token.single_word or " " in token.text for token in tokens)
        case specs.Split(pattern, "isolated", is_regex=True):
            return patterns.scanner_for(pattern) in ("digit", "three_numbers", "han_and_kana")
    return step == specs.UnicodeForm("NFC")


def by_character_but(spec: Spec, pieces: Vocabulary) -> list[int] | None:
    """Return the few characters whose ids depend on their neighbours, if no others' do in a text once stripped."""
    unknown_alone = not spec.unknown.fuse and not spec.unknown.byte_fallback
    if spec.segmenter != specs.Characters() or not unknown_alone or Kind.USER_DEFINED in pieces.kinds:
        return None
    if spec.steps[:1] != (specs.Strip(),):
        return None
    steps, openers = spec.steps[1:], ""
    # Without a bracket these leave one span, which is stripped already and is none of the symbols.
    if steps[:3] == (specs.Case("upper"), specs.Split(patterns.BRACKETS), specs.Strip()):
        match steps[3:]:
            case (specs.Protect(symbols, whole=True), *rest) if all(s.text[:1] in ("[", "<", "{") for s in symbols):
                steps, openers = tuple(rest), "[<{"
    is_alone = all(step in (_MARK_SPACES, specs.Case("upper"), specs.Case("lower_each")) for step in steps)
    return list(map(ord, openers)) if is_alone else None


def spaced_out(steps: Sequence[Step]) -> specs.Ranges:
    """Return the characters that the steps make words of, if besides they only upper-case and squeeze spaces."""
    match steps[1:] if steps and steps[0] == specs.Case("upper") else steps:
        case (specs.SpaceAround(ranges), specs.Squeeze(), last) if last == _PREFIX_A_SPACE:
            return ranges
    return ()
