"""What each of a recognizer's ids is, and reading them in runs. The core decides both."""

from enum import Enum
from typing import NamedTuple
from weakref import WeakKeyDictionary

from vocable._native import _core
from vocable.engine.base import BaseTokenizer
from vocable.spec import Spec
from vocable.vocabulary import SPACE_MARK, Vocabulary


class Role(Enum):
    """What a token is to a transcript, as in native/transcript/token_reader.h."""

    TEXT, HIDDEN, TAG, TIMESTAMP, PROMPT, START, END = range(1, 8)


class _Pieces(dict[int, str]):
    """{id: the token as the table spells it, with each `▁` as a space}, filled as ids are met."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def __missing__(self, token_id: int) -> str:
        return self.setdefault(token_id, self._vocabulary.token(token_id).replace(SPACE_MARK, " "))


class Roles(dict[int, Role]):
    """{id: role}, filled as ids are met, so that a call does not pay for the size of the vocabulary."""

    def __init__(self, tok: BaseTokenizer) -> None:
        self._decoder, self.pieces = tok._decoder, _Pieces(tok.spec.vocabulary)

    def __missing__(self, token_id: int) -> Role:
        return self.setdefault(token_id, Role(_core.role_of(self._decoder, token_id)))


_ROLES: WeakKeyDictionary[BaseTokenizer, Roles] = WeakKeyDictionary()


def roles_of(tok: BaseTokenizer) -> Roles:
    """Return the roles of a tokenizer's ids."""
    if (roles := _ROLES.get(tok)) is None:
        roles = _ROLES[tok] = Roles(tok)
    return roles


def is_lone_mark(spec: Spec, token_id: int) -> bool:
    """Return whether a token is just a space."""
    return spec.vocabulary.tokens[token_id] in (SPACE_MARK.encode(), b" ")


class Read(NamedTuple):
    """A run of ids, separated into text and tags. A token's position is its index in `ids`."""

    kept: list[int]  # where the tokens of text were in the run
    ids: list[int]
    parts: list[bytes]  # what each adds to the text
    cuts: list[int]  # positions at which a new word must start
    tags: list[str]


class TokenReader:
    """Reads ids in runs. It holds the state of the core's reader, so that it pickles."""

    _STATE = ("_in_prompt", "_window_used", "_opening", "_at_start", "_context", "keeps_repeats")
    _in_prompt, _window_used, _opening, _at_start, _context, keeps_repeats = False, False, None, True, (), False

    def __init__(self, tok: BaseTokenizer) -> None:
        self._tok = tok

    def read(self, ids: list[int]) -> Read:
        """Return what `ids`, which are in range, hold. Raises UsageError if they are another Whisper model's."""
        state, *read = _core.read_tokens(self._tok._decoder, ids, tuple(getattr(self, name) for name in self._STATE))
        vars(self).update(zip(self._STATE, state, strict=True))
        return Read(*read)
