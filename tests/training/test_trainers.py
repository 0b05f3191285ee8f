"""Each trainer against its oracle."""

import random
from collections import Counter

import pytest
import regex
from oracles import training as oracle
from support import shared
from training_samples import lines, saved

import vocable
from vocable import patterns
from vocable.counting.job import Cuts, Job
from vocable.formats.byte_level import unpack_merges
from vocable.training import SizeError
from vocable.vocabulary import Kind

BYTES = [bytes([byte]) for byte in range(256)]


def merges_of(tok):
    return [(left, right) for left, right, _ in unpack_merges(tok.spec.segmenter.merges)]


def native_words(words, alphabet):
    return Job.of(words).count_words((), Cuts()).words.take_words([c.encode() for c in alphabet], False)


@pytest.mark.parametrize("seed", range(3))
def test_byte_level_merges(seed):
    texts = lines(seed, 100)
    words = Counter(tuple(span.encode()) for text in texts for span in regex.findall(patterns.O200K, text))
    assert merges_of(vocable.train(texts, kind="bytelevel", vocab_size=350)) == oracle.bpe_merges(words, 256, 94)


def test_dlib_merges_until_no_pair_is_left():
    texts = [*lines(0, 12), "aaaaaaa\tabababa\r\naaa"]
    words = Counter(tuple(word) for text in texts for word in text.encode().split())
    tok = vocable.train(texts, kind="dlib", vocab_size=5000)
    assert merges_of(tok) == oracle.bpe_merges(words, 256, 5000)
    assert tok.vocab_size() < 5000


def test_dlib_writes_the_file_that_dlib_wrote():
    tok = vocable.train(shared("models/dlib/v20.0.1-1200.corpus.txt"), kind="dlib", vocab_size=1200)
    assert saved(tok, "dlib") == shared("models/dlib/v20.0.1-1200.vocab").read_bytes()


@pytest.mark.parametrize("tracked", [1, 2, 7, 1000])
@pytest.mark.parametrize("seed", range(6))
def test_following_few_pairs_gives_the_same_merges(seed, tracked):
    rng = random.Random(seed)
    words = {"".join(rng.choices("aaabc", k=rng.randint(1, 14))): rng.choice([1, 1, 2, 9, 1 << 33]) for _ in range(40)}
    reserved = ["aa", "bc"][: seed % 3]

    def fits(left, right):
        return len(left + right) <= 6 and "".join("abc"[i] for i in left + right) not in reserved

    packed = native_words(words, "abc").train_bpe([1] * 3, tracked, 999, 6, [*map(str.encode, reserved)], 2, abs, 9)
    found = memoryview(packed).cast("I").tolist()
    expected = oracle.bpe_merges({tuple(map("abc".index, w)): n for w, n in words.items()}, 3, 999, fits)
    assert list(zip(found[::2], found[1::2], strict=True)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_sentencepiece_style_merges(seed):
    texts = lines(seed, 100)
    words = Counter(word for text in texts for word in oracle.piece_words(text))
    counts = Counter("".join(words.elements()))
    alphabet = sorted(counts, key=lambda c: (-counts[c], c))
    spelled = {tuple(map(alphabet.index, word)): count for word, count in words.items()}
    merges = oracle.bpe_merges(spelled, len(alphabet), 87 - len(alphabet), lambda a, b: len(a + b) <= 5)
    pieces = [oracle.expand(len(alphabet) + i, merges, len(alphabet)) for i in range(len(merges))]
    tok = vocable.train(texts, kind="bpe", vocab_size=90, max_piece_length=5)
    assert list(tok.symbol_table) == [
        "<unk>",
        "<s>",
        "</s>",
        *("".join(alphabet[i] for i in p) for p in pieces),
        *alphabet,
    ]


@pytest.mark.parametrize("scale", [1, 40], ids=["plain", "past the range of a double"])
@pytest.mark.parametrize("seed", range(5))
def test_expected_counts_match_brute_force(seed, scale):
    rng = random.Random(seed)
    words = {"".join(rng.choices("ab好", k=rng.randint(1, 11))): rng.randint(1, 50) for _ in range(30)}
    pieces = {*"ab好", *("".join(rng.choices("ab好", k=rng.randint(2, 4))) for _ in range(40))}
    scores = {piece: -rng.uniform(1, 4) - 3 * scale * len(piece) for piece in sorted(pieces)}
    found = native_words(words, "ab好").expected_counts([(p.encode(), s) for p, s in scores.items()], 2)
    assert found == pytest.approx(list(oracle.expected_counts(words, scores).values()), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_unigram_starts_from_the_repeated_substrings(seed):
    texts = lines(seed, 40)
    words = Counter(word for text in texts for word in oracle.piece_words(text))
    tok = vocable.train(texts, kind="unigram", vocab_size=9999, exact_size=False, max_piece_length=6)
    assert {piece for piece in list(tok.symbol_table)[3:] if len(piece) > 1} == oracle.seed_pieces(words, 6)


def test_unigram_finds_the_units_that_made_the_corpus():
    rng, units = random.Random(0), ["abc", "de", "fgha", "hb", "ceg"]
    texts = ["".join(rng.choices(units, [16, 8, 4, 2, 1], k=30)) for _ in range(200)]
    tok = vocable.train(texts, kind="unigram", vocab_size=3 + 8 + 5, add_dummy_prefix=False, max_piece_length=4)
    assert list(tok.symbol_table)[3:8] == units


def test_every_unigram_piece_can_be_produced():
    tok = vocable.train(
        lines(1),
        kind="unigram",
        vocab_size=9999,
        exact_size=False,
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
    )
    for token_id in tok.spec.vocabulary.ids_of_kind(Kind.NORMAL):
        assert tok.encode(tok.ids2tokens([token_id])[0].replace("▁", " ")) == [token_id]


def test_char_table_by_count_coverage_and_size():
    def units(**options):
        return "".join(list(vocable.train(["b" * 90 + " " * 5 + "aaaa好"], kind="char", **options).symbol_table)[3:])

    assert units() == "ab▁好"
    assert units(min_count=5) == units(character_coverage=0.95) == units(vocab_size=5, exact_size=False) == "b▁"
    assert units(min_count=5, required_characters="z") == "bz▁"
    with pytest.raises(SizeError, match="least that works is 7"):
        units(vocab_size=5)
