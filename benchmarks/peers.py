"""The other tokenizers, each behind the same calls. Install them from benchmarks/requirements.txt."""

import builtins
import json
import re
import sys
from collections import namedtuple
from pathlib import Path

# `file` encodes the lines of a file, where a library has a call for that.
Calls = namedtuple("Calls", "encode batch decode file", defaults=[None])
# Left to themselves, gigatoken and nanotoken keep to one core in a worker process, which is where every pass runs.
ALL_CORES = {"parallel": True}


def vocable_calls(path):
    import vocable

    tok = vocable.load(path)
    return Calls(tok.encode, tok.encode_batch, tok.decode, tok.encode_file)


def sentencepiece_calls(path):
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(model_file=path)
    return Calls(processor.encode, processor.encode, processor.decode)


def byte_letters():
    """icefall's letter for each byte."""
    from vocable import vocabulary

    return vocabulary.byte_letters("icefall").replace("▁", " ")


def recipe_letterer():
    """Return what icefall's recipes do to a text before sentencepiece gets it."""
    from vocable.patterns import WIDE_CJK, character_class

    cjk, letters = re.compile(f"([{character_class(WIDE_CJK)}])"), byte_letters()
    return lambda text: (
        " ".join(" ".join(cjk.split(text.upper())).split()).encode().decode("latin-1").translate(letters)
    )


def recipe_calls(path):
    """Byte BPE as icefall's recipes run it: byte letters in Python, then sentencepiece."""
    inner, lettered = sentencepiece_calls(path), recipe_letterer()
    to_bytes = {ord(letter): byte for byte, letter in enumerate(byte_letters())} | {ord("⁇"): ord(" ")}
    return Calls(
        lambda text: inner.encode(lettered(text)),
        lambda texts: inner.batch(list(map(lettered, texts))),
        lambda ids: inner.decode(ids).translate(to_bytes).encode("latin-1").decode(errors="ignore"),
    )


def tokenizers_calls(path):
    from tokenizers import Tokenizer

    compiled, bare = Tokenizer.from_file(path).compile(), {"add_special_tokens": False}
    return Calls(
        lambda text: compiled.encode(text, add_special_tokens=False).ids,
        lambda texts: compiled.encode_batch(texts, **bare),
        compiled.decode,
    )


def tiktoken_calls(path):
    """For a tokenizer.json of GPT-2's shape, whose ids are also its ranks."""
    from tiktoken import Encoding
    from tiktoken_ext.openai_public import r50k_pat_str

    from vocable.vocabulary import unspell

    document = json.loads(Path(path).read_bytes())
    if document["pre_tokenizer"]["type"] != "ByteLevel":
        raise ValueError("tiktoken cannot express this pre-tokenizer")
    ranks = {unspell(token, "gpt2"): rank for token, rank in document["model"]["vocab"].items()}
    encoding = Encoding("peer", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={})
    # Its own batch call, on a thread pool, is slower than this for short texts.
    return Calls(encoding.encode_ordinary, lambda texts: list(map(encoding.encode_ordinary, texts)), encoding.decode)


def gigatoken_calls(path):
    import gigatoken

    whole = gigatoken.Tokenizer(path) if path.endswith(".json") else gigatoken.Tokenizer.from_sentencepiece(path)
    encode, decode = whole.backend.encode, whole.backend.decode
    return Calls(
        lambda text: encode(text).tolist(),
        lambda texts: whole.encode_batch(texts, **ALL_CORES),
        lambda ids: decode(ids).decode(),
        lambda file: whole.encode_files(gigatoken.TextFileSource([file], separator="\n"), **ALL_CORES),
    )


def nanotoken_calls(path):
    import nanotoken

    whole, options = nanotoken.Tokenizer(path), {"add_special_tokens": False} | ALL_CORES
    encode = whole.backend.encode
    return Calls(
        lambda text: encode(text, False).tolist(),
        lambda texts: whole.encode_batch(texts, **options),
        whole.backend.decode,
        lambda file: whole.encode_files(nanotoken.TextFileSource([file], separator="\n"), **options),
    )


def tokie_calls(path):
    import tokie

    peer = tokie.Tokenizer.from_json(path)
    return Calls(lambda text: peer.encode(text, False).ids, lambda t: peer.encode_batch_flat(t, False), peer.decode)


def fastokens_calls(path):
    import fastokens

    peer = fastokens.Tokenizer.from_file(path)
    return Calls(lambda text: peer.encode(text).ids, peer.encode_batch_flat, peer.decode)


def kitoken_calls(path):
    import kitoken

    # It needs this to be the module, as it is in a script. A spawned process has a dict there.
    sys.modules["__main__"].__builtins__ = builtins
    peer = kitoken.Kitoken.from_file(path)
    return Calls(peer.encode, peer.encode_all, lambda ids: peer.decode(ids).decode())


def calls(library, path):
    """Open the model at `path` with one library."""
    return globals()[f"{library}_calls"](str(path))


def rivals(path):
    """Return the libraries that may open this model. The first is the format's own, which defines the ids."""
    import vocable

    if str(path).endswith(".json"):
        if json.loads(Path(path).read_bytes())["model"].get("max_input_chars_per_word"):
            return ["tokenizers", "nanotoken", "tokie", "kitoken"]
        return ["tokenizers", "tiktoken", "gigatoken", "tokie", "fastokens", "kitoken"]
    is_byte_bpe = vocable.load(path).spec.vocabulary.spelling == "icefall"
    return ["recipe"] if is_byte_bpe else ["sentencepiece", "gigatoken", "kitoken"]
