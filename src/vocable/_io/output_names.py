"""The one table from an output's name to the formats that it may hold, for every command and writer."""

import os
from collections.abc import Collection
from fnmatch import fnmatchcase

from vocable._io.compression import bare_name
from vocable.errors import UsageError

_RESULTS = ("json", "sherpa", "sherpa-onnx")
# The first pattern that matches a name decides. Its first format is the usual one. A name with no format belongs to
# another program's files, and one that is not here may hold anything.
_FORMATS = {
    "tokenizer.json": ("huggingface",),
    "vocable.json": ("vocable",),
    "tokenizer.model": ("sentencepiece", "tiktoken"),  # Llama 3 gives its ranks this name
    "tokens.txt": ("table", "tiktoken"),  # as does sherpa-onnx, for Whisper
    "units.txt": ("table",),
    "*.model": ("sentencepiece",),
    "*.bpemodel": ("sentencepiece",),
    "*.tiktoken": ("tiktoken",),
    "*.vocable": ("runtime",),
    "*.vocab": ("dlib", "vocab"),
    "*.dat": ("dlib", "text"),
    "*.json": ("vocable", "huggingface", *_RESULTS, "jsonl", "nemo"),
    "*.jsonl": ("jsonl", *_RESULTS, "lhotse", "nemo"),
    "*.ndjson": ("jsonl", *_RESULTS),
    "*.txt": ("text", "ids", "table", "vocab", "tiktoken", "keywords", "ctm", "jsonl", *_RESULTS),
    "*.srt": ("srt",),
    "*.vtt": ("vtt",),
    "*.ctm": ("ctm",),
    "*.textgrid": ("textgrid",),
    "*.npy": ("npy",),
    "*.bin": ("bin", "dlib"),
    "*.gguf": ("gguf",),
    "*.parquet": ("parquet",),
    "*.html": ("html",),
    **{f"*.{suffix}": () for suffix in ("arrow", "csv", "idx", "nemo", "npz", "onnx", "pt", "yaml")},
}


def formats_for(path: object) -> tuple[str, ...] | None:
    """Return the formats that a file of this name may hold, the usual one first; None if it may hold any.

    A suffix for compression and letter case do not count. What is no path, such as a stream, may hold any.

    >>> formats_for("out/Talk.SRT.gz"), formats_for("labels")
    (('srt',), None)
    """
    if not isinstance(path, str | os.PathLike):
        return None
    name = bare_name(os.fspath(path))
    return next((formats for pattern, formats in _FORMATS.items() if fnmatchcase(name, pattern)), None)


def choose_format(path: object, asked: str | None, offered: Collection[str], default: str) -> str:
    """Return the format to write to `path`: the one `asked` for, or else the one of `offered` that its name means.

    It is `default` where the name means none. Raises UsageError if the name means another format than the one asked
    for, or only formats that are not offered.

    >>> choose_format("talk.srt", None, ["text", "srt"], "text"), choose_format("talk", None, ["text", "srt"], "text")
    ('srt', 'text')
    """
    allowed = formats_for(path)
    if allowed is None:
        return asked or default
    fitting = [format for format in allowed if format in offered]
    if asked is None and fitting:
        return default if default in fitting else fitting[0]
    if asked is not None and asked in allowed:
        return asked
    meaning = f"the {' or '.join((fitting or allowed)[:2])} format" if allowed else "another program's format"
    written = f"would get {asked}" if asked else f"only {', '.join(offered)} can be written here"
    raise UsageError(f"{path}: this name means {meaning}, but {written}. Choose another name.")
