"""SpeechBrain's label files, and the SentencePiece model that it saves as tokenizer.ckpt.

The reference is speechbrain 1.1. Each character is a label, the space too. Without an `unk_label`, `encode` raises
on an unknown character, as SpeechBrain does. For `tokenizer.ckpt`, `blank_index`, `bos_index` and `eos_index` are
taken from `hyperparams.yaml`.
"""

import re
from dataclasses import replace

from vocable import patterns
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.sentencepiece import model_file
from vocable.formats.source_file import File
from vocable.formats.tables import symbols
from vocable.formats.toolkits import common
from vocable.spec import NO_ID, Characters, Decoder, Spec, Split, Unknown, Words

FILES = ("tokenizer.ckpt", "label_encoder.txt", "label_encoder.ckpt")
_ESCAPE = r"""\\(?:[\\'"nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})"""
_STRING = re.compile(rf"""'(?:[^'\\]|{_ESCAPE})*'|"(?:[^"\\]|{_ESCAPE})*\"""")  # as `repr` writes one
_RULE = "=" * 16


def recognise(file: File) -> Match:
    """Identify a label file by its first line. In a folder, a SentencePiece model named tokenizer.ckpt counts too."""
    is_model = file.siblings and file.name == "tokenizer.ckpt" and model_file.recognise(file)
    return Match.CERTAIN if is_model or re.match(rb"(['\"].*['\"]|\w+)\s+=>\s+[0-9]", file.text_head) else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a label file or a model. Labels are parsed, never evaluated.

    Raises FormatError with the line, LimitError, or UnsupportedError for a label that is not a string.
    """
    if model_file.recognise(file):
        return _read_model(file)
    ids, settings = _parse(file)
    table = symbols.from_mapping(ids, where=file.where)
    for key, label in settings.items():
        if label not in ids:
            raise FormatError(f"{file.where}: {key} is {shown(label)}, which is not among the labels")
    unknown = ids[settings["unk_label"]] if "unk_label" in settings else NO_ID
    roles = {role: settings[f"{role}_label"] for role in ("blank", "bos", "eos") if f"{role}_label" in settings}
    spec = Spec(
        "SpeechBrain char",
        table.vocabulary(),
        (),
        Characters(),
        Unknown(unknown, refuse=unknown == NO_ID),
        special=table.special(settings.values()),
        roles=table.roles(**roles),
    )
    if all(len(label) == 1 or label in settings.values() or re.fullmatch("<.+>", label) for label in ids):
        return spec
    split = Split(patterns.PYTHON_WHITESPACE, "removed")
    words = replace(
        spec, family="SpeechBrain labels", steps=(split,), segmenter=Words(), decoder=Decoder(separator=" ")
    )
    return common.unless_approximate(words, f"{file.where} has labels that are not characters", options)


def _read_model(file: File) -> Spec:
    spec = common.read_model(file)
    # Searched, not parsed: HyperPyYAML's tags name code to run.
    text = params.data if (params := file.beside("hyperparams.yaml")) else b""
    found = re.findall(rb"(?m)^(blank|bos|eos|pad)_index: *([0-9]{1,9})\s", text + b"\n")
    roles = dict(spec.roles) | {role.decode(): int(i) for role, i in found if int(i) < len(spec.vocabulary)}
    return replace(spec, family=f"SpeechBrain {spec.family.split()[-1]}", roles=tuple(roles.items()))


def _parse(file: File) -> tuple[dict[str, int], dict[str, str]]:
    ids: dict[str, int] = {}
    settings: dict[str, str] | None = None
    for number, line in enumerate(symbols.table_lines(file.data, where=file.where), 1):
        here, line = f"{file.where}:{number}", line.strip(" \t\r")
        left, arrow, right = (part.strip(" \t") for part in line.rpartition("=>"))
        if line == _RULE:
            settings = settings or {}
        elif arrow and settings is not None:
            if (key := _parse_string(left, here)).endswith("_label"):
                settings[key] = _parse_string(right, here)
        elif arrow and re.fullmatch("[0-9]{1,18}", right):
            if (label := _parse_string(left, here)) in ids:
                raise FormatError(f"{here}: {shown(label)} is listed twice")
            ids[label] = int(right)
        elif line:
            raise FormatError(f"{here}: expected a label and its id, like \"'a' => 1\", but found {shown(line)}")
    return ids, settings or {}


def _parse_string(literal: str, where: str) -> str:
    if not _STRING.fullmatch(literal):
        raise UnsupportedError(f"{where}: the label {shown(literal)} is not a string in quotes")
    return literal[1:-1].encode("latin-1", "backslashreplace").decode("unicode_escape")
