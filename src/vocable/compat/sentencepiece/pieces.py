"""The half of SentencePieceProcessor that loads a model, looks up its pieces and limits which are used."""

import operator
import os
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from vocable._io.files import StrPath, read_bytes, read_lines
from vocable._native import _core
from vocable.compat.sentencepiece.errors import SentencePieceError, as_runtime_errors
from vocable.errors import FormatError, IdError, UnsupportedError, UsageError, WrongTypeError, shown
from vocable.formats.sentencepiece.model_file import read as read_model
from vocable.formats.sentencepiece.model_proto import message
from vocable.formats.sentencepiece.pieces import own_roles
from vocable.formats.source_file import content
from vocable.spec import NO_ID, Bpe, Unigram
from vocable.tokenizer import Tokenizer
from vocable.vocabulary import Kind

_DERIVED = ("unwrapped", "_scores", "_table", "_unknown", "_lattice", "_aligner")  # from the model's bytes


def is_sequence(value: object) -> bool:
    """Return whether `value` holds several items, as a list or an array does, and a text or a scalar does not."""
    return hasattr(value, "__len__") and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) > 0


def as_text(value: Any) -> Any:
    """Return bytes as text, and anything else as it is. Raises UnsupportedError unless the bytes are UTF-8."""
    try:
        return value.decode() if isinstance(value, bytes) else value
    except UnicodeDecodeError as error:
        raise UnsupportedError(f"text must be UTF-8, and byte {error.start} of {shown(value)} is not") from None


class _NoModel:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise SentencePieceError("no model is loaded. Pass model_file=, or call load first.")


