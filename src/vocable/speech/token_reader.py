"""What each of a recognizer's ids is: text, a tag, a timestamp, or none of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from weakref import WeakKeyDictionary

from vocable._util.options import option
from vocable.engine.base import BaseTokenizer
from vocable.errors import UsageError
from vocable.spec import Characters, Spec
from vocable.vocabulary import LITERAL_KINDS, SPACE_MARK, Kind, Vocabulary

_MARKS = (SPACE_MARK.encode(), b" ")
_TIMESTAMP = re.compile(r"<(\|?)([0-9]{1,4}\.[0-9]{2})\1>")  # Whisper's and OWSM's
_TAG = re.compile(r"<\|[^\s|<>]+\|>|</?[A-Za-z][\w/-]+>")
# These names look like tags, but the first set stands for text, and the second marks a blank, a start or an end.
_TEXT_NAMES = frozenset({"unk", "oov", "space"})
_FRAME_NAMES = frozenset(
    {"blank", "blk", "ctc_blank", "pad", "eps", "sos", "eos", "bos", "sos/eos", "/s", "sop", "mask", "cls", "sep"}
    | {"startoflm", "notimestamps"}
)


class Role(Enum):
    """What a token is to a transcript."""

    TEXT = auto()
    HIDDEN = auto()
    TAG = auto()
    TIMESTAMP = auto()
    PROMPT = auto()  # Whisper's earlier text follows
    START = auto()  # of a Whisper window
    END = auto()


_WHISPER = {"<|startofprev|>": Role.PROMPT, "<|startoftranscript|>": Role.START, "<|endoftext|>": Role.END}


class _Pieces(dict[int, str]):
    """{id: the token as the table spells it, with each `▁` as a space}, filled as ids are met."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def __missing__(self, token_id: int) -> str:
        return self.setdefault(token_id, self._vocabulary.token(token_id).replace(SPACE_MARK, " "))


class Roles(dict[int, Role]):
    """{id: role}, filled as ids are met, so that a call does not pay for the size of the vocabulary."""

    def __init__(self, spec: Spec) -> None:
        self._vocabulary = spec.vocabulary
        self._framing = {token_id for _, token_id in spec.roles}
        self._special = frozenset(spec.special)
        self._unknown = spec.unknown.id
        self.text: set[int] = set()  # the ids met so far that are text
        self.pieces = _Pieces(spec.vocabulary)

    def __missing__(self, token_id: int) -> Role:
        if (role := self._classify(token_id)) is Role.TEXT:
            self.text.add(token_id)
        return self.setdefault(token_id, role)

    def spelling(self, token_id: int) -> str:
        """Return a token without its leading `▁`, if it has one."""
        return self._vocabulary.token(token_id).removeprefix(SPACE_MARK)

    def seconds(self, token_id: int) -> float:
        """Return the time that a timestamp token spells."""
        return float(self.spelling(token_id).strip("<|>"))

    def _classify(self, token_id: int) -> Role:
        token, kind = self.spelling(token_id), self._vocabulary.kinds[token_id]
        is_literal = kind in LITERAL_KINDS or not self._vocabulary.on_bytes or token.startswith("<|")
        if is_literal and token in _WHISPER:
            return _WHISPER[token]
        if token_id in self._framing:  # the unknown token too, where it doubles as the end or the padding
            return Role.HIDDEN
        if token_id == self._unknown:
            return Role.TEXT
        if is_literal and _TIMESTAMP.fullmatch(token):
            return Role.TIMESTAMP
        if is_literal and _TAG.fullmatch(token) and (name := token.strip("<|>").lower()) not in _TEXT_NAMES:
            return Role.HIDDEN if name in _FRAME_NAMES else Role.TAG
        return Role.HIDDEN if token_id in self._special else Role.TEXT


_ROLES: WeakKeyDictionary[BaseTokenizer, Roles] = WeakKeyDictionary()


def roles_of(tok: BaseTokenizer) -> Roles:
    """Return the roles of a tokenizer's ids."""
    if (roles := _ROLES.get(tok)) is None:
        roles = _ROLES[tok] = Roles(tok.spec)
    return roles


def marks_open_words(spec: Spec) -> bool:
    """Return whether a lone `▁` belongs to the word after it. Among characters, it is only the gap between two."""
    as_suffix = any(getattr(step, "whitespace_as_suffix", False) for step in spec.steps)
    return not as_suffix and not isinstance(spec.segmenter, Characters)


def is_lone_mark(spec: Spec, token_id: int) -> bool:
    """Return whether a token is just a space."""
    return spec.vocabulary.tokens[token_id] in _MARKS


