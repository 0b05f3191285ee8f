"""Phrases to boost, encoded as the training labels were."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from vocable._io.files import StrPath
from vocable._native import _core
from vocable._util.messages import format_count
from vocable._util.options import option
from vocable.corpus import Block, CorpusLike, map_blocks
from vocable.engine.base import BaseTokenizer
from vocable.errors import FormatError, VocableWarning, shown
from vocable.speech.hotwords import phrase_lines, sherpa
from vocable.speech.hotwords.token_forms import forms_in_text, lost_text, plain_forms
from vocable.speech.pronunciations import LexiconSource, Pronunciations

__all__ = ["Coverage", "Hotword", "Hotwords", "Rejected", "encode_hotwords", "lost_text"]


@dataclass(frozen=True)
class Hotword:
    """One way that a phrase can come out of the recognizer."""

    phrase: str
    tokens: list[str]
    ids: list[int]
    boost: float | None = None
    line: int = 0  # from 1
    threshold: float | None = None
    label: str | None = None  # what a keyword spotter reports in place of the phrase


@dataclass(frozen=True)
class Rejected:
    """A phrase that cannot be encoded."""

    phrase: str
    reason: str
    line: int  # from 1


@dataclass(frozen=True)
class Coverage:
    """How well a phrase's entries would do on a corpus."""

    phrase: str
    line: int
    occurrences: int  # in the text, as a HotwordGraph finds them
    matches: int  # of its entries in the ids. A match inside a longer word counts too


@dataclass(frozen=True)
class Hotwords:
    """What `encode_hotwords` made of a list."""

    accepted: list[Hotword]
    rejected: list[Rejected]
    _tokenizer: BaseTokenizer = field(repr=False, compare=False)
    _pronounced: bool = field(repr=False)

    @property
    def modeling_unit(self) -> str:
        """The `modeling_unit` with which sherpa-onnx must read `to_sherpa`'s text."""
        return "cjkchar" if self._pronounced else sherpa.modeling_unit(self._tokenizer.spec)

    def to_ids(self, *, strict: bool = True) -> str:
        """Return a line of ids for each accepted entry, with its boost as a last field like `:2.5`.

        Raises FormatError if a phrase was rejected, unless `strict` is false.
        """
        check_rejected(self.rejected, strict)
        return "".join(_format_line(map(str, entry.ids), entry) for entry in self.accepted)

    def to_sherpa(self, *, strict: bool = True) -> str:
        """Return a `hotwords_file` for sherpa-onnx, which encodes the phrases again by rules of its own.

        Warns of each phrase that it would give other ids. Raises UnsupportedError for a tokenizer that has no
        `modeling_unit`, and FormatError for a phrase that was rejected or that it could not read. If `strict` is
        false, such a phrase is left out.
        """
        encoder, lines = sherpa.HotwordEncoder(self._tokenizer, self.modeling_unit), []
        check_rejected(self.rejected, strict)
        written = set()
        for entry in self.accepted:
            fields = encoder.fields(entry.tokens, entry.ids)
            if entry.line in written and not self._pronounced:  # its forms are one text
                continue
            written.add(entry.line)
            theirs = encoder.tokens(fields)
            if theirs is None:
                _leave_out(entry, "sherpa-onnx cannot read it", strict)
                continue
            if theirs != entry.tokens:
                ours = shown(" ".join(entry.tokens))
                _warn(entry, f"may never match: {encoder.name} cuts it as {shown(' '.join(theirs))}, labels as {ours}")
            lines.append(_format_line(fields, entry))
        return "".join(lines)

    def to_keywords(self, *, strict: bool = True) -> str:
        """Return a `keywords_file` for sherpa-onnx's keyword spotter: tokens, `:boost`, `#threshold` and `@phrase`.

        Raises FormatError for a phrase that was rejected or has whitespace inside a token. If `strict` is false,
        such a phrase is left out.
        """
        check_rejected(self.rejected, strict)
        lines = []
        for entry in self.accepted:
            if any(token.split() != [token] for token in entry.tokens):
                _leave_out(entry, "sherpa-onnx cannot read a token that holds whitespace", strict)
                continue
            threshold = [] if entry.threshold is None else [f"#{entry.threshold}"]
            label = "_".join((entry.label or entry.phrase).split())
            lines.append(_format_line(entry.tokens, entry, *threshold, f"@{label}"))
        return "".join(lines)

    def coverage(self, corpus: CorpusLike, *, jobs: int | None = None, client: object = None) -> list[Coverage]:
        """Return for each accepted phrase how often it occurs in `corpus`, and how often its entries match the ids.

        `jobs` and `client` are those of `corpus.map_blocks`. Raises what reading and encoding the corpus raise.
        """
        tok, firsts = self._tokenizer, {entry.line: entry for entry in reversed(self.accepted)}
        in_text, in_ids = (
            _core.HotwordAutomaton(tok._decoder, [(e.ids, "", 1.0) for e in entries], by_token)
            for entries, by_token in ((firsts.values(), False), (self.accepted, True))
        )
        occurrences, matches = Counter[int](), Counter[int]()
        for batch in map_blocks(Block.encode, corpus, tok, jobs=jobs, client=client):
            occurrences.update(dict(zip(firsts, in_text._count(batch.native), strict=True)))
            for entry, count in zip(self.accepted, in_ids._count(batch.native), strict=True):
                matches[entry.line] += count
        return [Coverage(firsts[line].phrase, line, occurrences[line], matches[line]) for line in sorted(firsts)]


