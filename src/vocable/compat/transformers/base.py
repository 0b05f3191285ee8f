"""What every accelerated tokenizer shares: which calls vocable takes, and how their results are built."""

import os
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from vocable._native import _core
from vocable._util.extras import LateModule
from vocable.engine.padding import COLUMNS, SAMPLES, Entry, make_layout
from vocable.errors import UnsupportedError, VocableError, VocableWarning
from vocable.tokenizer import Tokenizer, thread_count

# The mixins' `super()` is a class of transformers, which is not imported here.
if TYPE_CHECKING:
    Mixin = Any
else:
    Mixin = object
np: Any = LateModule("numpy")
torch: Any = LateModule("torch")
_transformers: Any = LateModule("transformers")

# A call that turns on an option in _LEFT goes to transformers. vocable handles the options in _READ itself.
_LEFT = {"is_split_into_words", "return_length"}
_READ = {"add_special_tokens", "padding_strategy", "truncation_strategy", "max_length", "pad_to_multiple_of"}
_READ |= {"padding_side", "return_tensors", "return_token_type_ids", "return_attention_mask", "verbose"}
_READ |= {
    "return_special_tokens_mask",
    "split_special_tokens",
    "return_offsets_mapping",
    "return_overflowing_tokens",
    "stride",
}
_MOST_PLANS = 256
_first = itemgetter(0)
_THREADED_FROM = 64  # texts; with fewer, asking for the number of cores costs more than threads save
_LOCKS: dict[tuple[int, int], "threading.RLock"] = {}


@dataclass(frozen=True)
class Plan:
    """The padding, truncation and output columns that one call's options resolve to."""

    layout: _core.Layout
    settings: dict[str, Any]  # what `layout` was made from
    names: list[str]
    columns: list[int]
    tensors: str | None
    add_special: bool
    allow_special: bool
    warns: bool  # about a row that is too long for the model
    trim: int | None  # how offsets are trimmed, as the core numbers it; None if only transformers can give them


class Engine:
    """vocable's copy of a tokenizer as it stands. `tok` is None if it cannot be reproduced."""

    def __init__(self, name: str, build: Callable[[], Tokenizer]) -> None:
        self.tok: Tokenizer | None = None
        self.plans: dict[object, Plan | None] = {}
        try:
            self.tok = build()
        except VocableError as error:
            self.refusal = f"{name} stays on transformers' own code: {error}"
            warnings.warn(self.refusal, VocableWarning, stacklevel=2)

    def __reduce__(self) -> tuple[Any, ...]:
        # `datasets` caches by a hash of the tokenizer's attributes, which must not change with use.
        return type(None), ()

    def template(self, *, pair: bool, add_special: bool) -> Sequence[Entry] | None:
        """Return the template, or None to leave such calls to transformers."""
        raise NotImplementedError

    def takes(self, plan: Plan) -> bool:
        """Return whether vocable gives transformers' result for these options."""
        raise NotImplementedError

    def trim(self, settings: dict[str, Any]) -> int | None:
        """Return the value for `Plan.trim`."""
        return None

    def encodings(self, plan: Plan, first: list[str], second: list[str] | None) -> Callable[[], list[Any]] | None:
        """Return the function that makes what a BatchEncoding holds for `char_to_token` and its like."""
        return None

    def locate(self, texts: list[str], plan: Plan) -> _core.Rows:
        """Return the ids of `texts` with their positions."""
        assert self.tok
        return self.tok._encoder.locate_batch(texts, _count_threads(texts), plan.allow_special, False, plan.trim, [])

    def rows(self, texts: list[str], plan: Plan) -> _core.Rows | None:
        """Return the ids of `texts`, or None to leave them to transformers."""
        if "offset_mapping" in plan.names:
            return None if (rows := self.locate(texts, plan)).departs_from_tokenizers else rows
        assert self.tok
        return self.tok._encoder.encode_batch(texts, _count_threads(texts), plan.allow_special, False, False)[0]


