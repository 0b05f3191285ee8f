"""Exports give the same ids in the real tools."""

import base64
import io
import json

import pytest
import sentencepiece
import tiktoken
from model_samples import FAMILIES, HUGGING_FACE, corpus, piece_model, texts
from support import real_tokenizer

import vocable
from vocable.vocabulary import spell

pytestmark = pytest.mark.filterwarnings("ignore:tokenizers .*SentencePiece")


def exported(tok, format):
    out = io.BytesIO()
    done = tok.export(out, format)
    return out.getvalue(), done.left_to_caller


def in_tokenizers(tok):
    return real_tokenizer().from_str(exported(tok, "huggingface")[0].decode()).compile()


@pytest.mark.parametrize(
    "make",
    [
        lambda: vocable.load(piece_model(user_defined_symbols="<sep>,ﬁ", remove_extra_whitespaces=False)),
        lambda: vocable.load(piece_model(model_type="word")),
        FAMILIES["SentencePiece BPE"],
        lambda: vocable.train(corpus(), kind="unigram", vocab_size=120),
        lambda: vocable.train(corpus(), kind="bpe", vocab_size=120).extend(["zebra", "<sep>"]),
    ],
)
def test_sentencepiece(make):
    tok = make()
    real = sentencepiece.SentencePieceProcessor(model_proto=exported(tok, "sentencepiece")[0])
    assert real.unk_id() == tok.unknown_id
    for text in texts(300):
        assert real.encode(text) == (ids := tok.encode(text)), text
        assert real.decode(ids) == tok.decode(ids)


def test_byte_bpe_in_sentencepiece_after_the_callers_steps():
    tok = FAMILIES["icefall byte BPE"]()
    real = sentencepiece.SentencePieceProcessor(model_proto=exported(tok, "sentencepiece")[0])
    for text in texts(300):
        letters = spell("".join(tok.spans(text)).encode(), "icefall").replace("▁", " ")
        assert real.encode(letters) == tok.encode(text), text


@pytest.mark.parametrize("source", ["tiktoken", "Hugging Face byte-level BPE", "dlib"])
def test_tiktoken_with_the_printed_pattern_and_special_tokens(source):
    tok = FAMILIES[source]()
    data, left = exported(tok, "tiktoken")
    ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, data.splitlines())}
    pattern, special = (step.partition(": ")[2] for step in left[:2])
    real = tiktoken.Encoding("t", pat_str=pattern, mergeable_ranks=ranks, special_tokens=json.loads(special))
    for text in texts(300):
        assert real.encode(text, allowed_special="all") == tok.encode(text, allow_special=True), text


@pytest.mark.parametrize("family", HUGGING_FACE)
def test_tokenizers_from_its_own_families(family):
    tok = vocable.load(HUGGING_FACE[family]())
    real = in_tokenizers(tok)
    for text in texts(150):
        ids = tok.encode(text, allow_special=True, add_special=True)
        assert real.encode(text).ids == ids, text
        assert not ids or real.decode(ids, skip_special_tokens=False) == tok.decode(ids)


@pytest.mark.parametrize(
    "make",
    [
        *(
            FAMILIES[name]
            for name in ("tiktoken", "dlib", "character table", "SentencePiece BPE", "SentencePiece unigram")
        ),
        lambda: vocable.load(
            piece_model(model_type="bpe", normalization_rule_name="identity", user_defined_symbols="<sep>,o")
        ),
        lambda: vocable.train(corpus(), kind="bytelevel", vocab_size=300).extend(["zebra", "crème"]),
    ],
)
def test_tokenizers_from_other_families(make):
    tok = make()
    real = in_tokenizers(tok)
    # tokenizers always finds special tokens in text, and SentencePiece never does.
    for text in (text for text in texts(300) if not any(special in text for special in ("<s>", "</s>", "<unk>"))):
        assert real.encode(text).ids == tok.encode(text, allow_special=True), text
