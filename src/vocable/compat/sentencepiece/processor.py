"""SentencePieceProcessor: encoding and decoding with SentencePiece's options."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from vocable._io.files import StrPath
from vocable.compat.options import refuse
from vocable.compat.sentencepiece import piece_offsets
from vocable.compat.sentencepiece.errors import SentencePieceError
from vocable.compat.sentencepiece.piece_offsets import LOCATED_TYPES, Aligner
from vocable.compat.sentencepiece.pieces import Pieces, as_text, is_sequence
from vocable.compat.sentencepiece.sampling import Lattice, generator
from vocable.errors import UnsupportedError, UsageError, WrongTypeError, shown
from vocable.formats.sentencepiece.model_proto import message
from vocable.spec import NO_ID, Bpe, PieceNormalize, Unigram
from vocable.vocabulary import SPACE_MARK

_EXTRAS = {"bos": "add_bos", "eos": "add_eos", "reverse": "reverse", "unk": "emit_unk_piece"}
_HELD_MARK = "\ufdd0"  # a noncharacter, which keeps a ▁ from being read as a space


class _Options(NamedTuple):
    """The options of `encode`, in SentencePiece's order."""

    out_type: Any = int
    add_bos: bool = False
    add_eos: bool = False
    reverse: bool = False
    emit_unk_piece: bool = False
    enable_sampling: bool = False
    nbest_size: int = -1
    alpha: float = 0.1
    num_threads: int = -1

    def override(self, given: dict[str, Any]) -> "_Options":
        given = {name: value for name, value in given.items() if value is not None}
        if "return_type" in given:  # its newer name
            if "out_type" in given:
                raise UsageError("out_type and return_type are one option. Pass only one of them.")
            given["out_type"] = given.pop("return_type")
        if "thread_pool" in given:
            given["num_threads"] = given.pop("thread_pool").num_threads()
        refuse("SentencePieceProcessor", {name: value for name, value in given.items() if name not in self._fields})
        options = self._replace(**given)
        if options.out_type not in (int, str, bytes, "numpy", *LOCATED_TYPES):
            named = ", ".join(map(repr, ("numpy", *LOCATED_TYPES)))
            raise UnsupportedError(f"out_type must be int, str, bytes, {named}, not {shown(options.out_type)}")
        return options


def _document(call: Callable[..., Any], method: str, out_type: Any, more: str = "") -> Callable[..., Any]:
    call.__doc__ = f"Do as `{method}` with `out_type={getattr(out_type, '__name__', repr(out_type))}`{more}."
    return call


def _make_typed_method(method: str, out_type: Any) -> Callable[..., Any]:
    """Return a method that calls `method` for one type of result."""

    def call(self: Any, input: Any, **kwargs: Any) -> Any:
        return getattr(self, method)(input, out_type=out_type, **kwargs)

    return _document(call, method, out_type)


def _make_nbest_method(out_type: Any) -> Callable[..., Any]:
    def call(self: Any, input: Any, nbest_size: int | None = None, **kwargs: Any) -> Any:
        return self.nbest_encode(input, out_type=out_type, nbest_size=nbest_size, **kwargs)

    return _document(call, "nbest_encode", out_type)


def _make_sampling_method(out_type: Any) -> Callable[..., Any]:
    def call(self: Any, input: Any, nbest_size: int | None = None, alpha: float | None = None, **kwargs: Any) -> Any:
        return self.encode(input, out_type=out_type, enable_sampling=True, nbest_size=nbest_size, alpha=alpha, **kwargs)

    return _document(call, "encode", out_type, " and `enable_sampling`")


