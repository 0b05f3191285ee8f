import json
import math
import random
import unicodedata
from collections import Counter

import pytest
from oracles import audit_counts as oracle
from support import write

import vocable
from vocable import Tokenizer, UsageError, WrongTypeError, patterns
from vocable import spec as steps
from vocable.corpus import Corpus
from vocable.reports import audit, compare
from vocable.vocabulary import Vocabulary


def characters(letters, unknown="<unk>"):
    return vocable.load(
        "".join(f"{t} {at}\n" for at, t in enumerate(["<blank>", *filter(None, [unknown]), *letters])).encode()
    )


def byte_model(*pipeline):
    """Every byte, and some tokens that cut through characters."""
    extra = [b" A", b"AB", "好".encode()[:2], "好你".encode()[2:4], b" " + "Я".encode()[:1], "你".encode(), b"1A"]
    tokens = [bytes([byte]) for byte in range(256)] + extra
    return Tokenizer(steps.Spec("bytes", Vocabulary.of(tokens, spelling="gpt2"), pipeline, steps.Bpe("ids")))


def random_texts(seed):
    choose = random.Random(seed)
    alphabet = [*"AB ab  10,好你яЯΩ한\t\u3000，ＡßÉ😀\n", "e\u0301"]
    return ["".join(choose.choices(alphabet, k=choose.choice([0, 1, 2, 3, 30]))) for _ in range(600)]


MODELS = {
    "bytes": (byte_model, str),
    "upper": (
        lambda: byte_model(steps.Case("upper"), steps.SpaceAround(patterns.WIDE_CJK), steps.Squeeze()),
        str.upper,
    ),
    "nfkc": (lambda: byte_model(steps.UnicodeForm("NFKC")), lambda c: unicodedata.normalize("NFKC", c)),
    "characters": (lambda: characters("ABab好▁"), str),
    "dropping": (lambda: characters("ABab好▁", unknown=None), str),
}


@pytest.mark.parametrize("name", MODELS)
def test_counts_match_the_oracle(name):
    make, normalize = MODELS[name]
    tok, texts = make(), random_texts(1)
    found, rows = audit(tok, texts), list(map(tok.encode, texts))
    lost = [token for text in texts for token in tok.explain(text) if token.loss]
    assert (found.lines, found.tokens, found.words) == (600, sum(map(len, rows)), len(" ".join(texts).split()))
    assert found.unknown == Counter(token.text for token in lost if token.loss == "unknown")
    assert found.dropped == Counter(token.text for token in lost if token.loss == "dropped")
    assert +Counter(found.round_trip) == Counter(oracle.cause(tok, text, normalize) for text in texts)
    assert {it.character: (it.to, it.count) for it in found.rewrites} == {
        c: (normalize(c), count) for c, count in Counter("".join(texts)).items() if normalize(c) != c
    }
    assert found.lengths.histogram == Counter(map(len, rows))
    assert found.lengths.p90 == sorted(map(len, rows))[539]
    assert {name: use.characters for name, use in found.scripts.items()} == oracle.characters_by_script(texts)
    words = oracle.words_by_script(texts)
    assert {name: use.words for name, use in found.scripts.items() if use.words} == {
        name: count for name, count in words.items() if name != "Han"
    }
    by_script = Counter({name: use.tokens for name, use in found.scripts.items()})
    assert by_script.total() == found.tokens
    if not lost:
        assert by_script == oracle.tokens_by_script([[tok.decode_bytes([i]) for i in row] for row in rows])


def test_the_result_does_not_depend_on_the_blocks(monkeypatch):
    tok, texts = characters("ABab好▁"), [text for seed in range(5) for text in random_texts(seed)]
    whole = audit(tok, texts).to_json()
    shards = Corpus.shards
    monkeypatch.setattr(Corpus, "shards", lambda self, size: shards(self, 3000))
    assert audit(tok, texts, jobs=3).to_json() == whole


def test_unknown_text_has_an_example_line(tmp_path):
    path = write(tmp_path / "text", "utt1 你好\nutt2 " + "好" * 200 + "吗" + "好" * 200 + "\nutt3 吗呢\n")
    found = audit(characters("你好再"), path, rare_below=2)
    assert (found.unknown, found.unknown_tokens, found.lines_with_unknown) == ({"吗": 2, "呢": 1}, 3, 2)
    example = found.loss_examples["吗"]
    assert (example.line, "好吗好" in example.text, len(example.text)) == (2, True, 20)
    assert (found.unused, found.rare) == (["再"], {"你": 1})