class Accelerated(Mixin):  # type: ignore[misc]
    """Takes the calls that vocable can reproduce, and passes the others on to transformers' class."""

    def _vocable_engine(self) -> Engine:
        """Return the engine, built again if the tokenizer has changed."""
        raise NotImplementedError

    def _vocable_forget(self) -> None:
        self.__dict__["_vocable"] = None

    def _vocable_ready(self, texts: int) -> Engine | None:
        """Return the engine, or None if transformers is the quicker for so many texts."""
        return self._vocable_engine()

    @property
    def unwrapped(self) -> Tokenizer:
        """The `vocable.Tokenizer` inside, which has no template. Raises UnsupportedError if there is none."""
        if (engine := self._vocable_engine()).tok is None:
            raise UnsupportedError(engine.refusal)
        return engine.tok

    def __call__(self, text: Any = None, text_pair: Any = None, *more: Any, **options: Any) -> Any:
        # transformers takes longer to hand its arguments down than vocable takes to encode, so go straight there.
        is_mine = not more and self._vocable_is_direct
        if is_mine and (result := self._vocable_encode(text, text_pair, options, True)) is not None:
            return result
        return super().__call__(text, text_pair, *more, **options)

    def _encode_plus(self, text: Any, text_pair: Any = None, *more: Any, **options: Any) -> Any:
        # In transformers 4 a list is one input here, and the call goes on through a method that a model may override.
        is_mine = not hasattr(super(), "_batch_encode_plus") or (type(text) is str and self._vocable_is_direct)
        if is_mine and not more and (result := self._vocable_encode(text, text_pair, options, False)) is not None:
            return result
        with lock_of(self.__dict__.get("_tokenizer", self)):
            return super()._encode_plus(text, text_pair, *more, **options)

    def _batch_encode_plus(self, batch_text_or_text_pairs: Any, *more: Any, **options: Any) -> Any:
        """Only transformers 4 calls this."""
        texts = batch_text_or_text_pairs
        if not more and type(texts) in (list, tuple):
            pairs = texts and all(type(item) is tuple and len(item) == 2 for item in texts)
            first, second = zip(*texts, strict=True) if pairs else (texts, None)
            given = {"split_special_tokens": False} | options
            if (result := self._vocable_encode(first, second, given, False)) is not None:
                return result
        with lock_of(self.__dict__.get("_tokenizer", self)):
            return super()._batch_encode_plus(texts, *more, **options)

    def _vocable_options(self, options: dict[str, Any]) -> dict[str, Any]:
        """Return the options of `__call__` as `_encode_plus` gets them."""
        rest = dict(options)
        asked: dict[str, Any] = {
            name: rest.pop(name) for name in ("padding", "truncation", "max_length") if name in rest
        }
        asked |= {name: rest[name] for name in ("pad_to_multiple_of", "verbose") if name in rest}
        padding, truncation, max_length, _ = self._get_padding_truncation_strategies(**asked)
        return rest | {"padding_strategy": padding, "truncation_strategy": truncation, "max_length": max_length}

    def _vocable_encode(self, text: Any, text_pair: Any, options: dict[str, Any], is_raw: bool) -> Any:
        """Return the BatchEncoding, or None to leave the call to transformers, which also words every error.

        `options` are those of `__call__` if `is_raw`, or else of `_encode_plus`.
        """
        if is_one := type(text) is str:
            if text_pair is not None and not (type(text_pair) is str and text_pair):
                return None
            first, second = [text], text_pair and [text_pair]
        elif type(text) in (list, tuple) and text and (text_pair is None or type(text_pair) in (list, tuple)):
            first, second = list(text), None if text_pair is None else list(text_pair)
        else:
            return None
        if (engine := self._vocable_ready(len(first))) is None:
            return None
        # All that a plan depends on. The options' types are there because transformers tells 1 from True.
        pad_token = self._special_tokens_map.get("pad_token")
        key = (
            (is_raw, second is None, (*options.items(), *map(type, options.values())) if options else ()),
            (self.padding_side, self.truncation_side, self.model_max_length, self.split_special_tokens),
            (str(pad_token) if options else None, self._pad_token_type_id, *self.model_input_names),
        )
        try:
            plan = engine.plans[key]
        except TypeError:  # an option that has no hash
            return None
        except KeyError:
            if len(engine.plans) >= _MOST_PLANS:
                engine.plans.clear()
            resolved = self._vocable_options(options) if is_raw else options
            plan = engine.plans[key] = self._vocable_plan(engine, resolved, pair=second is not None)
        if plan is None:
            return None
        try:
            rows, pair_rows = engine.rows(first, plan), None if second is None else engine.rows(second, plan)
            if rows is None or (second is not None and pair_rows is None):
                return None
            values: Any
            values, widest, samples = plan.layout.arrange(
                rows, pair_rows, plan.columns, plan.tensors is not None, _count_threads(first)
            )
        except VocableError:
            return None
        if not widest and "offset_mapping" in plan.names:  # transformers' empty array has a dimension fewer
            return None
        if plan.warns and widest > self.model_max_length:
            self._eventual_warn_about_too_long_sequence(range(widest), None, True)
        names = plan.names
        if samples:
            names, values = [*names, SAMPLES], [*values, np.array(samples) if plan.tensors else samples]
        if plan.tensors == "pt":
            values = list(map(torch.from_numpy, values))
        elif is_one and plan.tensors is None and not samples:
            values = map(_first, values)
        encodings = engine.encodings(plan, first, second)
        result = object.__new__(self._vocable_result)
        result.data = dict(zip(names, values))  # noqa: B905  (a keyword makes this call twice as slow)
        result._vocable_encodings = encodings  # for `LateEncodings`
        result._vocable_call = engine, plan, first, second  # for `answer_from_core`
        result._n_sequences = None if encodings is None else 1 + (second is not None)
        return result

    def _vocable_plan(self, engine: Engine, options: dict[str, Any], *, pair: bool) -> Plan | None:
        if engine.tok is None or any(name not in _READ and (name not in _LEFT or options[name]) for name in options):
            return None
        add_special, tensors = options.get("add_special_tokens", True), options.get("return_tensors")
        split_special = options.get("split_special_tokens", self.split_special_tokens)
        if type(add_special) is not bool or type(split_special) is not bool or tensors not in (None, "np", "pt"):
            return None
        if (template := engine.template(pair=pair, add_special=add_special)) is None:
            return None
        padding = options.get("padding_strategy", "do_not_pad")
        truncation, max_length = options.get("truncation_strategy", "do_not_truncate"), options.get("max_length")
        if max_length is None and (padding == "max_length" or truncation != "do_not_truncate"):
            return None
        if tensors == "pt" and not _transformers.is_torch_available():
            return None
        side, stride = options.get("padding_side"), options.get("stride", 0)
        has_windows = options.get("return_overflowing_tokens")
        if type(stride) is not int or (truncation == "do_not_truncate" if has_windows else stride):
            return None
        settings = {
            "max_length": None if truncation == "do_not_truncate" else max_length,
            "truncation": "longest_first" if truncation == "do_not_truncate" else getattr(truncation, "value", None),
            "truncation_side": self.truncation_side,
            "pad_id": None if padding == "do_not_pad" else self.pad_token_id,
            "width": max_length if padding == "max_length" else None,
            "multiple_of": 1 if options.get("pad_to_multiple_of") is None else options["pad_to_multiple_of"],
            "padding_side": self.padding_side if side is None else side,
            "pad_type_id": self.pad_token_type_id,
            "stride": stride if has_windows else None,
        }
        try:
            layout = make_layout(template, **settings)
        except VocableError:
            return None
        names = ["input_ids"]
        for name in ("token_type_ids", "attention_mask"):
            if name in self.model_input_names if (asked := options.get(f"return_{name}")) is None else asked:
                names.append(name)
        if options.get("return_special_tokens_mask"):
            names.append("special_tokens_mask")
        if options.get("return_offsets_mapping"):
            names.append("offset_mapping")
        # In the windows after the first, a template leaves each text its number for a type id.
        is_retyped = any(entry.is_text and entry.value != entry.type_id for entry in template)
        if has_windows and is_retyped and "token_type_ids" in names:
            return None
        if padding != "do_not_pad":
            settings["pad_token"] = self.pad_token
        columns, warns = [COLUMNS[name] for name in names], max_length is None and options.get("verbose", True)
        plan = Plan(
            layout, settings, names, columns, tensors, add_special, not split_special, warns, engine.trim(settings)
        )
        return plan if engine.takes(plan) else None


