"""spm_train, spm_encode, spm_decode and spm_export_vocab, with the flags and output of SentencePiece 0.1.97's."""

import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from vocable._io import inputs
from vocable._io.atomic import atomic_write
from vocable._io.sinks import wrap_os_errors
from vocable.compat import sentencepiece as spm
from vocable.compat.sentencepiece.training import flags
from vocable.compat.sentencepiece.training.trainer import write_vocab
from vocable.errors import FormatError, UsageError, VocableError, shown

_COMMON: dict[str, Any] = {"help": False, "version": False, "minloglevel": 0}
_FILES = {"model": "", "input": "", "output": "", "extra_options": ""}
_FLAGS: dict[str, dict[str, Any]] = {
    "spm_train": flags.KNOWN,
    "spm_encode": _FILES
    | {"output_format": "piece", "nbest_size": 10, "alpha": 0.5, "random_seed": -1}
    | {"vocabulary": "", "vocabulary_threshold": 0, "generate_vocabulary": False},
    "spm_decode": _FILES | {"input_format": "piece", "output_format": "string"},
    "spm_export_vocab": {"model": "", "output": "", "output_format": "vocab"},
}
_NO_SEED = (-1, 2**32 - 1)
_ENCODED_FORMATS = [way + form for way in ("", "sample_", "nbest_") for form in ("piece", "id", "proto")]


def main(command: str, arguments: Sequence[str]) -> int:
    """Run one of the commands, and return its exit status. An output file is written whole or not at all."""
    defaults = _COMMON | _FLAGS[command]
    try:
        given, files = _read_arguments(arguments, defaults)
        values = defaults | {name: flags.convert(name, value, defaults[name]) for name, value in given.items()}
        if values["help"]:
            listed = "".join(f"\n   --{name}  default: {value!r}" for name, value in defaults.items())
            print(f"Usage: {command} [options] files\n{listed}")
        elif values["version"]:
            print(f"sentencepiece {spm.__version__} (vocable)")
        elif command == "spm_train":
            spm.SentencePieceTrainer.train(**{name: values[name] for name in given if name not in _COMMON})
        else:
            with inputs.protect():
                _convert(command, values, [values["input"]] if values.get("input") else files or [""])
    except VocableError as error:
        print(f"{command}: error: {error}", file=sys.stderr)
        return 1
    return 0


def _read_arguments(arguments: Sequence[str], known: dict[str, Any]) -> tuple[dict[str, str], list[str]]:
    """Return the flags and the rest. A flag has one dash or two, and of a repeated one the last counts."""
    given, files, left = {}, [], list(arguments)
    while left:
        if not (argument := left.pop(0)).startswith("-"):
            files.append(argument)
            continue
        name, has_value, value = argument[1:].removeprefix("-").partition("=")
        if name not in known:
            raise UsageError(f"there is no flag {shown(argument)}. See --help.")
        given[name] = left.pop(0) if not has_value and left and not left[0].startswith("-") else value
    return given, files


def _convert(command: str, values: dict[str, Any], files: list[str]) -> None:
    if not values["model"]:
        raise UsageError("--model is needed")
    sp = spm.SentencePieceProcessor(values["model"])
    lines = {"spm_encode": _encode, "spm_decode": _decode, "spm_export_vocab": _export}[command](sp, values, files)
    with atomic_write(values["output"], compress=False) if values["output"] else nullcontext(sys.stdout.buffer) as out:
        for text in lines:
            with wrap_os_errors(values["output"] or "stdout"):
                out.write(text.encode())
                out.flush()


