"""Small tokenizers of the kinds that recognizers use."""

import dataclasses
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np
import pytest
from support import ROOT, SHARED

import vocable
from vocable.formats.tables import tiktoken, whisper_tokens

TRANSCRIPTS = ROOT / "examples" / "data" / "transcripts.txt"
LINES = TRANSCRIPTS.read_text(encoding="utf-8").splitlines()


def table(*tokens, **options):
    return vocable.load("".join(f"{token} {i}\n" for i, token in enumerate(tokens)).encode(), **options)


def with_decoder(tok, **rules):
    return vocable.Tokenizer(dataclasses.replace(tok.spec, decoder=dataclasses.replace(tok.spec.decoder, **rules)))


def ctc_frames(tok, heard, blank=0):
    """Return the log probabilities of a model that hears each list of ids, and each list's first and end frame."""
    path, extents = [blank] * 3, []
    for ids in heard:
        extents.append((len(path), len(path) + 3 * len(ids) - 1))
        path += [frame for token in ids for frame in (token, token, blank)] + [blank] * 2
    log_probs = np.full((len(path), max(tok.id_limit(), blank + 1)), -15, np.float32)
    log_probs[range(len(path)), path] = np.log(0.9)
    return log_probs, extents


@cache
def trained(kind):
    """Return a tokenizer as icefall's recipes train it: <blk>, <sos/eos> and <unk> are 0, 1 and 2."""
    if kind == "char":  # the preset would drop the spaces
        return vocable.train(TRANSCRIPTS, kind=kind, special_tokens=["<blk>", "<sos/eos>", "<unk>"])
    return vocable.train(TRANSCRIPTS, kind=kind, vocab_size=400, preset="icefall")


@cache
def small_whisper():
    """Return the 256 bytes and a few words, with Whisper's special tokens after them."""
    tokens = [bytes([byte]) for byte in range(256)] + [b" a", b"bb", "你好".encode(), "你".encode() + b"\xe5"]
    special = whisper_tokens.special_tokens(len(tokens))
    return vocable.Tokenizer(tiktoken.build(tokens, "gpt2", special, family="small Whisper", where="a test"))


def whisper_vocab(multilingual=True):
    """Return Whisper's real rank file, or None to get it from the Hub. Skips the test if neither can be had."""
    from vocable.formats.toolkits import whisper

    path = SHARED / "data/models/whisper" / ("multilingual.tiktoken" if multilingual else "gpt2.tiktoken")
    if path.exists():
        return path
    try:
        whisper.read(multilingual)
    except vocable.FileError as error:
        pytest.skip(f"cannot download Whisper's vocabulary: {error}")
    return None


@cache
def _pool():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def in_worker(method, *args):
    """Return what a bound method gives in a spawned process, which gets its object by pickle."""
    return _pool().submit(method, *args).result()
