"""A Spec that gains tokens, each after all the old ones."""

from array import array
from dataclasses import replace
from typing import NamedTuple

from vocable import limits
from vocable.counting.trainers import round_to_float32
from vocable.editing.bare_model import BareModel, trainable_pieces
from vocable.engine.base import BaseTokenizer
from vocable.errors import UsageError, shown
from vocable.formats.byte_level import pack_merges
from vocable.spec import NO_ID, Bpe, PieceNormalize, Protect, ProtectedToken, Spec, Step, Unigram
from vocable.vocabulary import Kind, Vocabulary


def ids_of_text(tokenizer: BaseTokenizer, text: str) -> list[int]:
    """Return the ids of `text`, also where `encode` refuses it as unknown."""
    return [token.id for token in tokenizer.explain(text) if token.id is not None]


def prepend_added_tokens(steps: tuple[Step, ...], tokens: list[ProtectedToken]) -> tuple[Step, ...]:
    """Return `steps`, with `tokens` matched before anything else."""
    if tokens and steps and isinstance(first := steps[0], Protect) and not first.whole:
        return (Protect((*first.tokens, *tokens)), *steps[1:])
    return (Protect(tuple(tokens)), *steps) if tokens else steps


class Extended(NamedTuple):
    """The result of extending, with the arguments of `Tokenizer`."""

    spec: Spec
    replaces: dict[int, list[int]]  # for each new id, the old ids that its text had
    moved: dict[int, int]  # {old id: new id}


