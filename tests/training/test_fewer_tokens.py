"""Superwords and parity."""

import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest
from support import ROOT, cli, real_tokenizer, write

import vocable
from vocable import patterns
from vocable.corpus import Languages
from vocable.engine import compiler
from vocable.formats.byte_level import pack_merges, unpack_merges
from vocable.spec import Split
from vocable.speech import HotwordGraph

LINES = (ROOT / "examples/data/transcripts.txt").read_text("utf-8").splitlines()
LINES += ["turn on the light in the hall 12345 times"] * 30
ENGLISH = [line for line in LINES[:150] if line.isascii()]
GREEK = [line.translate({ord("a") + i: 0x3B1 + i for i in range(26)}) for line in ENGLISH]


def train(size=600, **options):
    return vocable.train(iter(LINES), kind="bytelevel", vocab_size=size, **options)


@pytest.fixture(scope="module")
def tok():
    return train(superwords=0.4)


def texts(tok):
    rng = random.Random(0)
    words = [*" ".join(LINES).split(), " ", "\n", ",", "é"]
    return [*LINES, " ".join(LINES), *(" ".join(rng.choices(words, k=rng.randrange(40))) for _ in range(300))]


def test_the_default_split_is_o200k():
    assert train().spec.steps == (Split(patterns.O200K),)


@pytest.mark.parametrize("most", [2, 4])
def test_superwords_save_tokens_within_their_limits(most):
    tok = train(superwords=0.4, max_token_words=most)
    tokens = list(tok.spec.vocabulary.tokens)
    assert (len(set(tokens)), max(len(token.split()) for token in tokens)) == (600, most)
    assert tok.text2tokens("12345") == ["123", "45"]
    assert len(tok.encode_batch(LINES).ids) < len(train().encode_batch(LINES).ids)


def test_every_token_is_used_or_leads_to_one_that_is(tok):
    needed = {*range(256), *tok.encode_batch(LINES).ids.tolist()}
    for left, right, joined in reversed(unpack_merges(tok.spec.segmenter.merges)):
        needed |= {left, right} if joined in needed else set()
    assert len(needed) == 600


def test_the_planned_path_equals_the_plain_one_and_tokenizers(tok, tmp_path):
    assert "late_merges" in compiler.compile_spec(tok.spec)[0].fast_paths()
    wanted = list(map(compiler.compile_spec(tok.spec, without=["word_cache"])[0].encode, texts(tok)))
    assert list(map(tok.encode, texts(tok))) == tok.encode_batch(texts(tok)).tolist() == wanted
    tok.export(tmp_path / "tokenizer.json", "huggingface")
    peer = real_tokenizer().from_file(str(tmp_path / "tokenizer.json")).compile()
    assert [list(peer.encode(text, add_special_tokens=False).ids) for text in texts(tok)] == wanted


@pytest.mark.parametrize("seed", range(8))
def test_merges_in_any_order_give_the_plain_ids(tok, seed):
    rng, merges = random.Random(seed), unpack_merges(tok.spec.segmenter.merges)
    for _ in range(seed):
        merges.insert(rng.randrange(len(merges)), rng.choice(merges) if seed % 2 else merges.pop())
    spec = replace(tok.spec, segmenter=replace(tok.spec.segmenter, merges=pack_merges(merges)))
    plain = compiler.compile_spec(spec, without=["word_cache"])[0]
    assert list(map(vocable.Tokenizer(spec).encode, texts(tok))) == list(map(plain.encode, texts(tok)))


def test_tokens_of_several_words_work_everywhere(tok):
    text = "turn on the light in the hall"
    ids, spans = tok.encode_with_offsets(text)
    assert len(ids) < 4 and "".join(text[start:end] for start, end in spans) == text
    assert "".join(map(tok.stream().push, ids)) == text
    words = tok.transcript(ids, range(len(ids)), frame_shift=1).words
    assert [word.text for word in words] == text.split()
    assert all(a.start < a.end <= b.start for a, b in pairwise(words))
    graph = HotwordGraph(tok, ["the light"])
    state, total = graph.start, 0.0
    for token_id in ids:
        state, bonus = graph.step(state, token_id)
        total += bonus
    assert total + graph.finish(state) > 0


