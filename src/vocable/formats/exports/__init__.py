"""Writing a tokenizer for another tool, with proof that its ids hold."""

import os
import warnings
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

from vocable import _moved
from vocable._support.atomic import write_bytes
from vocable._support.files import StrPath
from vocable._support.output_names import choose_format
from vocable.errors import UnsupportedError, UsageError, VocableWarning, WrongTypeError, shown
from vocable.formats import TARGETS
from vocable.formats.exports import _to_file, _to_folder, _to_toolkit, _to_transformers, _whisper, proof
from vocable.formats.exports._folder_writer import write_tokenizer_folder
from vocable.formats.exports.draft import not_held
from vocable.tokenizer import Tokenizer

_DRAFTS = {
    "sentencepiece": _to_file.to_sentencepiece,
    "huggingface": _to_file.to_huggingface,
    "transformers": _to_transformers.to_transformers,
    "tiktoken": _to_file.to_tiktoken,
    "dlib": _to_file.to_dlib,
    "table": _to_file.to_table,
    "vocab": _to_file.to_vocab,
    "wenet": _to_folder.to_wenet,
    "sherpa-onnx": _to_folder.to_sherpa_onnx,
    "espnet": _to_toolkit.to_espnet,
    "nemo": _to_toolkit.to_nemo,
    "fairseq": _to_toolkit.to_fairseq,
    "runtime": _to_file.to_runtime,
    "vocable": _to_file.to_vocable,
}


class Export(NamedTuple):
    """What an export proved, and what it leaves to whoever uses the file."""

    probes: int  # built-in texts that gave the same ids; 0 where the proof is the same piece at each id
    verified: int  # the caller's texts that did
    left_to_caller: tuple[str, ...]  # steps that the format does not hold; the proof included them


def export(tok: Tokenizer, target: StrPath | BinaryIO, format: str, *, verify: Iterable[str] = ()) -> Export:
    """Do what `Tokenizer.export` describes."""
    if format not in TARGETS:
        raise UsageError(f"format must be one of {', '.join(TARGETS)}, not {shown(format)}")
    if isinstance(verify, str | bytes) or not isinstance(verify, Iterable):
        raise WrongTypeError(f"verify needs lines of text, such as a list or a Corpus, not {shown(verify)}")
    choose_format(target, format, TARGETS, format)
    try:
        if format in ("huggingface", "transformers", "tiktoken"):
            _whisper.check_order(tok.spec)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", VocableWarning)  # about the source, and given when it was loaded
            draft = _DRAFTS[format](tok.spec)
            copy = draft.copy and Tokenizer(draft.copy)
        probes, verified = proof.same_ids(tok, copy, verify) if copy else (0, 0)
    except UnsupportedError as error:
        raise UnsupportedError(f"cannot export {tok.spec.family} to {format}: {error}") from None
    if isinstance(draft.content, bytes):
        write_bytes(target, draft.content)
    elif isinstance(target, str | os.PathLike):
        write_tokenizer_folder(target, draft.content, tok.spec)
    else:
        raise UsageError(f"{format} is a folder of files, so it needs a path, not a stream")
    for caveat in draft.caveats:
        warnings.warn(caveat, VocableWarning, stacklevel=3)
    return Export(probes, verified, (*draft.left_to_caller, *(not_held(tok.spec, draft.copy) if draft.copy else ())))


_moved.forward(__name__)
