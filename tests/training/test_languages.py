"""Corpora with languages: reading, balancing, tags, reports and sweeps."""

import json
import random
import warnings

import pytest
from support import cli, write
from training_samples import ALL_SIZES, lines, russian, saved

import vocable
from vocable import UsageError, VocableWarning
from vocable.corpus import Corpus, Languages
from vocable.reports import audit, compare, sweep
from vocable.training import train_sizes

BIG, SMALL = lines(0, 4000), russian(1, 120)
MIX = Languages({"en": BIG, "ru": SMALL})


def manifest(path):
    rows = [{"text": text, "lang": name, "duration": 2} for name, it in MIX.sources.items() for text in it]
    random.Random(0).shuffle(rows)
    return write(path / "data.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "a", "Language": "en"}\n{"text": "b", "lang": null}\n{"text": "c", "locale": " th"}\n'),
        ("a.tsv", "\ufeffsentence\tlocale\r\na\ten\r\nb\t\r\n\r\nc\tth \r\n"),
        ("a.csv", "lang,text\nen,a\n,b\nth,c\n"),
        ("a.json", '{"1": {"wrd": "a", "lang": "en"},\n"2": {"wrd": "b"},\n"3": {"wrd": "c", "lang": "th"}}'),
    ],
)
def test_language_fields(tmp_path, name, content):
    (block,) = Corpus(write(tmp_path / name, content)).blocks()
    assert {name: list(it.texts()) for name, it in block.by_language().items()} == {
        "en": ["a"],
        "und": ["b"],
        "th": ["c"],
    }
    assert next(Languages({"de": tmp_path / name}).blocks()).languages == ("de",) * 3


@pytest.mark.parametrize("kind", ["unigram", "bpe", "bbpe", "bytelevel", "dlib"])
def test_balancing_helps_the_small_language(kind):
    options = {"kind": kind, "vocab_size": ALL_SIZES[kind]}
    plain, equal = vocable.train(MIX, **options), vocable.train(MIX, temperature=0, **options)
    assert saved(plain) == saved(vocable.train(iter(BIG + SMALL), **options))
    assert saved(equal) == saved(vocable.train(MIX, weights={"en": 3, "ru": 3}, **options))
    before, after = (audit(tok, MIX).languages["ru"] for tok in (plain, equal))
    assert after.tokens + after.unknown_tokens < 0.9 * (before.tokens + before.unknown_tokens)


@pytest.mark.parametrize("memory", [None, "400K"])
def test_order_threads_and_source_change_nothing(tmp_path, memory, monkeypatch):
    monkeypatch.setattr("vocable.counting.job.Job._find_least_memory", lambda job: 0)
    options = {"kind": "bpe", "vocab_size": 150, "temperature": 0.3, "memory": memory}
    once = Languages({"ru": iter(SMALL[::-1]), "en": iter(BIG)})
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        assert saved(vocable.train(once, threads=1, **options)) == saved(vocable.train(manifest(tmp_path), **options))
    assert len(warned) == (2 if memory else 0)


def test_a_cluster_gives_the_same(tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"kind": "unigram", "vocab_size": 150, "temperature": 0.3}
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert saved(vocable.train(manifest(tmp_path), client=client, **options)) == saved(
            vocable.train(MIX, **options)
        )


def test_coverage_holds_for_each_language():
    found = audit(vocable.train(MIX, kind="char", character_coverage=0.95), MIX).languages["ru"]
    assert 0 < found.unknown_tokens < 0.05 * found.tokens


def test_a_stray_line_does_not_thin_out_the_rest():
    with pytest.warns(VocableWarning, match="too little text in 'xx'"):
        tok = vocable.train(Languages({"en": BIG, "xx": ["z"]}), kind="bpe", vocab_size=150, temperature=0)
    assert tok.vocab_size() == 150


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        (BIG, {"temperature": 0.3}, "names no languages"),
        (MIX, {"temperature": 5}, "1/T"),
        (MIX, {"weights": {"en": 1}}, "each language"),
        (MIX, {"weights": {"en": 1, "ru": 0}}, "over 0"),
        (BIG, {"language_tags": True}, "names no languages"),
    ],
)
def test_a_balance_that_cannot_work(corpus, options, message):
    with pytest.raises(UsageError, match=message):
        vocable.train(corpus, kind="char", **options)


@pytest.mark.parametrize("kind", ["char", "unigram", "bbpe", "bytelevel"])
def test_language_tags(tmp_path, kind):
    tok = vocable.train(manifest(tmp_path), kind=kind, vocab_size=ALL_SIZES[kind], language_tags=True)
    assert tok.encode("<|ru|>", allow_special=True) == [tok.special_ids["<|ru|>"]]
    assert tok.special_ids["<|en|>"] not in tok.encode("<|en|>")


@pytest.mark.parametrize("kind", ["char", "bpe"])
def test_language_tags_go_into_a_wenet_folder(tmp_path, kind):
    tok = vocable.train(MIX, kind=kind, vocab_size=ALL_SIZES[kind], preset="wenet", language_tags=True)
    tok.export(tmp_path, "wenet")
    assert vocable.load(tmp_path).special_ids == tok.special_ids


def test_each_language_is_reported_as_if_alone(tmp_path):
    tok = vocable.train(BIG, kind="bpe", vocab_size=150)
    found = audit(tok, manifest(tmp_path), frame_rate=5)
    for name, texts in (("en", BIG), ("ru", SMALL)):
        use, alone = found.languages[name], audit(tok, texts)
        assert (use.tokens, use.characters, use.unknown_tokens) == (
            alone.tokens,
            alone.characters,
            alone.unknown_tokens,
        )
        assert use.tokens_per_second == round(alone.tokens / (2 * len(texts)), 4)
        assert (bool(use.loss_examples), alone.languages) == (name == "ru", {})
    assert sum(use.ctc.too_long for use in found.languages.values()) == found.ctc.too_long > 0
    assert "Tokens a second" in found.to_html()
    page = compare([tok, tok], Languages({"<b>": SMALL})).to_html()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


@pytest.mark.parametrize("kind", ["unigram", "bytelevel"])
def test_sizes_come_from_one_count(kind):
    once, options = Languages({"en": iter(BIG), "ru": iter(SMALL)}), {"kind": kind, "temperature": 0.3}
    for size, tok in train_sizes(once, [320, 280], **options).items():
        assert saved(tok) == saved(vocable.train(MIX, vocab_size=size, **options))


def test_sweep_holds_lines_out(tmp_path):
    small, large = sweep(MIX, [200, 100], kind="bpe").models
    assert 100 < small.lines < 800
    assert large.languages["en"].tokens < small.languages["en"].tokens
    sources = [f"{name}={write(tmp_path / name, chr(10).join(it))}" for name, it in MIX.sources.items()]
    flags = ["--kind", "bpe", "--sizes", "100,200", "--input-format", "plain", "--json"]
    status, out, _ = cli("sweep", *sources, *flags)
    assert (status, json.loads(out)["models"][1]["languages"]["ru"]["tokens"]) == (0, large.languages["ru"].tokens)
