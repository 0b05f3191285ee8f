"""Hotwords for any beam search, matched on text."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress, count, islice, product
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

from vocable._io.files import StrPath
from vocable._native import _core
from vocable._util.extras import LateModule
from vocable._util.messages import format_count
from vocable.engine.base import BaseTokenizer
from vocable.errors import FormatError, UsageError, WrongTypeError, shown
from vocable.spec import DecodeOnly
from vocable.speech.alignment.readings import Readings, list_forms
from vocable.speech.alignment.spoken_text import list_spellings
from vocable.speech.hotwords import phrase_lines
from vocable.speech.hotwords.phrase_lines import Line
from vocable.speech.hotwords.phrases import Rejected, check_rejected
from vocable.speech.hotwords.token_forms import plain_forms
from vocable.speech.pronunciations import LexiconSource, Pronunciations
from vocable.speech.words import put_in_reading, spoken_span
from vocable.vocabulary import SPACE_MARK

if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt
else:
    np, npt = LateModule("numpy"), LateModule("numpy.typing")

_INNER_HYPHEN = re.compile(r"(?<=\w)[-‐‑](?=\w)")
_Phrase: TypeAlias = tuple[Sequence[int], str, float]  # its ids, or else its text; and its boost


class HotwordGraph(_core.HotwordAutomaton):
    """Scores hypotheses by the phrases in their text, however that is cut into tokens.

    A phrase earns its boost once for each of its characters, spaces aside, wherever it occurs, overlaps included. The
    bonus is paid as the phrase is matched, with a share for each byte token of a character, and is taken back if the
    match fails. A negative boost is charged only for a whole phrase. Of two equal phrases, the first counts.

    Case and curly quotes do not matter, and a phrase is spelled with the letters that the vocabulary has. In a spaced
    script it starts and ends at a word's edge, or in Korean before a particle. Whitespace and hyphens count only as
    such an edge, so `天气` is also found in `天 气`, and a phrase with a hyphen also matches without it. Blanks and
    special tokens change nothing, but the unknown token and broken bytes end a match.

    A graph never changes, may be shared by threads, and pickles. A state is an int.

    Args:
        tok: The recognizer's tokenizer. A table of subwords is enough, with no model file.
        phrases: A file or its lines, as `encode_hotwords` describes them.
        boost: The boost for a line that gives none.
        lexicon: Pronunciations, as in `encode_hotwords`. With them, or where lines are phones, each token counts as one
            character and there are no word edges.
        weights: Whether a bare last number is a boost, as in `encode_hotwords`.
        strict: If false, a phrase that cannot be used is left out, and listed in `rejected`.
        exact_case: Match case as it is written, but for a capital at the start, where the vocabulary has both cases.
        readings: Spoken forms of words, as for `align`. A phrase then also matches up to 32 ways of saying it.

    Raises:
        FormatError: A phrase cannot be used and `strict` is true, or none can be used.
        UsageError: `boost` is bad, or only `weights` can say what the list's numbers are.
        FileError: A file cannot be read.

    Examples:
        >>> tok = vocable.train(["hi you"], kind="char")
        >>> graph = HotwordGraph(tok, ["hi :2"])
        >>> h, i = tok.encode("hi")
        >>> state, bonus = graph.step(graph.start, h)
        >>> bonus, graph.step(state, i)[1], graph.step(state, h)[1]
        (2.0, 2.0, -2.0)
    """

    __slots__ = ("__weakref__", "_parts")

    def __init__(
        self,
        tok: BaseTokenizer,
        phrases: StrPath | Iterable[str],
        *,
        boost: float = 1.5,
        lexicon: LexiconSource | None = None,
        weights: bool | None = None,
        strict: bool = True,
        exact_case: bool = False,
        readings: Readings | None = None,
    ) -> None:
        if not isinstance(tok, BaseTokenizer):
            raise WrongTypeError(f"expected a Tokenizer, not {shown(tok)}. To open a file, use vocable.load.")
        if not hasattr(boost, "__float__") or not phrase_lines.is_boost(float(boost)):
            raise UsageError(f"boost must be a number like 1.5, not {shown(boost)}")
        lines = phrase_lines.read(phrases, keywords=False, weights=weights)
        spoken = None if lexicon is None else Pronunciations(lexicon, tok.symbol_table)
        listed, by_token = _list_phrases(tok, lines if spoken else _add_variants(lines, readings), spoken, float(boost))
        rejected = tuple(Rejected(line.phrase, line.fault, line.number) for line in lines if line.fault)
        if rejected and not listed:
            first = f"line {rejected[0].line}, {shown(rejected[0].phrase)}: {rejected[0].reason}"
            raise FormatError(f"none of the hotwords can be used. The first is {first}")
        check_rejected(rejected, strict)
        self.__setstate__((tok, listed, by_token, rejected, bool(exact_case)))

    def __setstate__(self, parts: tuple[BaseTokenizer, list[_Phrase], bool, tuple[Rejected, ...], bool]) -> None:
        self._parts = (*parts, True)[:5]  # older pickles lack the last, and matched case exactly
        tok, listed, by_token, _, exact_case = self._parts
        super().__init__(tok._decoder, listed, by_token, exact_case)

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank_graph, (type(self),), self._parts

    def __repr__(self) -> str:
        return f"<HotwordGraph of {format_count(len(self._parts[1]), 'phrase')}>"

    def _find_earned(self, ids: list[int]) -> frozenset[int]:
        """Return the places of the phrases that occur in `ids`."""
        rows = _core.Rows.from_bytes(array("i", ids).tobytes(), array("q", [0, len(ids)]).tobytes())
        return frozenset(compress(count(), self._count(rows)))

    def _select(self, places: Iterable[int]) -> HotwordGraph:
        graph, (tok, listed, *rest) = _blank_graph(HotwordGraph), self._parts
        graph.__setstate__((tok, [listed[at] for at in sorted(places)], *rest))  # type: ignore[arg-type]
        return graph

    @property
    def start(self) -> int:
        """The state before the first token."""
        return 0

    @property
    def tokenizer(self) -> BaseTokenizer:
        """The tokenizer whose ids it takes."""
        return self._parts[0]

    @property
    def rejected(self) -> tuple[Rejected, ...]:
        """The phrases that `strict=False` left out, and why."""
        return self._parts[3]

    def finish(self, state: SupportsIndex) -> float:
        """Return the bonus for ending the utterance here, which takes back what an unfinished phrase was paid.

        Args:
            state: The state after the last token.

        Raises:
            UsageError: A state is not one of this graph's.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> graph = HotwordGraph(tok, ["hi :2"])
            >>> h, i = tok.encode("hi")
            >>> state, bonus = graph.step(graph.start, h)
            >>> bonus, graph.finish(state)
            (2.0, -2.0)
        """
        return self._finish(state)

    def bonuses(self, states: Iterable[SupportsIndex]) -> npt.NDArray[np.float32]:
        """Return the bonus that `step` gives from each state for each id, in an array (states, `id_limit()`).

        Args:
            states: The state of each hypothesis, as a list or an array.

        Raises:
            UsageError: A state is not one of this graph's.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> graph = HotwordGraph(tok, ["hi :2"])
            >>> h, i = tok.encode("hi")
            >>> graph.bonuses([graph.start])[0, [h, i]].tolist()
            [2.0, 0.0]
        """
        if not isinstance(states, Iterable):
            raise WrongTypeError(f"states must be a list or an array of states, not {shown(states)}")
        listed = list(states)
        table = np.empty((len(listed), self.tokenizer.id_limit()), np.float32)
        self._fill_bonuses(listed, table)
        return table


def _blank_graph(cls: type[HotwordGraph]) -> HotwordGraph:
    return cls.__new__(cls)


def _add_variants(lines: list[Line], readings: Readings | None) -> list[Line]:
    """Return `lines`, and then their other forms. A phrase with a number may become its first spoken form."""
    variants = []
    for line in (line for line in lines if not line.fault):
        said = _list_spoken_phrases(line.phrase, readings) if readings else []
        line.phrase, *others = [*said, line.phrase]
        others += [joined for form in (line.phrase, *others) if (joined := _INNER_HYPHEN.sub("", form)) != form]
        variants += [replace(line, phrase=form) for form in others]
    return lines + variants


def _list_spoken_phrases(phrase: str, readings: Readings) -> list[str]:
    """Return up to 32 ways of saying `phrase`, or none if no word of it has a reading."""
    words, forms = phrase.split(), []
    for word in words:
        bare = word[slice(*spoken_span(word, 0, len(word)))]
        forms.append([put_in_reading(word, form) for form in list_forms(readings, bare)])
    choices = (own or [word] for own, word in zip(forms, words, strict=True))
    return list(map(" ".join, islice(product(*choices), 32))) if any(forms) else []


def _list_phrases(
    tok: BaseTokenizer, lines: list[Line], spoken: Pronunciations | None, boost: float
) -> tuple[list[_Phrase], bool]:
    """Return what to match, and whether that is tokens and not text. Sets the `fault` of a line that is left out."""
    listed: list[_Phrase] = []
    if not spoken and isinstance(tok.spec.segmenter, DecodeOnly) and any(SPACE_MARK in t for t in tok.symbol_table):
        # A table of subwords cannot encode, but matching needs only the text.
        known = set("".join(tok.symbol_table))
        for line in (line for line in lines if not line.fault):
            text = "".join(tok.spans("".join(line.phrase.split()) if SPACE_MARK in line.phrase else line.phrase))
            text = next(
                (it for it in (text, *list_spellings(text, None)) if not _explain_unwritable(tok, it, known)), text
            )
            line.fault = _explain_unwritable(tok, text, known)
            listed += [] if line.fault else [((), text, boost if line.boost is None else line.boost)]
        return listed, False
    by_token = False
    for forms in plain_forms(tok, lines, spoken):
        by_token |= forms.are_units
        if not forms.are_units and not tok.decode(forms.rows[0]).replace(SPACE_MARK, " ").replace("-", " ").strip():
            forms.line.fault = "it holds nothing but spaces"
            continue
        listed += [(ids, "", boost if forms.line.boost is None else forms.line.boost) for ids in forms.rows]
    return listed, by_token


def _explain_unwritable(tok: BaseTokenizer, text: str, known: set[str]) -> str | None:
    def lacking(text: str) -> list[str]:
        is_on_bytes = tok.spec.vocabulary.on_bytes or "<0x80>" in tok.symbol_table
        return [] if is_on_bytes else [c for c in dict.fromkeys(text) if c not in known and not c.isspace()]

    if not text.replace(SPACE_MARK, " ").strip():
        return "it holds nothing but spaces"
    return f"the vocabulary lacks {', '.join(map(shown, lacking(text)[:10]))}" if lacking(text) else None
