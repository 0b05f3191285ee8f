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
    """One way that a phrase can come out of the recognizer.

    Attributes:
        phrase: The phrase, without the options at the end of its line.
        tokens: Its tokens in this form.
        ids: Their ids.
        boost: Its boost, if its line gives one.
        line: Its line in the list, from 1.
        threshold: A keyword spotter's threshold, if its line gives one.
        label: What a keyword spotter reports in place of the phrase.
    """

    phrase: str
    tokens: list[str]
    ids: list[int]
    boost: float | None = None
    line: int = 0
    threshold: float | None = None
    label: str | None = None


@dataclass(frozen=True)
class Rejected:
    """A phrase that cannot be encoded.

    Attributes:
        phrase: The phrase.
        reason: Why it cannot be used.
        line: Its line in the list, from 1.
    """

    phrase: str
    reason: str
    line: int


@dataclass(frozen=True)
class Coverage:
    """How well a phrase's entries would do on a corpus.

    Attributes:
        phrase: The phrase.
        line: Its line in the list, from 1.
        occurrences: How often it is in the text, as a `HotwordGraph` finds it.
        matches: How often its entries are in the ids. A match inside a longer word counts too.
    """

    phrase: str
    line: int
    occurrences: int
    matches: int


@dataclass(frozen=True)
class Hotwords:
    """What `encode_hotwords` made of a list.

    Attributes:
        accepted: An entry for each form of each phrase that can be used.
        rejected: The phrases that have unknown text, a special token or a bad boost.
    """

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

        Args:
            strict: If false, a phrase that cannot be written is left out.

        Raises:
            FormatError: `strict` is true, and a phrase was rejected.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> hotwords = encode_hotwords(tok, ["hi :2.5"])
            >>> print(hotwords.to_ids(), end="")
            3 4 :2.5
        """
        check_rejected(self.rejected, strict)
        return "".join(_format_line(map(str, entry.ids), entry) for entry in self.accepted)

    def to_sherpa(self, *, strict: bool = True) -> str:
        """Return a `hotwords_file` for sherpa-onnx, with a normalized phrase on each line.

        sherpa-onnx encodes the phrases again by rules of its own, and this warns of each that it would give other ids.
        With byte BPE, its release 1.13.8 gets only CJK and words of up to three bytes right; 2.0.4 does not have that
        fault.

        Args:
            strict: If false, a phrase that cannot be written is left out.

        Raises:
            FormatError: `strict` is true, and a phrase was rejected or sherpa-onnx could not read it.
            UnsupportedError: The tokenizer has no `modeling_unit`.

        Examples:
            >>> tok = vocable.train(["天气"], kind="char")
            >>> print(encode_hotwords(tok, ["天气 :2.5"]).to_sherpa(), end="")
            天 气 :2.5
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

        Args:
            strict: If false, a phrase that cannot be written is left out.

        Raises:
            FormatError: `strict` is true, and a phrase was rejected or has whitespace inside a token.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> hotwords = encode_hotwords(tok, ["hi :2.5"])
            >>> print(hotwords.to_keywords(), end="")
            h i :2.5 @hi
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

        Args:
            corpus: The transcripts to search.
            jobs: The number of local cores to use, as in `corpus.map_blocks`.
            client: A cluster's client, as in `corpus.map_blocks`.

        Raises:
            FileError: The corpus cannot be read.
            FormatError: The corpus has a bad line.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> hotwords = encode_hotwords(tok, ["hi :2.5"])
            >>> hotwords.coverage(["hi you", "you hi"], jobs=1)
            [Coverage(phrase='hi', line=1, occurrences=2, matches=2)]
        """
        tok, firsts = self._tokenizer, {entry.line: entry for entry in reversed(self.accepted)}
        in_text, in_ids = (
            _core.HotwordAutomaton(tok._decoder, [(e.ids, "", 1.0) for e in entries], by_token, False)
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
    """Return each phrase of a list as accepted, with its ids, or rejected, with the reason.

    A phrase gives one entry for each form that it has: alone, after a space (in byte-level vocabularies), and with no
    `▁` before it inside unspaced text. A line of pieces (`▁HE LL O`) is taken as it is, and so is a line of phones, or
    of any tokens that cannot be read as text. Blank lines are skipped.

    FunASR's `phrase 20` looks like `Windows 11`. Without `weights`, a list is refused if it could well be FunASR's: it
    has no `:boost`, and either every line ends in a number and half of those are at most 100, or half of its lines have
    a number after unspaced text such as Chinese. A line like `phrase:2` needs `weights` too.

    Args:
        tok: The recognizer's tokenizer.
        lines: A file, or its lines. Each has one phrase, and may end in a boost like ` :2.5`.
        lexicon: Pronunciations in phones or pinyin, as {word: units} or a file of `word unit unit` lines as in Kaldi,
            CMUdict and the Montreal Forced Aligner, whose numbers and comments are skipped. Unspaced text is cut into
            the fewest entries, and case counts only where it tells entries apart. Each pronunciation gives an entry, up
            to 1,024 for a phrase.
        keywords: Whether a line may also end in `#threshold` and `@label`, for a keyword spotter.
        weights: Whether a bare last number is a boost, as in FunASR. By default, one after a tab is a boost and one
            after a space is text. Boosts are not rescaled.

    Raises:
        FileError: A file cannot be read.
        FormatError: A file is malformed.
        UsageError: Only `weights` can say what the list's numbers are.

    Examples:
        >>> tok = vocable.train(["hi you"], kind="char")
        >>> hotwords = encode_hotwords(tok, ["hi :2.5", "you :much"])
        >>> hotwords.accepted[0].tokens, hotwords.rejected[0].line
        (['h', 'i'], 2)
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