def _check_languages(opening: list[str]) -> None:
    """Raise UsageError if the tokens that open a Whisper window show that its ids are one off.

    They should be a language and a task. Large-v3 added `<|yue|>` before the tasks, which moved every later id up.
    """
    if opening[1:] == ["<|startoflm|>"] or opening == ["<|translate|>", "<|transcribe|>"]:
        model, count = "large-v3 or turbo", 100
    elif opening[1:] in (["<|yue|>"], ["<|translate|>", "<|nospeech|>"]):
        model, count = "a Whisper model before large-v3", 99
    else:
        return
    raise UsageError(
        f"the prompt reads as {''.join(opening)}, so these ids are those of {model}, and every time would be wrong. "
        f"Load that model's own tokenizer, or the rank file with {option(num_languages=count)}."
    )


@dataclass
class Read:
    """A run of ids, separated into text, tags and timestamps. A token's position is its index in `ids`."""

    kept: list[int] = field(default_factory=list)  # where the tokens of text were in the run
    ids: list[int] = field(default_factory=list)
    parts: list[bytes] = field(default_factory=list)  # what each adds to the text
    cuts: list[int] = field(default_factory=list)  # positions at which a new word must start
    tags: list[str] = field(default_factory=list)
    # Each timestamp, after so many tokens of text. None is the start of a window after the first.
    stamps: list[tuple[int, float | None]] = field(default_factory=list)


class TokenReader:
    """Reads ids in runs. The results of several runs add up to that of one."""

    def __init__(self, tok: BaseTokenizer) -> None:
        self._tok, self._roles = tok, roles_of(tok)
        self._in_prompt = self._window_used = False
        self._opening: list[str] | None = None  # the tokens since the start of a Whisper window, until its text
        self._at_start = tok.spec.decoder.lead != "keep"  # at the start, the decoder drops a token's `▁`
        # The last id that gave more than spaces, and the very last id. These two restore the decoder's state.
        self._context: list[int] = []

    def read(self, ids: list[int]) -> Read:
        """Return what `ids`, which are in range, hold. Raises UsageError if they are another Whisper model's."""
        read, roles, start = Read(), self._roles, 0
        others = [] if roles.text.issuperset(ids) else [at for at, i in enumerate(ids) if roles[i] is not Role.TEXT]
        for stop in (*others, len(ids)):
            if start < stop and not self._in_prompt:
                read.kept += range(start, stop)
                read.ids += ids[start:stop]
                self._window_used, self._opening = True, None
            if stop < len(ids):
                self._note(roles[ids[stop]], ids[stop], read)
            start = stop + 1
        read.parts = self._decode_text(ids, read)
        if (unknown := self._tok.spec.unknown.id) in read.ids:
            read.cuts += [at + side for at, token_id in enumerate(read.ids) if token_id == unknown for side in (0, 1)]
        return read

    def _note(self, role: Role, token_id: int, read: Read) -> None:
        if role is Role.START:
            self._opening = []
        elif self._opening is not None and len(self._opening) < 3:
            self._opening.append(self._roles.spelling(token_id))
            _check_languages(self._opening)
        if role in (Role.PROMPT, Role.START):
            if self._window_used:
                read.stamps.append((len(read.kept), None))
                read.cuts.append(len(read.kept))
            self._in_prompt, self._window_used = role is Role.PROMPT, False
        elif self._in_prompt or role is Role.HIDDEN:
            return
        elif role is Role.TAG:
            read.tags.append(self._roles.spelling(token_id))
            read.cuts.append(len(read.kept))
        elif role is Role.TIMESTAMP:
            read.stamps.append((len(read.kept), self._roles.seconds(token_id)))
            read.cuts.append(len(read.kept))
            self._window_used = True
        else:
            self._window_used = True

    def _decode_text(self, ids: list[int], read: Read) -> list[bytes]:
        """Return the bytes of the tokens of text. The unknown token is spelled out, and every `▁` is a space."""
        rules, vocabulary = self._tok.spec.decoder, self._tok.spec.vocabulary
        follows = bool(self._context)
        if rules.collapse_repeats:  # a blank that is left out must still part two equal ids
            every = self._decode_in_context(ids)
            parts = [every[at] for at in read.kept]
        else:
            parts = self._decode_in_context(read.ids)
        if rules.paraformer:
            return [part[:-2] if part.endswith(b"@@") else part + b" " for part in parts]
        for at, token_id in enumerate(read.ids):
            if not self._at_start:
                break
            if vocabulary.tokens[token_id].startswith(_MARKS) and not parts[at].startswith(b" "):
                parts[at] = b" " + parts[at]
            self._at_start = not parts[at].strip()
        if rules.unknown_text is not None:
            for at, token_id in enumerate(read.ids):
                if vocabulary.kinds[token_id] == Kind.UNKNOWN:
                    parts[at] = (rules.separator.encode() if at or follows else b"") + vocabulary.tokens[token_id]
        return parts if vocabulary.on_bytes else [part.replace(*_MARKS) for part in parts]

    def _decode_in_context(self, ids: Sequence[int]) -> list[bytes]:
        run = [*self._context, *ids]
        parts = self._tok.token_bytes(run)
        known, written = len(self._context), (at for at in reversed(range(len(run))) if parts[at].strip())
        if run:
            self._context = [run[at] for at in sorted({next(written, len(run) - 1), len(run) - 1})]
        return parts[known:]