class LateEncodings:
    """Goes on BatchEncoding as `_encodings`, and makes that list when `char_to_token` or its like first asks for it.

    So a result and its list are both of their usual types. One that transformers made has the attribute itself, and
    never comes here.
    """

    def __get__(self, result: Any, owner: type | None = None) -> Any:
        if result is None:
            return self
        make = vars(result).get("_vocable_encodings")
        return vars(result).setdefault("_encodings", make and make())


def answer_from_core(inherited: Callable[..., Any]) -> Callable[..., Any]:
    """Return BatchEncoding's `word_ids` or `sequence_ids`, which needs no Encodings for a result that vocable made."""
    name = inherited.__name__

    @wraps(inherited)
    def method(self: Any, batch_index: int = 0) -> Any:
        state = vars(self)
        if "_encodings" in state or not state.get("_vocable_encodings"):
            return inherited(self, batch_index)
        if (rows := state.get(f"_vocable_{name}")) is None:
            engine, plan, first, second = state["_vocable_call"]
            located = engine.locate(first, plan), second and engine.locate(second, plan)
            rows = state[f"_vocable_{name}"] = plan.layout.arrange(*located, [COLUMNS[name]], False, 1)[0][0]
        return rows[batch_index].copy()

    return method


def lock_of(backend: object) -> "threading.RLock":
    """Return the lock to hold while `backend` is set to one call's padding and truncation.

    Backends share a fixed number of locks. A forked worker gets new ones, since it may inherit one that is held.
    """
    key = os.getpid(), id(backend) % 251
    return _LOCKS.get(key) or _LOCKS.setdefault(key, threading.RLock())


