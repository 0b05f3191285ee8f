"""vocable under transformers' fast tokenizers."""

from typing import Any

from vocable.compat.transformers.backend import BackendEngine
from vocable.compat.transformers.base import Accelerated, own_members
from vocable.errors import VocableError

_WORTH_COMPARING = 32  # texts; transformers encodes fewer in the time that comparing its backend takes


def _read_only(name: str) -> Any:
    """Return transformers' method `name`, which is called often and does not change the backend."""

    def method(self: Any, *arguments: Any, **options: Any) -> Any:
        engine = self.__dict__.get("_vocable")
        inherited = getattr(super(FastTokenizer, self), name)
        if engine is None:
            return inherited(*arguments, **options)
        engine.readers += 1
        try:
            return inherited(*arguments, **options)
        finally:
            engine.readers -= 1

    return method


class FastTokenizer(Accelerated):
    """Only the backend is saved, pickled and changed. vocable rebuilds its own copy when the backend changes."""

    @property
    def _tokenizer(self) -> Any:
        if (engine := self.__dict__.get("_vocable")) and not engine.readers:
            engine.fetched = True
        try:
            return self.__dict__["_tokenizer"]
        except KeyError:
            raise AttributeError("_tokenizer") from None

    @_tokenizer.setter
    def _tokenizer(self, backend: Any) -> None:
        self._vocable_forget()
        self.__dict__["_tokenizer"] = backend

    def _vocable_forget(self) -> None:
        if engine := self.__dict__.get("_vocable"):
            engine.backend = None
        super()._vocable_forget()

    def _vocable_engine(self) -> BackendEngine:
        engine: BackendEngine | None = self.__dict__.get("_vocable")
        if engine is None or not engine.is_current():
            encodes = not own_members(type(self)) & {"set_truncation_and_padding", "_convert_encoding"}
            engine = BackendEngine(type(self).__name__, self.__dict__["_tokenizer"], encodes=encodes)
            self.__dict__["_vocable"] = engine
        return engine

    def _vocable_ready(self, texts: int) -> BackendEngine | None:
        if (engine := self.__dict__.get("_vocable")) is not None:
            if not engine.is_held():
                if not engine.fetched and engine.backend is not None:
                    return engine  # type: ignore[no-any-return]
            elif texts < _WORTH_COMPARING:
                engine.fetched = True
                return None
        return self._vocable_engine()

    def _decode(self, *arguments: Any, **options: Any) -> Any:
        if (engine := self._vocable_ready(1)) is None:
            return super()._decode(*arguments, **options)
        # The clean-up around the backend's text differs between versions, so transformers' own method still does it.
        return super()._decode.__func__(_DecodingView(self, engine), *arguments, **options)

    def batch_decode(self, sequences: Any, *arguments: Any, **options: Any) -> Any:
        # transformers walks every id twice in Python, to find tensors, which takes ten times as long as decoding.
        is_plain = not arguments and options.keys() <= {"skip_special_tokens", "clean_up_tokenization_spaces"}
        if is_plain and not own_members(type(self)) & {"decode", "_decode"}:
            rows = sequences.tolist() if getattr(sequences, "ndim", None) == 2 else sequences
            if type(rows) is list and (engine := self._vocable_ready(len(rows))) and _are_ids(rows, engine):
                decode, view = super()._decode.__func__, _DecodingView(self, engine)
                return [decode(view, row, **options) for row in rows]
        return super().batch_decode(sequences, *arguments, **options)

    _convert_token_to_id_with_added_voc = _read_only("_convert_token_to_id_with_added_voc")
    convert_ids_to_tokens = _read_only("convert_ids_to_tokens")
    convert_tokens_to_string = _read_only("convert_tokens_to_string")
    num_special_tokens_to_add = _read_only("num_special_tokens_to_add")
    _encode_plus = _read_only("_encode_plus")
    _batch_encode_plus = _read_only("_batch_encode_plus")
    __len__ = _read_only("__len__")


def _are_ids(rows: list[Any], engine: BackendEngine) -> bool:
    if engine.tok is None or not all(type(row) is list for row in rows):
        return False
    try:
        engine.tok.decode_batch(rows)
    except VocableError:
        return False
    return True


class _DecodingView:
    """A tokenizer as its `_decode` sees it, with vocable in the backend's place."""

    def __init__(self, tokenizer: FastTokenizer, engine: BackendEngine) -> None:
        self._of = tokenizer
        self._tokenizer = self.backend_tokenizer = _Decoding(engine)
        self.clean_up_tokenization_spaces = tokenizer.clean_up_tokenization_spaces

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # a warning names it
        return type(self._of)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._of, name)


class _Decoding:
    def __init__(self, engine: BackendEngine) -> None:
        self._engine = engine

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine.backend, name)

    def decode(self, ids: Any, skip_special_tokens: Any = True) -> Any:
        if (tok := self._engine.tok) and type(ids) is list and type(skip_special_tokens) is bool:
            try:
                text = tok.decode(ids, skip_special=skip_special_tokens)
                if not (skip_special_tokens and ids and min(ids) < 0):  # which vocable takes for padding
                    return text
            except VocableError:
                pass  # the backend skips an id that it does not have, and raises its own errors for the rest
        return self._engine.backend.decode(ids, skip_special_tokens=skip_special_tokens)