class Pieces:
    """A loaded model. Each look-up takes one piece or id, or a list of them; a bad id raises IdError, an IndexError.

    `unwrapped` is the Tokenizer that does the work. A byte BPE model runs on its letters here, as in SentencePiece.
    """

    unwrapped: Tokenizer = _NoModel()  # type: ignore[assignment]
    _proto = b""
    _unknown = NO_ID

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _DERIVED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._proto:
            self.load_from_serialized_proto(self._proto)

    def load(self, model_file: StrPath | None = None, model_proto: bytes | None = None) -> bool:
        """Load a `.model` file, or its bytes, and return True. Raises a RuntimeError if it is missing or damaged."""
        if bool(model_file) == bool(model_proto):
            raise UsageError("load needs one of model_file and model_proto")
        return self.load_from_file(model_file) if model_file else self.load_from_serialized_proto(model_proto)

    def load_from_file(self, filename: StrPath) -> bool:
        """Do as `load(model_file=filename)`."""
        with as_runtime_errors():
            return self._read(read_bytes(os.fsdecode(filename)), os.fsdecode(filename))

    def load_from_serialized_proto(self, serialized: Any) -> bool:
        """Do as `load(model_proto=serialized)`."""
        data = serialized.SerializeToString() if hasattr(serialized, "SerializeToString") else serialized
        if not isinstance(data, bytes):
            raise WrongTypeError(f"a serialized model must be bytes, not {shown(data)}")
        with as_runtime_errors():
            return self._read(data, "the serialized model")

    def _read(self, data: bytes, where: str) -> bool:
        data = content(data, where=where)
        tok = Tokenizer(read_model(data, where=where, byte_bpe=False))
        for name in _DERIVED:
            vars(self).pop(name, None)
        self.unwrapped, self._proto = tok, data
        self._unknown = tok.spec.unknown.id
        self._scores = self.unwrapped.spec.vocabulary.score_list()
        return True

    @cached_property
    def _table(self) -> dict[str, int]:
        return self.unwrapped.symbol_table

    def serialized_model_proto(self) -> bytes:
        """Return the bytes that were loaded."""
        return self._proto

    def get_piece_size(self) -> int:
        """Return the number of pieces; 0 with no model."""
        return self.unwrapped.id_limit() if self._proto else 0

    def _piece_to_id(self, piece: Any) -> Any:
        if is_sequence(piece):
            return list(map(self.piece_to_id, piece))
        if not isinstance(piece, str | bytes):
            raise WrongTypeError(f"a piece must be a str, not {shown(piece)}")
        return self._table.get(as_text(piece), self._unknown)

    piece_to_id = _core.table_first(_piece_to_id)

    def id_to_piece(self, id: Any) -> Any:
        """Return the piece of an id."""
        return self.unwrapped.ids2tokens(id) if is_sequence(id) else self.unwrapped.ids2tokens([id])[0]

    def get_score(self, id: Any) -> Any:
        """Return a piece's score: its log probability, in a unigram model."""
        return self._look_up_each(id, lambda token_id: self._scores[token_id])

    def is_unknown(self, id: Any) -> Any:
        """Return whether this is the unknown piece."""
        return self._is(id, Kind.UNKNOWN)

    def is_control(self, id: Any) -> Any:
        """Return whether this is a control piece, like `<s>`."""
        return self._is(id, Kind.CONTROL)

    def is_unused(self, id: Any) -> Any:
        """Return whether encoding never gives this piece."""
        return self._is(id, Kind.UNUSED)

    def is_byte(self, id: Any) -> Any:
        """Return whether this is one of the pieces for byte fallback."""
        return self._is(id, Kind.BYTE)

    def unk_id(self) -> int:
        """Return the id of the unknown piece, or -1."""
        return self.unwrapped.spec.unknown.id

    def bos_id(self) -> int:
        """Return the id that starts a sentence, or -1."""
        return self._get_special_id("bos")

    def eos_id(self) -> int:
        """Return the id that ends a sentence, or -1."""
        return self._get_special_id("eos")

    def pad_id(self) -> int:
        """Return the id for padding, or -1."""
        return self._get_special_id("pad")

    def _get_special_id(self, role: str) -> int:
        return own_roles(self.unwrapped.spec).get(role, NO_ID)

    def _is(self, ids: Any, kind: int) -> Any:
        return self._look_up_each(ids, lambda token_id: self.unwrapped.spec.vocabulary.kinds[token_id] == kind)

    def _look_up_each(self, ids: Any, look_up: Callable[[int], object]) -> Any:
        if is_sequence(ids):
            return [self._look_up_each(token_id, look_up) for token_id in ids]
        if not 0 <= operator.index(ids) < self.unwrapped.id_limit():
            raise IdError(f"the id {ids} is outside the vocabulary of {self.unwrapped.id_limit()} pieces")
        return look_up(ids)

    def set_vocabulary(self, valid_vocab: Iterable[str]) -> bool:
        """Encode with only these pieces, single characters and reserved pieces. It is for unigram and BPE."""
        if not isinstance(self.unwrapped.spec.segmenter, Unigram | Bpe):
            raise SentencePieceError("only a unigram or BPE model can be limited to a vocabulary")
        valid = set(map(as_text, valid_vocab))
        return self._use(lambda piece: len(piece) == 1 or piece in valid)

    def reset_vocabulary(self) -> bool:
        """Encode with every piece again."""
        return self._use(lambda piece: True)

    def load_vocabulary(self, filename: StrPath, threshold: int) -> bool:
        """Do as `set_vocabulary`, with the lines "piece<TAB>count" whose count is at least `threshold`."""
        valid = []
        with as_runtime_errors():
            for number, line in enumerate(read_lines(filename), 1):
                piece, count, *_ = *line.split("\t"), "1"
                if not count.strip().removeprefix("-").isdecimal():
                    where = f"{os.fspath(filename)}:{number}"
                    raise FormatError(f"{where}: expected a piece, a tab and a count, but found {shown(line)}")
                valid += [piece] * (int(count) >= threshold)
        return self.set_vocabulary(valid)

    def _use(self, is_used: Callable[[str], bool]) -> bool:
        model = message("ModelProto").FromString(self._proto)
        for piece in model.pieces:
            if piece.type in (Kind.NORMAL, Kind.UNUSED):
                piece.type = Kind.NORMAL if is_used(piece.piece) else Kind.UNUSED
        return self.load_from_serialized_proto(model)

    SetVocabulary, ResetVocabulary, LoadVocabulary = set_vocabulary, reset_vocabulary, load_vocabulary
    piece_size = vocab_size = __len__ = GetPieceSize = get_piece_size
    __getitem__ = PieceToId = piece_to_id
    Load, LoadFromFile, LoadFromSerializedProto = load, load_from_file, load_from_serialized_proto
    IdToPiece, GetScore = id_to_piece, get_score
    IsUnknown, IsControl, IsUnused, IsByte = is_unknown, is_control, is_unused, is_byte