def _encode(sp: spm.SentencePieceProcessor, values: dict[str, Any], files: list[str]) -> Iterator[str]:
    way, _, form = _read_choice(values, "output_format", _ENCODED_FORMATS).rpartition("_")
    sp.set_encode_extra_options(values["extra_options"])
    if values["vocabulary"]:
        sp.load_vocabulary(values["vocabulary"], values["vocabulary_threshold"])
    if values["random_seed"] not in _NO_SEED:
        spm.set_random_generator_seed(values["random_seed"])
    if values["generate_vocabulary"]:
        counts = Counter(i for block in _convert_blocks(files, sp.encode) for ids in block for i in ids)
        kept = [
            (-count, sp.id_to_piece(i)) for i, count in counts.items() if not (sp.is_unknown(i) or sp.is_control(i))
        ]
        yield "".join(f"{piece}\t{-count}\n" for count, piece in sorted(kept))
        return
    out_type, size = int if form == "id" else str, values["nbest_size"]
    options = {}
    if way == "sample" and (size not in (0, 1) or "BPE" in sp.unwrapped.spec.family):  # BPE has no use for the size
        options = {"enable_sampling": True, "nbest_size": size if size > 1 else -1, "alpha": values["alpha"]}

    def encode(line: str) -> str:
        if way == "nbest":
            rows = sp.nbest_encode(line, out_type=out_type, nbest_size=size)
        else:
            rows = [sp.encode(line, out_type, **options)]
        return "".join([" ".join(row if out_type is str else map(str, row)) + "\n" for row in rows])

    for block in _convert_blocks(files, encode):
        yield "" if form == "proto" else "".join(block)  # SentencePiece prints nothing for it either


def _decode(sp: spm.SentencePieceProcessor, values: dict[str, Any], files: list[str]) -> Iterator[str]:
    of_ids = _read_choice(values, "input_format", ("piece", "id")) == "id"
    prints = _read_choice(values, "output_format", ("string", "proto")) == "string"
    sp.set_decode_extra_options(values["extra_options"])

    def decode(line: str) -> Any:
        if not of_ids:
            return sp.decode([piece for piece in line.split(" ") if piece])
        if bad := [field for field in line.split() if not field.removeprefix("-").isdecimal() or len(field) > 18]:
            raise FormatError(f"expected ids, but found {shown(bad[0])}")
        return sp.decode(list(map(int, line.split())))

    for block in _convert_blocks(files, decode):
        yield "".join(f"{text}\n" for text in block if prints)


def _export(sp: spm.SentencePieceProcessor, values: dict[str, Any], files: list[str]) -> Iterator[str]:
    if _read_choice(values, "output_format", ("vocab", "syms")) == "vocab":
        yield write_vocab(sp.unwrapped, scores=True).decode()
    else:
        yield "".join(f"{sp.id_to_piece(token_id)}\t{token_id}\n" for token_id in range(len(sp)))


def _read_choice(values: dict[str, Any], name: str, choices: Sequence[str]) -> str:
    if values[name] not in choices:
        raise UsageError(f"--{name} must be one of {', '.join(choices)}, not {shown(values[name])}")
    return str(values[name])


def _convert_blocks(files: list[str], convert: Callable[[str], Any]) -> Iterator[list[Any]]:
    """Yield `convert` of the lines that have come so far. Only LF ends one, as in SentencePiece; "" is stdin."""
    for path in files:
        where, number = path or "stdin", 0
        with wrap_os_errors(where, "read"), open(path or sys.stdin.fileno(), "rb", 0, closefd=bool(path)) as file:
            for lines in _read_whole_lines(file.read):
                block = []
                for line in lines:
                    number += 1
                    try:
                        block.append(convert(line.decode()))
                    except (VocableError, UnicodeDecodeError) as error:
                        cause = error if isinstance(error, VocableError) else "the line is not UTF-8"
                        raise FormatError(f"{where}:{number}: {cause}") from None
                yield block


def _read_whole_lines(read: Callable[[int], bytes]) -> Iterator[list[bytearray]]:
    rest = bytearray()
    while data := read(1 << 18):
        rest += data
        if b"\n" in data:
            *lines, rest = rest.split(b"\n")
            yield lines
    if rest:
        yield [rest]


if __name__ == "__main__":
    if hasattr(signal, "SIGPIPE"):  # `spm_encode | head` ends quietly
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main(sys.argv[1], sys.argv[2:]))
