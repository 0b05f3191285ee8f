"""The door into the core: a Spec is packed into bytes, and the core builds everything from those."""

from collections.abc import Iterable, Sequence

from vocable import patterns
from vocable._native import _core
from vocable.engine import packing
from vocable.errors import WrongTypeError, shown
from vocable.spec import Spec, Step


def compile_spec(spec: Spec, *, without: Iterable[str] = ()) -> tuple[_core.Encoder, _core.Decoder]:
    """Return the native form of `spec`, with every fast path that holds but those of `_core.FAST_PATHS` in `without`.

    Raises FormatError, naming the field, if the Spec is wrong or contradicts itself, and LimitError past a limit.
    """
    if not isinstance(spec, Spec):
        raise WrongTypeError(f"expected a Spec, not {shown(spec)}. To open a file, use vocable.load.")
    native = _core.Spec(packing.pack_spec(spec))
    return _core.Encoder(native, patterns.regex_matcher, list(without)), _core.Decoder(native)


def compile_nbest(spec: Spec) -> _core.NBest:
    """Return what lists the best segmentations of normalized text. Raises UnsupportedError unless `spec` is unigram."""
    return _core.NBest(_core.Spec(packing.pack_spec(spec)))


def compile_steps(steps: Sequence[Step]) -> _core.Pipeline:
    """Return the native form of `steps` alone. Raises as `compile_spec` does."""
    return _core.Pipeline(packing.pack_steps(steps), patterns.regex_matcher)


def normalize(steps: Sequence[Step], text: str) -> str:
    """Return the spans that `steps` leave of `text`, joined. For many texts, keep `compile_steps` instead.

    >>> from vocable.spec import Case, Squeeze
    >>> normalize([Case("upper"), Squeeze()], " straße  7 ")
    'STRASSE 7'
    """
    return "".join(compile_steps(steps).spans(text, False))
