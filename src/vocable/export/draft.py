"""An export before its round-trip check, and before it is written."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from vocable._io.sinks import wrap_os_errors
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.messages import describe
from vocable.spec import Protect, Spec, Step
from vocable.vocabulary import Kind, Vocabulary

WHERE = "the export"


@dataclass(frozen=True)
class Draft:
    """The bytes of a file, or of each file of a folder, and what reading them back gave."""

    content: bytes | Mapping[str, bytes]
    copy: Spec | None  # with the caller's steps. None for a list of pieces, which `check_pieces` has checked
    left_to_caller: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()  # where the two tools are known to differ, though no probe did
    probes: tuple[str, ...] = ()  # further texts on which the two tools may differ
    advice: str = ""  # for when the round-trip check fails


@contextmanager
def blame_export() -> Iterator[None]:
    """Turn a reader's complaint about an export into an UnsupportedError: the source was not at fault."""
    try:
        yield
    except FormatError as error:
        raise UnsupportedError(str(error)) from None


@contextmanager
def write_scratch_folder(files: Mapping[str, bytes]) -> Iterator[str]:
    """Yield a temporary folder that holds `files`. A FormatError inside the block becomes an UnsupportedError."""
    with tempfile.TemporaryDirectory() as folder, blame_export():
        for name, data in files.items():
            with wrap_os_errors(folder):
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_bytes(data)
        yield folder


def list_lost_parts(source: Spec, copy: Spec) -> Iterator[str]:
    """Yield a sentence for each part of `source` that `copy` lacks, and that comparing ids does not show."""
    if (source.before, source.after, source.after_each) != (copy.before, copy.after, copy.after_each):
        parts = {"before a text": source.before, "after each token": source.after_each, "after a text": source.after}
        listed = "; ".join(f"{list(ids)} {place}" for place, ids in parts.items() if ids)
        yield f"Add the template's ids yourself: {listed or 'none'}."
    if (source.before or source.after) and copy.pair and not source.pair:
        yield "The source has no template for a pair of texts, so the export has BERT's."
    if not copy.sidecars and any("chat_template" in name + text for name, text in source.sidecars):
        yield "This format has no place for the chat template. The transformers format keeps it."
    if loses_only_controls(source, copy):
        yield "The export never finds special tokens in text, as allow_special does: add their ids yourself."
    if source.unknown.refuse and not copy.unknown.refuse:
        yield "Check the text first: the source refuses a character that it lacks, and the export does not."
    if (source.decoder.funasr, source.decoder.attach) != (copy.decoder.funasr, copy.decoder.attach):
        yield "After decoding, tidy the text as the source's toolkit does: the export only joins the tokens."


def loses_only_controls(source: Spec, copy: Spec) -> bool:
    """Return whether `copy` finds no special token in text, where `source` finds control pieces and no others."""
    ours, theirs = (
        [step for step in spec.steps if isinstance(step, Protect) and any(token.special for token in step.tokens)]
        for spec in (source, copy)
    )
    return bool(ours) and not theirs and all(_only_finds_controls(source, step) for step in ours)


def _only_finds_controls(spec: Spec, step: Step) -> bool:
    """Return whether `step` does nothing but let `allow_special` find control pieces."""
    kinds = spec.vocabulary.kinds
    return isinstance(step, Protect) and {(it.special, kinds[it.id]) for it in step.tokens} == {(True, Kind.CONTROL)}


def check_steps(source: Spec, copy: Spec) -> Spec:
    """Return `copy`. Raises UnsupportedError with the first step of `source` that it lacks."""
    for step in source.steps:
        if step not in copy.steps and not _only_finds_controls(source, step):
            raise UnsupportedError(f"it has nothing like {describe(step)}")
    return copy


def check_pieces(vocabulary: Vocabulary, read_back: Sequence[str | None]) -> None:
    """Raise UnsupportedError unless `read_back` has the piece of `vocabulary` at each id."""
    pieces = vocabulary.spelled()
    for token_id in range(max(len(pieces), len(read_back))):
        ours, theirs = ((tokens[token_id] or "") if token_id < len(tokens) else "" for tokens in (pieces, read_back))
        if ours != theirs:
            raise UnsupportedError(f"token {token_id} is {shown(ours)}, but reads back as {shown(theirs)}")
