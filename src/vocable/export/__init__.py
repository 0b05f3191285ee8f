"""Writing a tokenizer for another tool, with a round-trip check of its ids.

`convert` prints the steps that are left to the caller, and the proof includes them. No other step is ever left out:
a model loaded with `case="upper"` does not export to SentencePiece, which has no such step, and neither does a
table of characters with that step export to `table`. A template, or a toolkit's own tidying of decoded text, is
left to the caller where the target has no place for it.

WeNet's YAML names `<sos>` and `<eos>`, or Whisper's special tokens, as WeNet's models look them up. Merges are
written as `"a b"`, which tokenizers before 0.20 needs, unless a token holds a space.

What counts is a tokenizer's parts, not where it came from: a trained `unigram`, `bpe`, `bbpe`, `char`, `bytelevel`
or `dlib` vocabulary exports like its row. No table can hold a token with a tab or a line end, WeNet's can hold no
whitespace at all, and `vocab` cannot hold gaps in the ids. A SentencePiece model goes to WeNet as `tokenizer:
sentencepiece`, since WeNet's `bpe` upper-cases and cuts at CJK.

A file's name means its format, in every command and in `save` and `export`. `x.model` is always SentencePiece's,
`x.vocable` the C library's, `x.tiktoken` a rank file, `tokenizer.json` Hugging Face's, and `tokens.txt` a table.
The same holds for results: `.srt`, `.vtt`, `.ctm`, `.npy`, `.parquet`, `.jsonl` and `.html`. Asking for another
format under such a name is an error. Two names may also hold a rank file, as Llama 3's `tokenizer.model` and
Whisper's `tokens.txt` do.
"""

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
    gguf_file,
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
    "gguf": gguf_file.to_gguf,
    "wenet": wenet_sherpa.to_wenet,
    "sherpa-onnx": wenet_sherpa.to_sherpa_onnx,
    "espnet": espnet_nemo_fairseq.to_espnet,
    "nemo": espnet_nemo_fairseq.to_nemo,
    "fairseq": espnet_nemo_fairseq.to_fairseq,
    "runtime": single_files.to_runtime,
    "vocable": single_files.to_vocable,
}


class Export(NamedTuple):
    """What an export's round-trip check covered, and what it leaves to whoever uses the file.

    Attributes:
        probes: How many built-in texts gave the same ids. It is 0 if only the token at each id was compared.
        verified: How many of the caller's texts gave the same ids.
        left_to_caller: The steps that the format does not hold. The round-trip check included them.
    """

    probes: int
    verified: int
    left_to_caller: tuple[str, ...]


def export(tok: BaseTokenizer, target: StrPath | BinaryIO, format: str, *, verify: Iterable[str] = ()) -> Export:
    """Do what `Tokenizer.export` describes."""
    if format not in TARGETS:
        raise UsageError(f"format must be one of {', '.join(TARGETS)}, not {shown(format)}")
    if isinstance(verify, str | bytes) or not isinstance(verify, Iterable):
        raise WrongTypeError(f"verify needs lines of text, such as a list or a Corpus, not {shown(verify)}")
    choose_format(target, format, TARGETS, format)
    draft = None
    try:
        if format in ("huggingface", "transformers", "tiktoken"):
            whisper_order.check_order(tok.spec)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", VocableWarning)  # about the source, and given when it was loaded
            draft = _DRAFTS[format](tok.spec)
            copy = draft.copy and BaseTokenizer(draft.copy)
        probes, verified = round_trip.compare_ids(tok, copy, verify, draft.probes) if copy else (0, 0)
    except UnsupportedError as error:
        advice = f"\n{draft.advice}" if draft and draft.advice else ""
        raise UnsupportedError(f"cannot export {tok.spec.family} to {format}: {error}{advice}") from None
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
