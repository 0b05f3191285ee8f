"""The ids in which a phrase can come out of a recognizer."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vocable._util.options import option
from vocable.engine.base import BaseTokenizer
from vocable.errors import FormatError, LimitError, shown
from vocable.spec import DecodeOnly, Words
from vocable.speech.alignment.spoken_text import inventory_of, list_spellings
from vocable.speech.hotwords.phrase_lines import Line
from vocable.speech.pronunciations import Pronunciations
from vocable.speech.words import UNSPACED_CHARACTER
from vocable.vocabulary import SPACE_MARK

_PIECE_MARKS = re.compile(f"{SPACE_MARK}|(?:^| )Ġ| ##[^ #]|@@ ")
_TEXT_BEFORE = "\U0010fffd"  # a private character, which no piece joins to what follows


class Forms(NamedTuple):
    """One phrase's rows of ids, the plainest first."""

    line: Line
    rows: list[list[int]]
    are_units: bool = False  # they were given or pronounced as tokens, such as phones, that need not spell text
    are_tokens: bool = False  # they were given as tokens of any kind


def plain_forms(tok: BaseTokenizer, lines: Sequence[Line], spoken: Pronunciations | None) -> Iterator[Forms]:
    """Yield the forms of each line on its own. One that has none gets its `fault` set instead."""
    lines, special = [line for line in lines if not line.fault], set(tok.spec.special)
    encodes = not spoken and not isinstance(tok.spec.segmenter, DecodeOnly)
    batch = tok.encode_batch([line.phrase for line in lines], loss=True) if encodes else None
    lossy = set(batch.loss.rows if batch is not None and batch.loss else ())
    for row, line in enumerate(lines):
        try:
            written = None if batch is None or row in lossy else batch[row]
            forms = Forms(line, _pronounce(tok, line.phrase, spoken), True) if spoken else _read(tok, line, written)
            if odd := [token_id for ids in forms.rows for token_id in ids if token_id in special]:
                raise FormatError(f"it holds the special token {shown(tok.ids2tokens(odd)[0])}")
        except (FormatError, LimitError) as error:
            line.fault = str(error)
        else:
            yield forms


def forms_in_text(tok: BaseTokenizer, phrase: str) -> Iterator[list[int]]:
    """Yield the ids that `phrase` has after a space, and inside unspaced text, where those may differ from its own."""
    if tok.spec.vocabulary.spelling == "gpt2":
        yield [] if lost_text(tok, " " + phrase) else tok.encode(" " + phrase)
    if UNSPACED_CHARACTER.match(phrase) and not isinstance(tok.spec.segmenter, Words):
        tokens = [token for token in tok.explain(_TEXT_BEFORE + phrase) if token.end > 1 or token.start > 0]
        if all(token.start > 0 and not token.loss for token in tokens):
            yield [token.id for token in tokens if token.id is not None]


def lost_text(tok: BaseTokenizer, text: str) -> str:
    """Return the parts of `text` that `tok` has no tokens for, quoted for a message; empty if there are none."""
    lost = dict.fromkeys(text[token.start : token.end] or token.text for token in tok.explain(text) if token.loss)
    return ", ".join(map(shown, list(lost)[:10])) + (" and more" if len(lost) > 10 else "")


def _read(tok: BaseTokenizer, line: Line, written: list[int] | None) -> Forms:
    """`written` is the phrase's ids as text, if it has any without loss."""
    is_marked = _PIECE_MARKS.search(line.phrase)
    if is_marked or written is None:
        fields, table = line.phrase.split(), tok.symbol_table
        missing = [field for field in fields if field not in table]
        if not missing:
            return Forms(line, [[table[field] for field in fields]], not is_marked, True)
        if SPACE_MARK in line.phrase:
            raise FormatError(f"it is written in pieces, but the vocabulary lacks {shown(missing[0])}")
    if written is None and not isinstance(tok.spec.segmenter, DecodeOnly):
        spellings = list_spellings(line.phrase, inventory_of(tok).case)
        written = next((tok.encode(text) for text in spellings if text and not lost_text(tok, text)), None)
    if written is None:
        raise FormatError(_explain_failure(tok, line.phrase))
    if not written:
        raise FormatError("nothing is left of it after normalizing")
    return Forms(line, [written])


def _explain_failure(tok: BaseTokenizer, phrase: str) -> str:
    pronounce = f"If the tokens are phones or pinyin, pass {option('lexicon')} with their pronunciations"
    if isinstance(tok.spec.segmenter, DecodeOnly):
        return f"this table cannot cut text into its tokens. {pronounce}; if they are subwords, load their model file"
    phrase = getattr(phrase, case)() if (case := inventory_of(tok).case) else phrase
    first, table = phrase[:1], tok.symbol_table
    knows_none = first not in table and not any(first in token for token in table)
    return f"the vocabulary lacks {lost_text(tok, phrase)}" + f". {pronounce}" * knows_none


def _pronounce(tok: BaseTokenizer, phrase: str, spoken: Pronunciations) -> list[list[int]]:
    ways, table = spoken.say(phrase), tok.symbol_table
    if missing := dict.fromkeys(unit for units in ways for unit in units if unit not in table):
        raise FormatError(f"the vocabulary lacks the lexicon's {', '.join(map(shown, missing))}")
    return [[table[unit] for unit in units] for units in ways]
