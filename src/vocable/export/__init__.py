"""Writing a tokenizer for another tool, with a round-trip check of its ids."""

import os
import warnings
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

from vocable._io.atomic import write_bytes
from vocable._io.files import StrPath
from vocable._io.output_names import choose_format
from vocable.engine.base import BaseTokenizer
from vocable.errors import UnsupportedError, UsageError, VocableWarning, WrongTypeError, shown
from vocable.export import (
    espnet_nemo_fairseq,
    round_trip,
    single_files,
    transformers_folder,
    wenet_sherpa,
    whisper_order,
)
from vocable.export.draft import list_lost_parts
from vocable.export.folder_writer import write_tokenizer_folder
from vocable.formats import TARGETS

_DRAFTS = {
    "sentencepiece": single_files.to_sentencepiece,
    "huggingface": single_files.to_huggingface,
    "transformers": transformers_folder.to_transformers,
    "tiktoken": single_files.to_tiktoken,
    "dlib": single_files.to_dlib,
    "table": single_files.to_table,
    "vocab": single_files.to_vocab,
    "wenet": wenet_sherpa.to_wenet,
    "sherpa-onnx": wenet_sherpa.to_sherpa_onnx,
    "espnet": espnet_nemo_fairseq.to_espnet,
    "nemo": espnet_nemo_fairseq.to_nemo,
    "fairseq": espnet_nemo_fairseq.to_fairseq,
    "runtime": single_files.to_runtime,
    "vocable": single_files.to_vocable,
}


class Export(NamedTuple):
    """What an export's round-trip check covered, and what it leaves to whoever uses the file."""

    probes: int  # built-in texts that gave the same ids; 0 if only the token at each id was compared
    verified: int  # the caller's texts that did
    left_to_caller: tuple[str, ...]  # steps that the format does not hold; the round-trip check included them


def export(tok: BaseTokenizer, target: StrPath | BinaryIO, format: str, *, verify: Iterable[str] = ()) -> Export:
    """Do what `Tokenizer.export` describes."""
    if format not in TARGETS:
        raise UsageError(f"format must be one of {', '.join(TARGETS)}, not {shown(format)}")
    if isinstance(verify, str | bytes) or not isinstance(verify, Iterable):
        raise WrongTypeError(f"verify needs lines of text, such as a list or a Corpus, not {shown(verify)}")
    choose_format(target, format, TARGETS, format)
    try:
        if format in ("huggingface", "transformers", "tiktoken"):
            whisper_order.check_order(tok.spec)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", VocableWarning)  # about the source, and given when it was loaded
            draft = _DRAFTS[format](tok.spec)
            copy = draft.copy and BaseTokenizer(draft.copy)
        probes, verified = round_trip.compare_ids(tok, copy, verify) if copy else (0, 0)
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
    return Export(
        probes, verified, (*draft.left_to_caller, *(list_lost_parts(tok.spec, draft.copy) if draft.copy else ()))
    )
