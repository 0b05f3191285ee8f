"""Puts vocable under one of transformers' tokenizers, by a subclass of its class."""

import warnings
from functools import cache
from types import ModuleType
from typing import Any, TypeVar

from vocable._util.extras import require
from vocable.compat.transformers.base import Accelerated, LateEncodings, answer_from_core, is_direct
from vocable.compat.transformers.ctc import CtcTokenizer
from vocable.compat.transformers.fast import FastTokenizer
from vocable.errors import VocableWarning, WrongTypeError, shown

_Tokenizer = TypeVar("_Tokenizer")


class AutoTokenizer:
    """Stands for `transformers.AutoTokenizer`."""

    @staticmethod
    def from_pretrained(pretrained_model_name_or_path: Any, *inputs: Any, **options: Any) -> Any:
        """Return `accelerate` of what transformers loads with these arguments.

        Args:
            pretrained_model_name_or_path: A Hub id or a folder.
            *inputs: Arguments for transformers.
            **options: Options for transformers.

        Raises:
            MissingExtraError: transformers is not installed.

        Examples:
            >>> AutoTokenizer.from_pretrained("gpt2").encode("Hello")  # doctest: +SKIP
            [15496]
        """
        load = _import_transformers().AutoTokenizer.from_pretrained
        return accelerate(load(pretrained_model_name_or_path, *inputs, **options))


def accelerate(tokenizer: _Tokenizer) -> _Tokenizer:
    """Make one of transformers' tokenizers encode and decode on vocable, in place, and return it.

    It stays an instance of its class, with the same results: what vocable cannot reproduce runs on transformers' own
    code, with a VocableWarning if that is the whole tokenizer.

    Args:
        tokenizer: A tokenizer that transformers has loaded. For a processor, pass its `.tokenizer`.

    Raises:
        WrongTypeError: It is not one of transformers' tokenizers.
        MissingExtraError: transformers is not installed.

    Examples:
        >>> import transformers  # doctest: +SKIP
        >>> tokenizer = transformers.AutoTokenizer.from_pretrained("gpt2")  # doctest: +SKIP
        >>> accelerate(tokenizer) is tokenizer  # doctest: +SKIP
        True
    """
    if not isinstance(tokenizer, _import_transformers().PreTrainedTokenizerBase):
        hint = " For a processor, pass its .tokenizer." if hasattr(tokenizer, "tokenizer") else ""
        raise WrongTypeError(f"expected one of transformers' tokenizers, not {shown(tokenizer)}.{hint}")
    if not isinstance(tokenizer, Accelerated):
        if (subclass := _make_subclass(type(tokenizer))) is None:  # type: ignore[arg-type]
            name = type(tokenizer).__name__
            warnings.warn(f"{name} stays on transformers' own code: it is written in Python", VocableWarning, 2)
            return tokenizer
        tokenizer.__class__ = subclass
    accelerated: Any = tokenizer
    accelerated._vocable_forget()
    accelerated._vocable_engine()
    return tokenizer


def _import_transformers() -> ModuleType:
    return require("transformers", extra="transformers", purpose="vocable.compat.transformers")


@cache
def _make_subclass(original: type) -> type | None:
    transformers = _import_transformers()
    mixin: type
    if issubclass(original, base := transformers.PreTrainedTokenizerFast):
        mixin = FastTokenizer
    elif original is (base := transformers.Wav2Vec2CTCTokenizer):
        mixin = CtcTokenizer
    else:
        return None
    if "_encodings" not in vars(result := transformers.BatchEncoding):
        result._encodings = LateEncodings()
        result.word_ids, result.sequence_ids = map(answer_from_core, (result.word_ids, result.sequence_ids))
    # vocable goes between a model's class and the base class, so the model's own methods still run first.
    # The name is kept because transformers saves it, and looks it up.
    layer = type(mixin.__name__, (mixin, base), {"__module__": __name__, "_vocable_result": result})
    members = {"__module__": original.__module__, "__doc__": original.__doc__, "__reduce_ex__": _reduce}
    bases = (layer,) if original is base else (original, layer)
    subclass: Any = type(original.__name__, bases, members | {"_vocable_original": original})
    subclass._vocable_is_direct = is_direct(subclass)
    return subclass  # type: ignore[no-any-return]


def _reduce(tokenizer: Any, protocol: int) -> tuple[object, ...]:
    # object's own __getstate__ would leave a mark on the class, which `datasets` hashes too.
    has_own = any("__getstate__" in vars(cls) for cls in type(tokenizer).__mro__[:-1])
    state = tokenizer.__getstate__() if has_own else vars(tokenizer)
    return _unpickle, (tokenizer._vocable_original,), state | {"_vocable": None}


def _unpickle(original: type) -> object:
    subclass: Any = _make_subclass(original)
    return object.__new__(subclass)