# The methods between `__call__` and the ids. If a model's class overrides one, none of them may be skipped.
_ROUTE = {"_call_one", "encode_plus", "batch_encode_plus", "_encode_plus", "_batch_encode_plus"}
_ROUTE |= {"_switch_to_input_mode", "_get_padding_truncation_strategies"}
# In transformers 4 these change the route only to check is_split_into_words, which vocable does not take.
_ONLY_CHECK = {f"{name}TokenizerFast" for name in ("GPT2", "Whisper", "Roberta", "Bart", "Deberta", "Bloom", "CodeGen")}


def _count_threads(texts: list[str]) -> int:
    return 1 if len(texts) < _THREADED_FROM else thread_count(None)


def own_members(cls: Any) -> set[str]:
    """Return the names that the classes above vocable's layer define."""
    above = cls.__mro__[: cls.__mro__.index(Accelerated)]
    theirs = [c for c in above if not c.__module__.startswith(__package__)]
    checks = [c for c in theirs if c.__name__ in _ONLY_CHECK and c.__module__.startswith("transformers.")]
    return {name for c in theirs for name in vars(c) if not (c in checks and name.endswith("_encode_plus"))}


def is_direct(cls: type) -> bool:
    """Return whether a call may skip the methods between `__call__` and the ids."""
    return not own_members(cls) & _ROUTE