def encode_hotwords(
    tok: BaseTokenizer,
    lines: StrPath | Iterable[str],
    lexicon: LexiconSource | None = None,
    *,
    keywords: bool = False,
    weights: bool | None = None,
) -> Hotwords:
    """Return each phrase in `lines` (a file, or its lines) as accepted, with its ids, or rejected, with the reason.

    A line may end in a boost, like ` :2.5`, and with `keywords` also in `#threshold` and `@label`. With `weights`, a
    bare last number is a boost too, as in FunASR; by default only one after a tab is. Blank lines are skipped, and a
    line of tokens is taken as it is. A phrase gives one entry for each form that it has: alone, after a space, and
    inside unspaced text. With `lexicon`, a file or {word: units}, each pronunciation gives an entry.
    Raises FileError, FormatError for a bad file, and UsageError if only `weights` can say what its numbers are.
    """
    read = phrase_lines.read(lines, keywords=keywords, weights=weights)
    spoken = None if lexicon is None else Pronunciations(lexicon, tok.symbol_table)
    accepted = []
    for line, rows, are_units, are_tokens in plain_forms(tok, read, spoken):
        for ids in () if are_units or are_tokens else forms_in_text(tok, line.phrase):
            rows += [ids] if ids and ids not in rows else []
        options = line.boost, line.number, line.threshold, line.label
        accepted += [Hotword(line.phrase, tok.ids2tokens(ids), ids, *options) for ids in rows]
    rejected = [Rejected(line.phrase, line.fault, line.number) for line in read if line.fault]
    return Hotwords(accepted, rejected, tok, spoken is not None)


def _format_line(fields: Iterable[str], entry: Hotword, *more: str) -> str:
    return " ".join([*fields, *([] if entry.boost is None else [f":{entry.boost}"]), *more]) + "\n"


def check_rejected(rejected: Sequence[Rejected], strict: bool) -> None:
    """Raise FormatError, with the first line and its reason, if there are any and `strict` is true."""
    if rejected and strict:
        first = rejected[0]
        raise FormatError(
            f"{format_count(len(rejected), 'hotword')} cannot be used. The first is line {first.line}, "
            f"{shown(first.phrase)}: {first.reason}. To leave such phrases out, pass {option(strict=False)}."
        )


def _leave_out(entry: Hotword, reason: str, strict: bool) -> None:
    check_rejected([Rejected(entry.phrase, reason, entry.line)], strict)
    _warn(entry, f"is left out, because {reason}")


def _warn(entry: Hotword, what: str) -> None:
    warnings.warn(f"line {entry.line}: {shown(entry.phrase)} {what}", VocableWarning, stacklevel=3)