def test_extending_with_superwords_keeps_the_old_tokens():
    old = train(450, special_tokens=["<|end|>"])
    new = old.extend(corpus=iter(LINES), size=600, superwords=0.8)
    tokens = list(new.spec.vocabulary.tokens)
    assert (tokens[:450], len(tokens)) == (list(old.spec.vocabulary.tokens), 600)
    assert max(len(token.split()) for token in tokens) == 4
    assert all(old.decode_bytes(ids) == tokens[i] for i, ids in new.replaces.items())


def plain_parity(languages, samples, count):
    """The merges, by the definition."""
    split = vocable.load(b"a 0\n").spec
    split = vocable.Tokenizer(replace(split, steps=(Split(patterns.O200K),))).spans
    texts, merges = [[list(w.encode()) for line in it for w in split(line)] for it in (*languages, *samples)], []
    for joined in range(256, 256 + count):
        costs = [sum(map(len, words)) for words in texts[len(languages) :]]
        pairs = Counter(pair for word in texts[costs.index(max(costs))] for pair in pairwise(word))
        best = min(pairs, key=lambda pair: (-pairs[pair], pair))
        merges.append((*best, joined))
        for word in (word for words in texts for word in words):
            for at in range(len(word)):
                word[at : at + 2] = [joined] if tuple(word[at : at + 2]) == best else word[at : at + 2]
    return merges


@pytest.mark.parametrize("sampled", [False, True])
def test_parity_follows_its_definition(sampled):
    corpus, sample = ([GREEK[:25], ENGLISH], [GREEK[:9], ENGLISH[:9]]) if sampled else ([GREEK, ENGLISH],) * 2
    mix, parallel = (Languages({"el": el, "en": en}) for el, en in (corpus, sample))
    tok = vocable.train(mix, kind="bytelevel", vocab_size=356, parity=parallel if sampled else True)
    assert unpack_merges(tok.spec.segmenter.merges) == plain_parity(corpus, sample, 100)


def test_parity_from_the_command_line_and_in_reports(tmp_path):
    write(tmp_path / "en", "\n".join(ENGLISH))
    write(tmp_path / "el", "\n".join(line.replace(" ", " ω") for line in GREEK))
    assert (
        cli("train", "en=en", "el=el", "--kind", "bpe", "--size", 300, "--parity", "-o", "m.model", cwd=tmp_path)[0]
        == 0
    )
    tok = vocable.load(tmp_path / "m.model")
    costs = [len(tok.encode_file(tmp_path / name).ids) for name in ("en", "el")]
    assert max(costs) / min(costs) < 1.02
    assert "its cost beside the cheapest" in cli("audit", "m.model", "en=en", "el=el", cwd=tmp_path)[1]


@pytest.mark.parametrize(
    ("corpus", "options", "cause"),
    [
        (ENGLISH, {"parity": True}, "two languages"),
        (Languages({"el": GREEK[:9], "en": ENGLISH}), {"parity": True}, "'el' has 9"),
        (Languages({"el": GREEK, "de": ENGLISH}), {"parity": Languages({"el": GREEK, "en": ENGLISH})}, "lacks 'de'"),
        (ENGLISH, {"superwords": 40}, "from 0 to 1"),
        (ENGLISH, {"superwords": 0.4, "kind": "bpe"}, "no option superwords"),
    ],
)
def test_what_cannot_work_is_refused(corpus, options, cause):
    with pytest.raises(vocable.UsageError, match=cause):
        vocable.train(corpus, **{"kind": "bytelevel", "vocab_size": 300} | options)
