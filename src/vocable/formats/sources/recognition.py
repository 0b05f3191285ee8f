"""Choosing the format that reads a file.

A file's format is told from its content, never from its suffix. Each format answers *certain*, *possible* or *no*.
A certain answer loads. A symbol table is only ever possible, since any lines of text could be one. If several
formats are as sure and read the file differently, the file is refused, and the error names each `format=` that
fits.
"""

import re
from dataclasses import replace

from vocable._util.options import option
from vocable.errors import FormatError, UsageError
from vocable.formats.format_entry import Format, LoadOptions
from vocable.formats.source_file import File
from vocable.formats.sources import registry
from vocable.spec import Spec


def read(file: File, options: LoadOptions) -> Spec:
    """Return the Spec in `file`, in the format that `options` names, or else the one that matches best.

    If several match equally well, each is tried. Raises FormatError if their results differ or no format matches
    the file, and whatever the reader raises.
    """
    results: dict[str, Spec] = {}
    errors = []
    for entry in _list_candidates(file, options.format):
        try:
            results.setdefault(entry.name, read_as(entry, file, options))
        except FormatError as error:
            errors.append(error)
    if not results:
        raise errors[0] if errors else _make_unknown_error(file)
    spec, *others = results.values()
    if any(replace(other, family=spec.family) != spec for other in others):
        choices = " or ".join(option(format=each) for each in results)
        raise FormatError(f"{file.where}: several formats fit it, and give different ids. Pass {choices}.")
    return spec


def read_as(entry: Format, file: File, options: LoadOptions) -> Spec:
    """Return what `entry` reads in `file`. Raises as its reader and `check_options` do."""
    check_options(options, entry.options, where=file.where)
    return entry.read(file, options)


def check_options(options: LoadOptions, taken: tuple[str, ...] = (), *, where: str) -> None:
    """Raise UsageError if an option that only some formats take is given, and is not among `taken`."""
    for entry in registry.TABLE:
        for name in entry.options:
            if name not in taken and getattr(options, name) is not None:
                raise UsageError(f"{where}: {option(name)} is for {entry.name} files, and this is not one")


def holds_units(file: File) -> bool:
    """Return whether `file` is a tokenizer of speech units, which is no Spec and which `vocable.audio` reads."""
    return re.match(rb'\{[^{]*"format"\s*:\s*"vocable-units"', file.text_head) is not None


def _list_candidates(file: File, format: str | None) -> list[Format]:
    entries = [entry for entry in registry.TABLE if entry.answers_to(format)]
    if format is not None and len({entry.read for entry in entries}) == 1:
        return entries[:1]
    matches = [entry.recognise(file) for entry in entries]
    if best := max(matches):
        return [entry for entry, match in zip(entries, matches, strict=True) if match == best]
    return [] if format is None else entries[:1]


def _make_unknown_error(file: File) -> FormatError:
    start = file.data[:12]  # Reading the data raises for common mistakes, such as a web page
    if holds_units(file):
        return FormatError(
            f"{file.where}: this tokenizer is for speech units, not text. "
            "Only `vocable encode`, `vocable decode` and vocable.audio.load_units take it."
        )
    if file.syntax == "json":
        return FormatError(
            f"{file.where}: this JSON is not a tokenizer.json, a vocab.json or vocable's own format. "
            "If it belongs to a model, load the model's folder."
        )
    if file.text_head.startswith(b"#version: 0.2"):
        return FormatError(f"{file.where}: this is a list of merges. Load the folder that holds it and vocab.json.")
    return FormatError(f"{file.where}: this is no tokenizer file that vocable knows. It starts with {start!r}.")