class Tokens:
    """A vocabulary's columns as lists."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.texts, self.kinds = list(vocabulary.tokens), bytearray(vocabulary.kinds)
        self.scores, self._spelling = vocabulary.score_list(), vocabulary.spelling
        # Where a text has two ids, the ordinary one counts.
        order = sorted(range(len(self.texts)), key=lambda i: self.kinds[i] == Kind.NORMAL)
        self.ids = {self.texts[i]: i for i in order if self.kinds[i] != Kind.GAP}

    def append(self, text: bytes, kind: int, score: float) -> int:
        """Add a token, and return its id."""
        limits.check(len(self.texts) + 1, limits.ID_LIMIT, what="the number of ids", where="the extended vocabulary")
        self.ids[text] = len(self.texts)
        self.texts.append(text)
        self.kinds.append(kind)
        self.scores += [score] if self.scores else []
        return self.ids[text]

    def is_normal(self, text: bytes) -> bool:
        """Return whether `text` is an ordinary token."""
        return text in self.ids and self.kinds[self.ids[text]] == Kind.NORMAL

    def vocabulary(self) -> Vocabulary:
        """Return the tokens, packed."""
        return Vocabulary.of(self.texts, self.kinds, self.scores, spelling=self._spelling)


class Growth:
    """The tokens added to a Spec so far. `model` is the model's pieces, and `table` gives the ids.

    They are one object unless the Spec has a symbol table beside its model.
    """

    def __init__(self, spec: Spec) -> None:
        self.old = spec
        self.model = Tokens(trainable_pieces(spec))
        self.table = self.model if spec.pieces is None else Tokens(spec.vocabulary)
        self.replaces: dict[int, list[int]] = {}
        self._old_model = BareModel(spec)
        self._merges: list[tuple[int, int, int]] = []
        self._added: list[ProtectedToken] = []
        self._symbols: dict[str, ProtectedToken] = {}
        self._user_defined: list[str] = []
        self._special = dict.fromkeys(spec.special)
        self._matched = {it.text for step in spec.steps if isinstance(step, Protect) for it in step.tokens}
        scored = zip(self.model.scores, self.model.kinds, strict=False)
        self.lowest_score = min((score for score, kind in scored if kind == Kind.NORMAL), default=0.0)

    def add(self, text: bytes, score: float | None = None, kind: int = Kind.NORMAL) -> None:
        """Make `text` a token wherever it is not one yet. Without a score, it ranks last."""
        if text not in self.model.ids:
            self.model.append(text, kind, self._take_last_score() if score is None else score)
            self._user_defined += [text.decode()] if kind == Kind.USER_DEFINED else []
            if self.table is self.model:
                self.replaces[self.table.ids[text]] = self.old_ids(text)
        if text not in self.table.ids:
            self.replaces[self.table.append(text, Kind.NORMAL, 0.0)] = self.old_ids(text)

    def merge(self, left: bytes, right: bytes) -> None:
        """Add the BPE merge of two tokens, after all others."""
        self.add(left + right)
        ids = self.model.ids
        self._merges.append((ids[left], ids[right], ids[left + right]))

    def add_whole(self, text: str, old: BaseTokenizer) -> None:
        """Make `text` an added token, which is matched before normalization. It gets a new id unless it has one."""
        if text not in self._matched:
            self._match(text, old, Kind.ADDED, special=False)

    def add_special(self, text: str, old: BaseTokenizer) -> None:
        """Add a token that only `allow_special` finds. Raises UsageError if it is an ordinary token already."""
        data = text.encode()
        if data in self.table.ids and self.table.ids[data] not in self._special:
            raise UsageError(
                f"{shown(text)} cannot be special: it is the ordinary token {self.table.ids[data]} already"
            )
        if text not in self._matched:
            # A .model can hold a control piece, and no added token.
            is_model = self.table is self.model and any(isinstance(step, PieceNormalize) for step in self.old.steps)
            self._match(text, old, Kind.CONTROL if is_model else Kind.ADDED, special=True)
            self._special[self.table.ids[data]] = None

    def _match(self, text: str, old: BaseTokenizer, kind: int, *, special: bool) -> None:
        if (data := text.encode()) not in self.table.ids:
            self.replaces[self.table.append(data, kind, 0.0)] = ids_of_text(old, text)
        self._added.append(ProtectedToken(text, self.table.ids[data], special))
        self._matched.add(text)

    def list_symbol(self, text: str, old: BaseTokenizer) -> None:
        """Add one of WeNet's non-language symbols."""
        if text.encode() not in self.table.ids:
            self.replaces[self.table.append(text.encode(), Kind.NORMAL, 0.0)] = ids_of_text(old, text)
        self._symbols[text] = ProtectedToken(text, self.table.ids[text.encode()])

    def spec(self) -> Spec:
        """Return the Spec with all that was added."""
        segmenter = self.old.segmenter
        steps = prepend_added_tokens(tuple(map(self._update_step, self.old.steps)), self._added)
        if isinstance(segmenter, Bpe) and segmenter.rank == "merges":
            segmenter = replace(segmenter, merges=segmenter.merges + pack_merges(self._merges))
        pieces = None if self.table is self.model else self.model.vocabulary()
        vocabulary = self.table.vocabulary()
        # NeMo's blank is one past the tokens, and stays so.
        roles = tuple((role, len(vocabulary) if i == len(self.old.vocabulary) else i) for role, i in self.old.roles)
        return replace(
            self.old,
            vocabulary=vocabulary,
            pieces=pieces,
            steps=steps,
            segmenter=segmenter,
            roles=roles,
            special=tuple(self._special),
        )

    def _update_step(self, step: Step) -> Step:
        if isinstance(step, PieceNormalize) and step.escape_whitespaces:
            return replace(step, keep=(*step.keep, *self._user_defined))
        if isinstance(step, Protect) and step.whole:
            return replace(step, tokens=tuple(({token.text: token for token in step.tokens} | self._symbols).values()))
        return step

    def _take_last_score(self) -> float:
        if not isinstance(self.old.segmenter, Unigram):
            # Far from zero, a step of 1 is lost in float32. The next bit pattern is the next number down.
            bits = array("I", array("f", [min(self.lowest_score, -1)]).tobytes())[0]
            next_down = array("f", array("I", [bits + 1]).tobytes())[0]
            self.lowest_score = min(round_to_float32(self.lowest_score - 1), next_down)
        return self.lowest_score

    def old_ids(self, text: bytes) -> list[int]:
        """Return the ids that the old model gives for the piece `text`."""
        ids = self._old_model.cut(text)
        if self.table is self.model:
            return ids
        found = (self.table.ids.get(self.model.texts[i], len(self.table.texts)) for i in ids)
        old = (i if i < len(self.old.vocabulary) else self.old.unknown.id for i in found)
        return [i for i in old if i != NO_ID]
