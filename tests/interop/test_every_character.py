"""Unicode scalar values, alone and between letters, get the ids that the reference gives them.

`make unicode` tries them all, which takes minutes. Otherwise this tries the first 1,024 and a spread of the rest.
"""

import base64
import os
import sys
from functools import partial

import pytest
import sentencepiece
import tiktoken
from model_samples import BERT, HUGGING_FACE, part, piece_model, split, tokenizer_json
from oracles import pipeline
from support import real_tokenizer

import vocable
from vocable import patterns
from vocable import spec as s
from vocable.engine import compiler

STRIDE = 1 if os.environ.get("VOCABLE_EVERY_CHARACTER") else 397
CODES = [c for c in [*range(0x400), *range(0x400, 0x110000, STRIDE)] if not 0xD800 <= c < 0xE000]
# Under these two models the ids spell out what a normalizer wrote, and how many spans a splitter made.
SPELLING = {"type": "BPE", "vocab": {f"<0x{b:02X}>": b for b in range(256)}, "merges": [], "byte_fallback": True}
COUNTING = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
NORMALIZERS = [*map(part, ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt"]), BERT]
SPLITTERS = [
    *map(part, ["BertPreTokenizer", "Whitespace", "WhitespaceSplit"]),
    part("Digits", individual_digits=True),
    *(split(pattern) for pattern in (patterns.GPT2, patterns.LLAMA3, patterns.O200K, patterns.DEEPSEEK)),
]


def assert_same(ours, theirs):
    """Both take a list of texts, and give a list for each."""
    wrong = []
    for start in range(0, len(CODES), 1 << 15):
        lines = [line for code in CODES[start : start + (1 << 15)] for line in (chr(code), f"a{chr(code)}B")]
        wrong += [ascii(line) for line, a, b in zip(lines, ours(lines), theirs(lines), strict=True) if a != b]
    assert not wrong, f"{len(wrong)} differ: {wrong[:20]}"


def assert_same_as_tokenizers(data):
    theirs = real_tokenizer().from_str(data.decode()).compile()
    assert_same(
        partial(vocable.load(data).encode_batch, allow_special=True),
        lambda lines: [encoded.ids for encoded in theirs.encode_batch(lines, add_special_tokens=False)],
    )


@pytest.mark.parametrize("normalizer", NORMALIZERS, ids=lambda part: part["type"])
def test_a_hugging_face_normalizer(normalizer):
    assert_same_as_tokenizers(tokenizer_json(SPELLING, normalizer=normalizer))


@pytest.mark.parametrize("splitter", SPLITTERS, ids=lambda part: part["type"])
def test_a_hugging_face_splitter(splitter):
    assert_same_as_tokenizers(tokenizer_json(COUNTING, pre_tokenizer=splitter))


@pytest.mark.parametrize("family", HUGGING_FACE)
def test_a_hugging_face_family(family):
    assert_same_as_tokenizers(HUGGING_FACE[family]())


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
def test_sentencepiece(model_type):
    model = piece_model(model_type=model_type, byte_fallback=True, vocab_size=420)
    assert_same(vocable.load(model).encode_batch, sentencepiece.SentencePieceProcessor(model_proto=model).encode)


@pytest.mark.parametrize("pattern", patterns.NAMED)
def test_tiktoken(pattern):
    singles = [bytes([byte]) for byte in range(256)]
    tokens = dict.fromkeys(singles + [b"a" + byte for byte in singles] + [byte + b"B" for byte in singles])
    ranks = {token: rank for rank, token in enumerate(tokens)}
    theirs = tiktoken.Encoding("t", pat_str=patterns.NAMED[pattern], mergeable_ranks=ranks, special_tokens={})
    ours = vocable.load(
        b"".join(b"%s %d\n" % (base64.b64encode(t), rank) for t, rank in ranks.items()), pattern=pattern
    )
    assert_same(ours.encode_batch, lambda lines: list(map(theirs.encode_ordinary, lines)))


@pytest.mark.parametrize(
    "steps",
    [
        (s.Case("upper"), s.SpaceAround(patterns.WIDE_CJK), s.Squeeze()),
        (s.Strip(), s.Case("upper"), s.Split(patterns.BRACKETS), s.ProtectCharacters(patterns.HAN), s.DropBlank()),
    ],
    ids=["icefall", "wenet"],
)
@pytest.mark.skipif(sys.version_info[:2] not in ((3, 11), (3, 12), (3, 13)), reason="its Unicode has other capitals")
def test_the_steps_that_recipes_write_in_python(steps):
    compiled = compiler.compile_steps(steps)
    assert_same(
        lambda lines: [compiled.spans(line, False) for line in lines],
        lambda lines: [[p if isinstance(p, str) else p[0] for p in pipeline.run(steps, line)] for line in lines],
    )