class SentencePieceProcessor(Pieces):
    """Encodes and decodes with a SentencePiece model.

    Args:
        model_file: The path of a model. With neither this nor `model_proto`, call `load` later.
        model_proto: The bytes of a model.
        *args: Defaults for `encode`, in SentencePiece's order.
        **kwargs: Defaults for `encode`, such as `out_type` and `add_bos`.

    Raises:
        RuntimeError: The file is missing or damaged.

    Examples:
        >>> tok = vocable.train(["HI"], kind="bpe", vocab_size=20, exact_size=False)
        >>> _ = tok.export("m.model", "sentencepiece")
        >>> SentencePieceProcessor("m.model", out_type=str).encode("HI")
        ['▁HI']
    """

    _encode_extras: tuple[str, ...] = ()
    _decode_extras: tuple[str, ...] = ()

    def __init__(
        self, model_file: StrPath | None = None, model_proto: bytes | None = None, *args: Any, **kwargs: Any
    ) -> None:
        self._options = _Options().override(_name_arguments(_Options._fields, args, kwargs))
        self._is_plain = not any(self._options[1:6])
        if model_file or model_proto:
            self.load(model_file, model_proto)

    def __setstate__(self, state: dict[str, Any] | bytes) -> None:
        if isinstance(state, dict) and "_options" in state:
            return super().__setstate__(state)
        # SentencePiece's own pickle, which `vocable run` sends here.
        rest = dict(state) if isinstance(state, dict) else {"model_proto": state}
        options = {name: rest.pop(f"_{name}", None) for name in ("return_type", *_Options._fields)}
        SentencePieceProcessor.__init__(self, None, rest.pop("model_proto"), **options)
        return vars(self).update(rest)

    @classmethod
    def from_file(cls, model_file: StrPath, **kwargs: Any) -> "SentencePieceProcessor":
        """Return the processor for a `.model` file."""
        return cls(**_add_source(kwargs, model_file=model_file))

    @classmethod
    def from_proto(cls, model_proto: bytes, **kwargs: Any) -> "SentencePieceProcessor":
        """Return the processor for the bytes of one."""
        return cls(**_add_source(kwargs, model_proto=model_proto))

    def encode(self, input: Any, out_type: Any = None, *args: Any, **kwargs: Any) -> Any:
        """Return the ids of a text, or with `out_type=str` its pieces; for a list of texts, a list of those.

        `add_bos`, `add_eos`, `reverse` and `emit_unk_piece` are SentencePiece's. With `enable_sampling`, a unigram
        model draws from its `nbest_size` best segmentations (-1: from all), smoothed by `alpha`, and BPE drops
        merges with the chance `alpha`. The types "proto", "serialized_proto" and "offset_mapping" have offsets too.
        Raises UnsupportedError for any other option.
        """
        if self._is_plain and type(input) is str and not args and not kwargs:
            wanted = self._options.out_type if out_type is None else out_type
            if wanted is int:
                return self.unwrapped.encode(input)
            if wanted is str:
                return self.unwrapped.tokenize(input)[0]
        # Version 0.2.3 moved out_type from the second place, where add_bos now is.
        names = _Options._fields[1:] if isinstance(out_type, bool) else _Options._fields
        in_bytes = kwargs.pop("return_bytes", None)
        options = self._options.override(_name_arguments(names, (out_type, *args), kwargs))
        _check_return_bytes(in_bytes, options.out_type)
        if options.out_type in LOCATED_TYPES:
            return self._encode_with_offsets(input, options, in_bytes)
        if not isinstance(input, list):
            return self._encode_one(as_text(input), options)
        texts = input if set(map(type, input)) == {str} else list(map(as_text, input))
        if options.out_type in (str, bytes) or options.enable_sampling or self._encode_extras:
            return [self._encode_one(text, options) for text in texts]
        rows = self.unwrapped.encode_batch(texts, threads=options.num_threads if options.num_threads > 0 else None)
        if options.out_type is int and not any(options[1:4]):
            return rows.tolist()
        return [self._finish([], ids, options) for ids in rows]

    def parallel_encode(self, input: Any, *, chunk_len: int | None = None, **kwargs: Any) -> Any:
        """Do as `encode`, which gives the same for any `chunk_len`, and never sample."""
        if not isinstance(chunk_len, int) or chunk_len <= 0:
            raise UsageError(f"chunk_len must be over 0, not {shown(chunk_len)}")
        return self.encode(input, enable_sampling=False, **kwargs)

    def nbest_encode(self, input: Any, **kwargs: Any) -> Any:
        """Return a unigram model's `nbest_size` best segmentations, best first, each as `encode` would give it."""
        if isinstance(input, list):
            return [self.nbest_encode(text, **kwargs) for text in input]
        options, text = self._options.override(kwargs), as_text(input)
        paths = self._lattice.paths(text, options.nbest_size)
        if options.out_type not in LOCATED_TYPES:
            return [self._finish(*path, options) for _, path in paths]
        if options.out_type == "offset_mapping":
            raise UsageError("the n best have no offset_mapping. Their 'proto' has offsets.")
        made = message("NBestSentencePieceText")
        for score, path in paths:
            made.nbests.append(self._locate(text, *path, options).proto())
            made.nbests[-1].score = score
        return made if options.out_type == "proto" else made.SerializeToString()

    def decode(self, input: Any, out_type: Any = None, **kwargs: Any) -> Any:
        """Return the text of ids or of pieces; for a list of such lists, a list of texts. Bytes give bytes.

        `out_type` may also be bytes, or one of `encode`'s types with offsets.
        """
        if type(input) is list and input and out_type is None and not kwargs and not self._decode_extras:
            if type(input[0]) is int:
                return self.unwrapped.decode(input)
            if type(input[0]) is str:
                return self.unwrapped._decoder.decode_pieces(input, self._table) or self._join_pieces(input)
        return self._decode_with_options(input, out_type, kwargs)

    def _decode_with_options(self, input: Any, out_type: Any, kwargs: dict[str, Any]) -> Any:
        in_bytes = kwargs.pop("return_bytes", None)
        refuse("decode", {name: kwargs[name] for name in kwargs.keys() - {"return_type", "num_threads", "thread_pool"}})
        out_type = _Options(str).override(kwargs | {"out_type": out_type}).out_type
        _check_return_bytes(in_bytes, out_type)
        refuse("decode", {"out_type": out_type} if out_type in (int, "numpy") else {})
        items = input.tolist() if hasattr(input, "tolist") else input
        items = list(items) if is_sequence(items) else [] if items in (None, "", b"") else [items]
        is_batch = bool(items) and is_sequence(items[0])
        rows = items if is_batch else [items]
        first = next((row[0] for row in rows if is_sequence(row) and len(row)), None)
        of_pieces = isinstance(first, str | bytes)
        if self._decode_extras:
            rows = [
                self._apply_extras(self._decode_extras, *self._pair_pieces_and_ids(row, of_pieces))[not of_pieces]
                for row in rows
            ]
        if out_type in LOCATED_TYPES:
            in_bytes = bool(in_bytes) or isinstance(first, bytes)
            texts = [
                self._decode_with_offsets(*self._pair_pieces_and_ids(row, of_pieces), out_type, in_bytes)
                for row in rows
            ]
        else:
            texts = list(map(self._join_pieces if of_pieces else self.unwrapped.decode, rows))
            if out_type is bytes or isinstance(first, bytes):
                texts = [text.encode() for text in texts]
        return texts if is_batch else texts[0]

    def normalize(self, input: Any, with_offsets: bool | None = None) -> Any:
        """Return a text, or each of a list, as the model gets it; `with_offsets`, also its characters' origins."""
        return self._aligner.normalize(input, with_offsets)

    def set_encode_extra_options(self, extra_option: str) -> bool:
        """Apply these to all that is encoded, in order: "bos", "eos", "reverse" and "unk", joined by colons."""
        self._encode_extras = self._parse_extras(extra_option)
        self._is_plain = not any(self._options[1:6]) and not self._encode_extras
        return True

    def set_decode_extra_options(self, extra_option: str) -> bool:
        """Apply the same to all that is about to be decoded."""
        self._decode_extras = self._parse_extras(extra_option)
        return True

    @cached_property
    def _lattice(self) -> Lattice:
        return Lattice(self.unwrapped)

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(next(step for step in self.unwrapped.spec.steps if isinstance(step, PieceNormalize)))

    def _parse_extras(self, listed: str) -> tuple[str, ...]:
        extras = tuple("unk" if name == "unk_piece" else name for name in listed.split(":") if name)
        for name in extras:
            if name not in _EXTRAS or (name in ("bos", "eos") and self._get_special_id(name) == NO_ID):
                cause = "the model has no piece for it" if name in _EXTRAS else f"there are {', '.join(_EXTRAS)}"
                raise SentencePieceError(f"the extra option {shown(name)} cannot be used: {cause}")
        return extras

    def _apply_extras(self, extras: tuple[str, ...], pieces: list[str], ids: list[int]) -> tuple[list[str], list[int]]:
        for name in extras:
            option: dict[str, Any] = {_EXTRAS[name]: True}
            pieces, ids = (self._shape(pieces, ids, _Options(form, **option)) for form in (str, int))
        return pieces, ids

    def _pair_pieces_and_ids(self, row: Any, of_pieces: bool) -> tuple[list[str], list[int]]:
        if of_pieces:
            return list(map(as_text, row)), self.piece_to_id(row)
        return self.unwrapped.ids2tokens(row), list(map(int, row))

    def _encode_one(self, text: str, options: _Options) -> Any:
        return self._finish(*self._segment(text, options), options)

    def _segment(self, text: str, options: _Options) -> tuple[list[str], list[int]]:
        tok = self.unwrapped
        if not options.enable_sampling:
            return tok.tokenize(text)
        if options.nbest_size in (0, 1):
            raise UsageError("sampling needs nbest_size=-1, for all segmentations, or a size over 1")
        if isinstance(tok.spec.segmenter, Bpe):
            pieces = tok.sample_tokens(text, seed=generator().getrandbits(64), dropout=options.alpha)
        elif isinstance(tok.spec.segmenter, Unigram) and options.nbest_size < 0:
            pieces = tok.sample_tokens(text, seed=generator().getrandbits(64), alpha=options.alpha)
        else:
            return self._lattice.draw(text, options.nbest_size, options.alpha)
        return pieces, tok.tokens2ids(pieces)

    def _encode_with_offsets(self, given: Any, options: _Options, in_bytes: bool | None) -> Any:
        if isinstance(given, list):
            return [self._encode_with_offsets(each, options, in_bytes) for each in given]
        text = as_text(given)
        located = self._locate(text, *self._segment(text, options), options)
        if options.out_type != "offset_mapping":
            return located.proto() if options.out_type == "proto" else located.proto().SerializeToString()
        mapping = located.mapping(in_bytes=isinstance(given, bytes) if in_bytes is None else in_bytes)
        del mapping["text"]
        return mapping

    def _locate(self, text: str, pieces: list[str], ids: list[int], options: _Options) -> piece_offsets.Located:
        if any(options[1:5]) or self._encode_extras:
            raise SentencePieceError(
                f"{options.out_type} cannot go with {', '.join(_EXTRAS.values())} or extra options"
            )
        return piece_offsets.locate_in_input(self.unwrapped.spec, text, self._aligner.starts(text)[1], pieces, ids)

    def _decode_with_offsets(self, pieces: list[str], ids: list[int], out_type: str, in_bytes: bool) -> Any:
        located = piece_offsets.locate_in_output(self.unwrapped.spec, pieces, ids)
        denormalizes = self.unwrapped.spec.decoder.denormalize is not None
        if out_type == "offset_mapping":
            if denormalizes:
                raise UnsupportedError("offsets do not hold in text that a denormalizer has rewritten")
            return located.mapping(in_bytes=in_bytes)
        made = located.proto()
        made.text = self._join_pieces(pieces) if denormalizes else made.text
        return made if out_type == "proto" else made.SerializeToString()

    def _finish(self, pieces: list[str], ids: list[int], options: _Options) -> Any:
        if self._is_plain and not any(options[1:5]) and options.out_type in (int, str):
            return ids if options.out_type is int else pieces
        return self._shape(*self._apply_extras(self._encode_extras, pieces, ids), options)

    def _shape(self, pieces: list[str], ids: list[int], options: _Options) -> Any:
        before, after = self._list_added_ids("bos", options.add_bos), self._list_added_ids("eos", options.add_eos)
        step = -1 if options.reverse else 1
        if options.out_type is int:
            return [*before, *ids[::step], *after]
        if options.out_type == "numpy":
            import numpy as np

            return np.array([*before, *ids[::step], *after], np.int32)
        spell = self.unwrapped.ids2tokens
        pieces = [*spell(before), *(spell(ids) if options.emit_unk_piece else pieces)[::step], *spell(after)]
        return pieces if options.out_type is str else [piece.encode() for piece in pieces]

    def _list_added_ids(self, role: str, wanted: bool) -> list[int]:
        if wanted and self._get_special_id(role) == NO_ID:
            raise UsageError(f"add_{role} needs a control piece for it, and this model has none")
        return [self._get_special_id(role)] if wanted else []

    def _join_pieces(self, items: list[Any]) -> str:
        if type(items) is list and (text := self.unwrapped._decoder.decode_pieces(items, self._table)) is not None:
            return text
        pieces, table = list(map(as_text, items)), self._table
        if not any(isinstance(piece, str) and SPACE_MARK in piece and piece not in table for piece in pieces):
            return self.unwrapped.tokens2text(pieces)
        # SentencePiece copies a piece that it does not know, marks and all.
        held = [piece if piece in table else piece.replace(SPACE_MARK, _HELD_MARK) for piece in pieces]
        return self.unwrapped.tokens2text(held).replace(_HELD_MARK, SPACE_MARK)

    Init = init = __init__
    Encode = Tokenize = tokenize = encode
    Decode = Detokenize = detokenize = DecodeIds = decode_ids = DecodePieces = decode_pieces = decode
    NBestEncode, ParallelEncode, Normalize = nbest_encode, parallel_encode, normalize
    SetEncodeExtraOptions, SetDecodeExtraOptions = set_encode_extra_options, set_decode_extra_options

    EncodeAsIds = encode_as_ids = _make_typed_method("encode", int)
    EncodeAsPieces = encode_as_pieces = _make_typed_method("encode", str)
    EncodeAsNumpy = encode_as_numpy = _make_typed_method("encode", "numpy")
    EncodeAsProto = encode_as_proto = _make_typed_method("encode", "proto")
    EncodeAsSerializedProto = encode_as_serialized_proto = _make_typed_method("encode", "serialized_proto")
    EncodeAsOffsetMapping = encode_as_offset_mapping = _make_typed_method("encode", "offset_mapping")
    SampleEncodeAsIds = sample_encode_as_ids = _make_sampling_method(int)
    SampleEncodeAsPieces = sample_encode_as_pieces = _make_sampling_method(str)
    SampleEncodeAsNumpy = sample_encode_as_numpy = _make_sampling_method("numpy")
    SampleEncodeAsProto = sample_encode_as_proto = _make_sampling_method("proto")
    SampleEncodeAsSerializedProto = sample_encode_as_serialized_proto = _make_sampling_method("serialized_proto")
    NBestEncodeAsIds = nbest_encode_as_ids = _make_nbest_method(int)
    NBestEncodeAsPieces = nbest_encode_as_pieces = _make_nbest_method(str)
    NBestEncodeAsNumpy = nbest_encode_as_numpy = _make_nbest_method("numpy")
    NBestEncodeAsProto = nbest_encode_as_proto = _make_nbest_method("proto")
    NBestEncodeAsSerializedProto = nbest_encode_as_serialized_proto = _make_nbest_method("serialized_proto")
    ParallelEncodeAsIds = parallel_encode_as_ids = _make_typed_method("parallel_encode", int)
    ParallelEncodeAsPieces = parallel_encode_as_pieces = _make_typed_method("parallel_encode", str)
    ParallelEncodeAsNumpy = parallel_encode_as_numpy = _make_typed_method("parallel_encode", "numpy")
    ParallelEncodeAsProto = parallel_encode_as_proto = _make_typed_method("parallel_encode", "proto")
    DecodeIdsAsProto = decode_ids_as_proto = _make_typed_method("decode", "proto")
    DecodeIdsAsSerializedProto = decode_ids_as_serialized_proto = _make_typed_method("decode", "serialized_proto")
    DecodePiecesAsProto = decode_pieces_as_proto = _make_typed_method("decode", "proto")
    DecodePiecesAsSerializedProto = decode_pieces_as_serialized_proto = _make_typed_method("decode", "serialized_proto")


def _add_source(options: dict[str, Any], **source: Any) -> dict[str, Any]:
    if options.keys() & {"model_file", "model_proto"}:
        raise UsageError("the model is already given, so model_file and model_proto cannot be")
    return options | source


def _check_return_bytes(in_bytes: bool | None, out_type: Any) -> None:
    if in_bytes is not None and out_type != "offset_mapping":
        raise UsageError("return_bytes is for return_type='offset_mapping'")


def _name_arguments(names: tuple[str, ...], args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    if len(args) > len(names):
        raise WrongTypeError(f"there are {len(names)} options, but {len(args)} were given by position")
    return dict(zip(names, args, strict=False)) | kwargs
