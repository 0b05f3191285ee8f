"""Compiles a Spec: it is packed into bytes, and the core builds everything from the packed Spec."""

from collections.abc import Iterable, Sequence

from vocable import patterns
from vocable import spec as specs
from vocable._native import _core
from vocable.engine import packing
from vocable.errors import WrongTypeError, shown
from vocable.spec import Spec


def compile_spec(spec: Spec, *, without: Iterable[str] = ()) -> tuple[_core.Encoder, _core.Decoder]:
    """Return the native form of `spec`, using each fast path that applies, except those named in `without`.

    Raises FormatError, naming the field, if the Spec is wrong or contradicts itself, and LimitError past a limit.
    """
    if not isinstance(spec, Spec):
        raise WrongTypeError(f"expected a Spec, not {shown(spec)}. To open a file, use vocable.load.")
    native = _core.Spec(packing.pack_quickly(spec))
    return _core.Encoder(native, patterns.regex_matcher, list(without)), _core.Decoder(native)


def compile_nbest(spec: Spec) -> _core.NBest:
    """Return the n-best search over normalized text. Raises UnsupportedError unless `spec` is unigram."""
    return _core.NBest(_core.Spec(packing.pack_quickly(spec)))


def compile_steps(steps: "Sequence[specs.Step]") -> _core.Pipeline:
    """Return the native form of `steps` alone. Raises as `compile_spec` does."""
    return _core.Pipeline(packing.pack_steps(steps), patterns.regex_matcher)


def normalize(steps: "Sequence[specs.Step]", text: str) -> str:
    """Return the pre-tokens that `steps` leave of `text`, joined. For many texts, keep `compile_steps` instead.

    >>> from vocable.spec import Case, Squeeze
    >>> normalize([Case("upper"), Squeeze()], " straße  7 ")
    'STRASSE 7'
    """
    return "".join(compile_steps(steps).spans(text, False))
