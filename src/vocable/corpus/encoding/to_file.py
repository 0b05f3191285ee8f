"""Encoding a whole corpus to a file."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, BinaryIO, NamedTuple

from vocable._io import inputs
from vocable._io.atomic import atomic_write, is_stream
from vocable._io.compression import compress_bytes, decompress, suffix_of
from vocable._io.files import StrPath
from vocable._io.output_names import choose_format
from vocable._io.sinks import Sink
from vocable._native import _core
from vocable._util.options import option
from vocable._util.public import publish
from vocable.corpus.block import Block
from vocable.corpus.encoding import writers
from vocable.corpus.encoding.indexed import indexed_writer
from vocable.corpus.loss import CorpusLoss
from vocable.corpus.parallel.mapping import map_blocks
from vocable.corpus.reading.corpus import CorpusLike, as_corpus
from vocable.engine.base import AllowSpecial, BaseTokenizer
from vocable.engine.batch import Batch
from vocable.errors import UsageError, VocableWarning, shown

_RENDERERS: dict[str, Callable[[writers.Rows], Any]] = {
    "text": writers.render_text,
    "jsonl": writers.render_jsonl,
    "parquet": writers.render_parquet,
    "npy": writers.render_npy,
    "bin": writers.render_npy,
}
_ARRAYS = ("npy", "bin")


@dataclass
class Encoded:
    """What `encode_corpus` wrote.

    Attributes:
        lines: The number of rows.
        tokens: The number of ids.
        loss: The unknown and dropped text. It is false if there is none.
    """

    lines: int = 0
    tokens: int = 0
    loss: CorpusLoss = field(default_factory=CorpusLoss)

    def add(self, later: "Encoded") -> None:
        """Count the rows that follow too.

        Args:
            later: The counts of those rows.

        Examples:
            >>> total = vocable.corpus.Encoded(lines=1)
            >>> total.add(vocable.corpus.Encoded(lines=2))
            >>> total.lines
            3
        """
        self.lines += later.lines
        self.tokens += later.tokens
        self.loss.add(later.loss)


@dataclass
class EncodedParts(Encoded):
    """What `encode_parts` left in its folder.

    Attributes:
        parts: The number of parts.
        reused: The number of those that an earlier run had left whole.
    """

    parts: int = 0
    reused: int = 0  # those that an earlier run had left whole


class Plan(NamedTuple):
    """How rows are encoded and written."""

    format: str
    compression: str | None  # a suffix
    tokens: bool
    dtype: str | None
    options: dict[str, Any]  # for encoding
    eod: int | None = None  # the id after each row
    is_default: bool = False  # the format is text only because nothing named another

    def check(self, tokenizer: BaseTokenizer) -> None:
        """Raise UsageError unless `tokenizer` can be written so."""
        if self.format not in _RENDERERS:
            raise UsageError(f"the output format must be one of {', '.join(_RENDERERS)}, not {shown(self.format)}")
        if self.compression and self.format in (*_ARRAYS, "parquet"):
            raise UsageError(f"only text and JSON lines can be written compressed, and this is {self.format}")
        if self.format in _ARRAYS and self.tokens:
            raise UsageError(f"{self.format} holds ids only. For tokens, write text, JSON lines or parquet.")
        if self.dtype not in (None, *writers.NPY_TYPES):
            raise UsageError(f"dtype must be one of {', '.join(writers.NPY_TYPES)}, not {shown(self.dtype)}")
        if self.dtype and self.format not in _ARRAYS:
            raise UsageError(f"only npy and bin output takes {option('dtype')}, and this is {self.format}")
        if self.dtype == "uint16" and tokenizer.id_limit() > 1 << 16:
            raise UsageError(
                f"uint16 holds ids up to 65,535, but this tokenizer's go up to {tokenizer.id_limit() - 1:,}. "
                f"Pass {option(dtype='int32')}."
            )
        tokenizer.encode("", **self.options)  # a tokenizer that cannot encode fails now, even on an empty corpus

    @property
    def marks_keyless(self) -> bool:
        """Whether a row with no key must start with a tab once an earlier row has had a key."""
        return self.format == "text" and not self.tokens


def choose_dtype(tokenizer: BaseTokenizer, format: str, dtype: str | None) -> str | None:
    """Return `dtype`, or for bin the narrowest that holds the ids, which is what its readers expect."""
    return dtype or (None if format != "bin" else "uint16" if tokenizer.id_limit() <= 1 << 16 else "int32")


def find_eod(tokenizer: BaseTokenizer, eod: bool | str) -> int | None:
    """Return the id that the `eod` argument means, if any. Raises UsageError."""
    if not isinstance(eod, str) and not eod:
        return None
    if (found := tokenizer.symbol_table.get(eod) if isinstance(eod, str) else tokenizer.eos_id) is None:
        lack = f"no token {shown(eod)}" if isinstance(eod, str) else "no token that its files name as the end of a text"
        raise UsageError(f"this tokenizer has {lack}. Name the token that ends a document, such as </s>.")
    return found


class Rendered(NamedTuple):
    """One block, ready to be written."""

    data: Any  # what a writer takes
    done: Encoded
    has_keys: bool
    caveats: dict[str, str]  # by kind, so that each is given once


def encode_corpus(
    tokenizer: BaseTokenizer,
    corpus: CorpusLike,
    target: "StrPath | BinaryIO",
    *,
    format: str | None = None,
    tokens: bool = False,
    dtype: str | None = None,
    allow_special: AllowSpecial = False,
    add_special: bool = False,
    eod: bool | str = False,
    jobs: int | None = None,
    client: object = None,
) -> Encoded:
    """Write the ids of every utterance, empty ones too, in order and with their keys, in constant memory.

    In text, a tab follows a key that could pass for part of its row, such as `101`, and starts a row that has no key
    where others do. For npy, an existing `.keys.txt` or `.offsets.npy` that the new ids do not replace, or that fits
    no earlier array of ids, is renamed to end in `.old`.

    "bin" is Megatron's indexed dataset: the ids alone, and beside them a `.idx` in which each row is a document. JSON
    lines of `messages` go through `Tokenizer.encode_chat`, with a record's `tools`, `documents` and
    `chat_template_kwargs`. Their ids and masks are written as JSON lines or Parquet.

    Args:
        tokenizer: The tokenizer.
        corpus: A `Corpus`, a path, several paths or an iterable of texts.
        target: A path, which is written atomically, or a binary stream.
        format: "text", "jsonl", "parquet", "npy" or "bin". By default the suffix says which, and a further .gz, .xz,
            .bz2 or .zst compresses the first two.
        tokens: Write tokens instead of ids in text, and beside them in JSON lines and Parquet.
        dtype: For npy, "int32" (the default), or "uint16" for half the size if no id is over 65,535. For bin,
            the default is the smaller that fits.
        allow_special: The special tokens to find in the text, as in `Tokenizer.encode`.
        add_special: Add the tokenizer's special tokens around each text, as in `Tokenizer.encode`.
        eod: Put the tokenizer's `eos_id` after each text, or the token that this spells.
        jobs: The number of local cores to use; all by default. It does not change the result.
        client: A Dask client or a scheduler's address, to run on that cluster. It does not change the result.

    Raises:
        UsageError: `target` is one of the corpus's files or is named for another format, such as `labels.srt`, or the
            vocabulary does not fit `dtype`.

    Examples:
        >>> tok = vocable.train(["hello world"], kind="char")
        >>> vocable.corpus.encode_corpus(tok, ["hello", "world"], "labels.jsonl").tokens
        10
    """
    corpus = as_corpus(corpus)
    path = os.fspath(target) if isinstance(target, str | os.PathLike) else None
    is_default, format = format is None, choose_format(path, format, _RENDERERS, "text")
    options = {"allow_special": allow_special, "add_special": add_special}
    plan = Plan(
        format,
        suffix_of(path or ""),
        tokens,
        choose_dtype(tokenizer, format, dtype),
        options,
        find_eod(tokenizer, eod),
        is_default,
    )
    plan.check(tokenizer)
    if format in _ARRAYS and (path is None or is_stream(path)):
        raise UsageError(f"{format} output is several files, so it needs a file's name, such as ids.{format}")
    blocks = map_blocks(render_block, corpus, tokenizer, plan, jobs=jobs, client=client)
    with inputs.protect(corpus.paths), closing(blocks):
        return write_blocks(blocks, target, plan, partial(warn_once, set()))


def write_blocks(
    blocks: Iterable[Rendered],
    target: "StrPath | BinaryIO",
    plan: Plan,
    note: Callable[[dict[str, str]], object],
    *,
    after_keys: bool = False,
) -> Encoded:
    """Write `blocks` as one file, and give `note` the caveats of each. With `after_keys`, an earlier row had a key."""
    total = Encoded()
    with _open_writer(target, plan) as write:
        for block in blocks:
            is_ambiguous = after_keys and not block.has_keys and plan.marks_keyless
            write(_mark_keyless(block.data, plan) if is_ambiguous else block.data)
            after_keys |= block.has_keys
            total.add(block.done)
            note(block.caveats)
        if plan.compression and not total.lines:
            write(compress_bytes(b"", plan.compression))
    return total


def warn_once(warned: set[str], caveats: dict[str, str]) -> None:
    """Warn of each kind of caveat that is not yet in `warned`, and add it."""
    for kind in sorted(caveats.keys() - warned):
        warnings.warn(caveats[kind], VocableWarning, stacklevel=4)
        warned.add(kind)


@contextmanager
def _open_writer(target: "StrPath | BinaryIO", plan: Plan) -> Iterator[writers.Write]:
    if isinstance(target, str | os.PathLike) and plan.format in _ARRAYS:
        with (writers.npy_writer if plan.format == "npy" else indexed_writer)(
            os.fspath(target), plan.dtype or "int32"
        ) as write:
            yield write
        return
    # Workers compress their own blocks.
    with atomic_write(target, compress=False) if isinstance(target, str | os.PathLike) else Sink(target) as file:
        if plan.format == "parquet":
            with writers.parquet_writer(file, has_tokens=plan.tokens) as write:
                yield write
        else:
            yield file.write


def render_block(block: Block, tokenizer: BaseTokenizer, plan: Plan) -> Rendered:
    """Encode one block, and return it as its writer takes it."""
    batch = block.encode(tokenizer, loss=True, **plan.options)
    loss, masks = CorpusLoss.of(block, batch, tokenizer), None
    if block.chats is not None:
        plan = plan._replace(format="jsonl") if plan.is_default and plan.format == "text" else plan
        batch, masks = _encode_chats(block, tokenizer, plan)
    if plan.eod is not None:
        batch = _append_id(batch, plan.eod)
    tokens = _list_tokens(block, batch, tokenizer, plan) if plan.tokens else None
    known = tokenizer.symbol_table if tokens else ()
    data = _RENDERERS[plan.format](writers.Rows(batch, block.keys, tokens, known, plan.dtype or "int32", masks))
    caveats = {}
    if plan.format in ("text", "npy") and (key := writers.key_with_blank(block.keys or ())):
        caveats["keys"] = f"blanks in keys such as {shown(key)} are written as %20, which decode reads back."
    done = Encoded(len(batch), batch.native.id_count(), loss)
    data = compress_bytes(data, plan.compression) if plan.compression else data
    return Rendered(data, done, bool(block.keys), caveats)


def _encode_chats(block: Block, tokenizer: BaseTokenizer, plan: Plan) -> tuple[Batch, list[list[int]]]:
    from vocable.corpus.encoding.chats import encode_chats

    if plan.format not in ("jsonl", "parquet"):
        raise UsageError(
            f"{block.source} holds chats, and {plan.format} has no place for their masks. Write jsonl or parquet."
        )
    if plan.eod is not None or any(plan.options.values()):
        raise UsageError(f"{block.source} holds chats, whose template alone puts special tokens in")
    return encode_chats(block, tokenizer)


def _append_id(batch: Batch, token_id: int) -> Batch:
    import numpy as np

    ids, offsets = np.insert(batch.ids, batch.offsets[1:], token_id), batch.offsets + np.arange(len(batch) + 1)
    return Batch(_core.Rows.from_bytes(ids.tobytes(), offsets.tobytes()), batch.loss)


def _mark_keyless(data: bytes, plan: Plan) -> bytes:
    """Return lines of ids with a tab before each, which says that they have no key although earlier lines do."""
    text = b"".join(decompress([data], 1 << 20, where="")) if plan.compression else data
    text = b"\t" + text[:-1].replace(b"\n", b"\n\t") + b"\n"
    return compress_bytes(text, plan.compression) if plan.compression else text


def _list_tokens(block: Block, batch: Batch, tokenizer: BaseTokenizer, plan: Plan) -> list[list[str]]:
    """Return each row's tokens. Unknown text keeps its spelling; dropped text is left out, as in the ids."""
    rows = list(map(tokenizer.ids2tokens, batch))
    if batch.loss and batch.loss.unknown:
        texts = block.texts()
        for row in batch.loss.rows:
            spelled = [token.text for token in tokenizer.explain(texts[row], **plan.options) if token.id is not None]
            rows[row][: len(spelled)] = spelled
    return rows


publish("vocable.corpus", Encoded, EncodedParts)