@pytest.mark.parametrize(
    ("letters", "texts", "expected"),
    [
        ("AB", ["ab" * 49 + "a吗"], [("upper-casing", 0.99)]),
        ("ab", ["AB", "ab"], [("lower-casing", 1)]),
        ("好,", ["好，好"], [("making full-width forms plain (NFKC)", 1)]),
        ("好，", ["好,好"], [("making punctuation full-width", 1)]),
        ("你好", ["你 好"], [("removing spaces", 1)]),
        ("AB▁'", ["a'b a, b"], [("upper-casing", 0.8), ("upper-casing and removing punctuation", 1)]),
        ("好", ["吗"], []),
        ("Abc", ["a", "bc"], []),  # upper-casing would mend the first line, and break the second
    ],
)
def test_a_fix_is_named_with_what_it_removes(letters, texts, expected):
    fixes = audit(characters(letters), texts).fixes
    assert [(fix.change, pytest.approx(fix.removes)) for fix in fixes] == expected
    assert not any(fix.is_estimate for fix in fixes)


def test_a_fix_is_estimated_from_the_whole_of_a_large_corpus():
    (fix,) = audit(characters("AB"), ["a"] * 30_000 + ["吗"] * 10_000).fixes
    assert (fix.is_estimate, fix.removes) == (True, pytest.approx(0.75, abs=0.05))


@pytest.mark.parametrize("frame_rate", [25, 12.5])
def test_ctc_counts_a_blank_between_repeats(tmp_path, frame_rate):
    tok, choose = characters("ab"), random.Random(2)
    rows = [("".join(choose.choices("ab", k=choose.randrange(8))), choose.randrange(1, 12)) for _ in range(200)]
    records = [{"text": text, "duration": frames / frame_rate} for text, frames in rows] + [{"text": "untimed"}]
    ctc = audit(tok, write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, records))), frame_rate=frame_rate).ctc
    expected = [line for line, (text, frames) in enumerate(rows, 1) if oracle.ctc_frames(tok.encode(text)) > frames]
    assert (ctc.checked, ctc.too_long, [it.line for it in ctc.examples]) == (200, len(expected), expected)
    assert len(expected) > 20


def test_korean_word_boundaries_are_a_loss_where_syllables_are_spaced_out():
    found = audit(MODELS["upper"][0](), ["한국 말 하나", "好 好"])
    assert (found.has_loss, found.unknown_tokens, list(found.other_loss.values())) == (True, 0, [2])
    assert not audit(byte_model(), ["한국 말"]).has_loss


def test_a_lost_byte_is_reported_as_the_character_it_is_part_of():
    tokens = [bytes([byte]) for byte in range(256) if byte != "한".encode()[0]]
    tok = Tokenizer(steps.Spec("bytes", Vocabulary.of(tokens, spelling="gpt2"), (), steps.Bpe("ids")))
    found = audit(tok, ["a 好", "한a한"])
    assert (found.dropped, found.dropped_tokens, found.loss_examples["한"].line) == ({"한": 2}, 2, 2)
    assert [token.text for token in found.samples[0].tokens] == ["a", "▁", "好", "·", "·"]


def test_compare_reads_once_and_gives_each_audit():
    models, texts = {"small": characters("AB"), "bytes": byte_model()}, random_texts(3)
    assert compare(models, iter(texts)).models == [audit(tok, texts, name=name) for name, tok in models.items()]


@pytest.mark.parametrize("texts", [[], [""], [" "]])
def test_a_corpus_with_no_text_has_every_view(texts):
    tok = characters("AB")
    for report in (audit(tok, texts), compare([tok, tok], texts)):
        assert f"has {len(texts)} line" in str(report)
        assert f"has {len(texts)} line" in report.to_html()
        assert "NaN" not in report.to_json()


def test_bad_arguments_are_named():
    with pytest.raises(WrongTypeError, match=r"vocable\.load"):
        audit("units.txt", ["a"])
    for rate in (0, math.nan, math.inf, "25"):
        with pytest.raises(UsageError, match="frame rate"):
            audit(characters("A"), ["a"], frame_rate=rate)


def test_the_example_of_lost_text_shows_it_even_after_a_rewrite():
    tok = vocable.train(iter(["a,b " * 9]), kind="bpe", vocab_size=20, exact_size=False)
    (example,) = audit(tok, iter(["a，b " + "a,b " * 30 + "z"])).round_trip_examples["lost"]
    assert example.text.endswith("a,b z") and len(example.text) < 40


def test_the_scripts_without_spaces_are_those_of_the_core():
    from vocable.reports.statistics.scripts import NAMES, is_unspaced

    unspaced = [name for script, name in enumerate(NAMES) if is_unspaced(script)]
    assert unspaced == ["Han", "Hiragana", "Katakana", "Bopomofo", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan", "Yi"]
