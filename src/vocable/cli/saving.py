"""Where train, extend and prune put the tokenizer that they make."""

import errno
import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

from vocable._io import inputs
from vocable._io.atomic import is_stream, write_together
from vocable._io.files import make_file_error
from vocable._io.output_names import choose_format, formats_for
from vocable._util.messages import format_count
from vocable.cli import console
from vocable.cli.options import PATH, combine_options
from vocable.cli.values import Choice
from vocable.errors import UsageError
from vocable.formats import TARGETS
from vocable.spec import Characters

if TYPE_CHECKING:
    from vocable.tokenizer import Tokenizer

FOLDERS = ("transformers", "wenet", "sherpa-onnx", "espnet", "nemo", "fairseq", "icefall")
_DEFAULT = "By default what its name means, such as .model, .vocable or tokenizer.json, or else vocable's own."
output_options = combine_options(
    click.option("-o", "--output", type=PATH, metavar="OUT", required=True, help="Where to write it."),
    click.option("--to", type=Choice(TARGETS), help=f"The format of OUT. {_DEFAULT}"),
)


def check_writable(path: str | None, *, folder: bool = False) -> None:
    """Raise FileError or UsageError now, and not after hours of work, if `path` cannot or may not be written."""
    import tempfile

    if path is None or console.is_stdout(path):
        inputs.check(console.STDOUT)
        return
    inputs.check(path)
    home = os.path.realpath(path) if folder else os.path.dirname(os.path.realpath(path))
    while folder and not os.path.exists(home):
        home = os.path.dirname(home)
    try:
        if not folder and (os.path.isdir(path) or not os.path.basename(path)):
            raise OSError(errno.EISDIR, "it is a folder. Name a file in it")
        if folder or not is_stream(path):
            tempfile.TemporaryFile(dir=home).close()
    except OSError as error:
        raise make_file_error(error, path, action="write") from None


def check_outputs(old: "Tokenizer", output: str, to: str | None, map_path: str | None) -> str:
    """Return the format of `output`, for a tokenizer made from `old`.

    Raises UsageError or FileError unless the tokenizer and the map of ids can both be written, losing nothing.
    """
    to = format_of(output, to, is_table=old.spec.segmenter == Characters() and not old.spec.vocabulary.scores)
    choose_format(map_path, "json", ["json"], "json")
    if len({"-" if console.is_stdout(path) else os.path.realpath(path or "") for path in (output, map_path)}) == 1:
        raise UsageError("the tokenizer and the map of ids cannot go to the same place: pass another --map FILE")
    check_writable(output, folder=to in FOLDERS)
    check_writable(map_path)
    return to


def save(tok: "Tokenizer", path: str, to: str) -> None:
    """Write `tok` in the format `to`, and say so. Raises as `export` does."""
    left: tuple[str, ...] = ()
    if to == "icefall":
        _save_for_icefall(tok, path)
    elif to in FOLDERS:
        left = tok.export(path, to).left_to_caller
    else:
        with console.output(path) as file:
            if to == "vocable":
                tok.save(file)
            else:
                left = tok.export(file, to).left_to_caller
        warn_of_stale_files(tok, path)
    console.say(f"{path}: {tok.spec.family}, {format_count(tok.vocab_size(), 'token')}, in the {to} format")
    for step in left:
        console.say(step)


def warn_of_stale_files(tok: "Tokenizer", path: str) -> None:
    """Warn if the one file `path` was written among those of another tokenizer, as in a lang dir."""
    from vocable.export.folder_writer import find_stale_beside

    if stale := find_stale_beside(path, tok.spec):
        console.warn(
            f"{path}: its folder also holds another tokenizer, in {', '.join(stale)}. "
            "Remove those before loading the folder, or name this file."
        )


def save_with_map(tok: "Tokenizer", path: str, to: str, ids: Mapping[int, object], map_path: str | None) -> None:
    """Write `ids` as JSON to `map_path` or stdout, and save `tok`. If either fails, neither is written."""
    lines = ",\n".join(f'"{key}": {json.dumps(value)}' for key, value in ids.items())
    with write_together():
        with console.output(map_path) as file:
            file.write(f"{{\n{lines}\n}}\n".encode())
        save(tok, path, to)


def format_of(path: str, to: str | None, *, is_table: bool) -> str:
    """Return the format `to`, or else the one that the name `path` means and that can hold a whole tokenizer.

    `is_table` says whether the tokenizer is no more than a table of characters. Raises UsageError.
    """
    if to == "icefall":
        return to
    if to is None and not is_table and "table" in (formats_for(path) or ()):
        raise UsageError(f"{path}: a table would lose all but the tokens. Choose another name, or pass --to table.")
    return choose_format(path, to, TARGETS, "vocable")


def _save_for_icefall(tok: "Tokenizer", folder: str) -> None:
    import io

    from vocable.export.folder_writer import write_tokenizer_folder

    stem = "bbpe" if tok.spec.vocabulary.spelling == "icefall" else "bpe"
    targets = {"tokens.txt": "table"}
    if tok.spec.vocabulary.scores:
        targets |= {f"{stem}.model": "sentencepiece", f"{stem}.vocab": "vocab"}
    files = {name: io.BytesIO() for name in targets}
    for name, file in files.items():
        tok.export(file, targets[name])
    write_tokenizer_folder(folder, {name: file.getvalue() for name, file in files.items()}, tok.spec)
