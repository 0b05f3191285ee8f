"""Counting: the same result however the work is shared, with and without a cap."""

import random
import warnings
from collections import Counter

import pytest
from support import write
from training_samples import ALL_SIZES, lines, saved

import vocable
from vocable import FormatError, VocableWarning, patterns
from vocable.counting.job import Cuts, Job
from vocable.spec import Split

TEXTS = lines(0, 9000)
AT_SPACES = (Split(patterns.WHITESPACE, "removed"),)


def counted(corpus, **means):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        counts = Job.of(corpus, **means).count_words(AT_SPACES, Cuts())
    return {word.decode(): n for word, n in counts.list_words()}, counts.characters, [str(w.message) for w in caught]


@pytest.fixture
def small_caps(monkeypatch):
    """Let a cap be too small for the process, so that a small corpus overflows it."""
    monkeypatch.setattr(Job, "_find_least_memory", lambda job: 0)


@pytest.mark.parametrize(("memory", "size"), [("10M", 100), ("150M", 200_000)])
def test_a_cap_that_cannot_hold_is_refused_before_any_reading(memory, size):
    texts = iter(TEXTS)
    with pytest.raises(vocable.UsageError, match="memory cap is too small"):
        vocable.train(texts, kind="unigram", vocab_size=size, memory=memory)
    assert len(list(texts)) >= len(TEXTS) - 1  # one shows that they are no paths


def test_a_line_that_would_break_the_cap_is_named(tmp_path):
    with pytest.raises(vocable.LimitError, match=r"long.txt:2: .*raise the cap to 123M"):
        counted(write(tmp_path / "long.txt", "a\n" + "b " * 2_000_000), memory="100M")


def test_exact_counts():
    words = Counter(" ".join(TEXTS).split())
    assert counted(TEXTS, threads=3) == counted(TEXTS, memory="1G") == (words, Counter("".join(words.elements())), [])


@pytest.mark.parametrize("kind", ALL_SIZES)
def test_the_same_bytes_for_any_threads_and_order(kind):
    runs = [(TEXTS, 1), (TEXTS[::-1], 5), (Counter(TEXTS), 2)]
    assert len({saved(vocable.train(c, kind=kind, vocab_size=ALL_SIZES[kind], threads=n)) for c, n in runs}) == 1


def test_what_a_cap_leaves_out_depends_only_on_the_corpus(small_caps, tmp_path):
    shuffled = random.Random(1).sample(TEXTS, len(TEXTS))
    parts = [write(tmp_path / f"{i}.txt", "\n".join(shuffled[i::3]) + "\n") for i in range(3)]
    words, characters, (message,) = first = counted(TEXTS, memory="1M", threads=1)
    for corpus in (shuffled, iter(shuffled), parts, Counter(TEXTS)):
        assert counted(corpus, memory="1M", threads=2) == first

    exact, all_characters, _ = counted(TEXTS)
    assert len(words) < len(exact) / 5
    assert characters == all_characters
    assert all(words[word] == count for word, count in Counter(exact).most_common(20))
    assert sum(words.values()) == pytest.approx(sum(exact.values()), rel=0.1)
    lost = sum(len(word) * count for word, count in exact.items() if word not in words)
    assert f"left out: {lost:,} of {sum(characters.values()):,} characters" in message


@pytest.mark.parametrize("kind", ["unigram", "bpe", "bytelevel"])
def test_unspaced_chinese_under_a_cap_still_learns_its_words(small_caps, kind):
    rng = random.Random(0)
    words = ["".join(chr(0x4E00 + rng.randrange(60)) for _ in range(3)) for _ in range(30)]
    texts = ["".join(rng.choices(words, k=20)) for _ in range(3000)] + ["鳄", "".join(rng.choices(words, k=9000))]
    size = 500 if kind == "bytelevel" else 150
    with pytest.warns(VocableWarning, match="left out"):
        capped = vocable.train(texts, kind=kind, vocab_size=size, memory="4M")
    whole = vocable.train(texts, kind=kind, vocab_size=size)
    assert len(capped.encode_batch(texts).ids) < 1.15 * len(whole.encode_batch(texts).ids)
    assert capped.decode(capped.encode("鳄")) == "鳄"


def test_a_dask_cluster_gives_the_same_bytes(small_caps, tmp_path):
    distributed = pytest.importorskip("distributed")
    path = write(tmp_path / "corpus.txt", "\n".join(TEXTS))
    loopback = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": loopback, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, local_directory=str(tmp_path), **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert counted(path, memory="1M", client=client) == counted(path, memory="1M")
        there, here = (vocable.train(path, kind="unigram", vocab_size=200, client=it) for it in (client, None))
        assert saved(there) == saved(here)
        options = {"kind": "bytelevel", "vocab_size": 400, "superwords": 0.5}
        assert saved(vocable.train(path, client=client, **options)) == saved(vocable.train(path, **options))
        assert here.prune(TEXTS[:50], client=client)[1] == here.prune(TEXTS[:50])[1]


@pytest.mark.parametrize(
    "content",
    [
        "the\t5\na,b\t2\n1990\t3\n",
        "\ufeffword count\r\nthe 5\r\n\r\na,b   2\r\n1990 3",
        'Word,Freq\nthe,5\n"a,b",2\n1990,3\n',
        'count,word,note,\n5.0, the ,x,\n"2","a,b"\n3,1990,,\n',
        'word,count\nthe,5\n\ufeffword,count\n"a,b",2\n1990,3\n',
        "the;5\na,b;2\n1990;3\n",
        "      5 the\n      2 a,b\n      3 1990\n",
    ],
)
def test_word_counts_as_people_save_them(tmp_path, content):
    assert counted(write(tmp_path / "counts.txt", content), word_counts=True)[0] == {"the": 5, "a,b": 2, "1990": 3}


def test_bad_input_is_named(tmp_path):
    with pytest.raises(FormatError, match=r"counts.txt:3: expected a word and its count"):
        counted(write(tmp_path / "counts.txt", "a 1\nb 2\nc -3\n"), word_counts=True)
    with pytest.raises(FormatError, match=r"bad.txt:2"):
        counted(write(tmp_path / "bad.txt", b"fine\nnot \xff fine\n"))
    with pytest.raises(vocable.UsageError, match="the count of 'a'"):
        counted({"a": -1})
    with pytest.raises(vocable.LimitError):
        counted({"a": 1 << 70})
