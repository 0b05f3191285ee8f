"""Every native step against its oracle."""

import random

import pytest
from oracles import pipeline
from oracles.texts import awkward

from vocable import FormatError, LimitError, Tokenizer, limits, patterns
from vocable import spec as s
from vocable._native import _core
from vocable.engine import compiler
from vocable.vocabulary import Vocabulary

BEHAVIORS = ["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"]
TOKENS = (
    s.ProtectedToken("the", 0, single_word=True),
    s.ProtectedToken("[X]", 1, lstrip=True),
    s.ProtectedToken("[", 2, rstrip=True),
    s.ProtectedToken("<é>", 3, special=True),
    s.ProtectedToken("é", s.NO_ID),
)
STEPS = [
    s.Protect(TOKENS),
    s.Protect(TOKENS, whole=True),
    s.ProtectCharacters(patterns.HAN),
    *(s.Case(to) for to in ("upper", "lower", "lower_each")),
    *(s.UnicodeForm(form) for form in ("NFC", "NFD", "NFKC", "NFKD")),
    *(s.Clean(rule) for rule in ("bert", "nonspacing_marks", "marks", "nmt")),
    s.SpaceAround(patterns.WIDE_CJK),
    s.SpaceAround(((ord("a"), ord("z")), (0xE9, 0x3FF))),
    s.Squeeze(),
    s.Strip(),
    s.Strip(left=False, spaces="unicode"),
    s.DropBlank(),
    s.Prepend("▁"),
    s.Replace(" ", "▁"),
    s.Replace("  ", ""),
    s.Replace(patterns.SPACE_RUNS, " ", is_regex=True),
    s.Replace(r"\d|(?=a)", "é", is_regex=True),
    *(s.MarkSpaces(marker, prepend) for marker in "▁ " for prepend in ("always", "never")),
    *(s.PieceNormalize(b"", "identity", (), *(bool(n >> i & 1) for i in range(4))) for n in range(16)),
    *(s.Split(p, b, invert) for p in (patterns.PUNCTUATION, r"[aé]*") for b in BEHAVIORS for invert in (False, True)),
    s.Split("▁", "merged_with_next", is_regex=False),
]


def texts_of(parts):
    return [part if isinstance(part, str) else part[0] for part in parts]


def check(steps, rng, count, most=24):
    compiled = compiler.compile_steps(steps)
    for _ in range(count):
        text, allow = awkward(rng, most), rng.random() < 0.5
        assert compiled.spans(text, allow) == texts_of(pipeline.run(steps, text, allow)), (steps, text)


@pytest.mark.parametrize("step", STEPS, ids=lambda step: type(step).__name__)
def test_a_step(step):
    check([step], random.Random(1), 300)


@pytest.mark.parametrize("pattern", patterns._NAMES, ids=patterns._NAMES.get)
def test_a_known_pattern_runs_natively_and_matches_what_regex_does(pattern):
    assert _core.runs_regex(pattern)
    for behavior, invert in (("removed", True), ("removed", False), ("isolated", False)):
        check([s.Split(pattern, behavior, invert)], random.Random(2), 1000)
        check([s.Split(pattern, behavior, invert)], random.Random(3), 10, most=6000)


def test_steps_in_any_order_fuse_to_the_same_and_trace_to_the_same():
    rng = random.Random(4)
    vocabulary = Vocabulary.of([b"the", b"[X]", b"[", b"<e>", b"<unk>"])
    for _ in range(300):
        steps = tuple(rng.choices(STEPS[:30], k=rng.randrange(2, 6)) + rng.choices(STEPS, k=1))
        check(steps, rng, 10)
        tok = Tokenizer(s.Spec("test", vocabulary, steps, s.Words(), s.Unknown(4)))
        for text in (awkward(rng) for _ in range(10)):
            traced = tok.explain(text)
            assert ([t.text for t in traced], [t.id for t in traced]) == tok.tokenize(text), (steps, text)
            assert all(0 <= t.start <= t.end <= len(text) for t in traced)


@pytest.mark.parametrize(
    "rules", [[s.Case("upper")], [s.Clean("bert"), s.SpaceAround(patterns.BERT_CJK), s.Case("lower_each")]]
)
def test_rules_on_long_runs_that_they_mostly_leave_alone(rules):
    rng, compiled = random.Random(5), compiler.compile_steps(rules)
    for size in [*range(50, 140), 70_000]:
        text = "".join(
            rng.choices(["a", "Z", " ", "א", "क", "😀", "你", "\t", "É"], [30, 9, 9, 30, 30, 1, 1, 1, 1], k=size)
        )
        assert compiled.spans(text, False) == texts_of(pipeline.run(rules, text, False))


def test_only_the_span_that_opens_the_text_is_first():
    steps = [s.Protect(TOKENS), s.MarkSpaces(prepend="first")]
    assert compiler.compile_steps(steps).spans("a b[X]c", False) == ["▁a▁b", "[X]", "c"]
    assert compiler.compile_steps(steps).spans("[X]c", False) == ["[X]", "c"]


@pytest.mark.parametrize("text", ["a b", "a  b", " a ", " ", "", "  "])
def test_fields_are_those_of_str_split(text):
    fields = compiler.compile_steps([s.Split(" ", "fields", is_regex=False)]).spans(text, False)
    assert fields == text.split(" ")


@pytest.mark.parametrize(
    ("text", "read_as"),
    [("a\ud83db", "a\ufffdb"), ("\udc00😀\ud800", "\ufffd😀\ufffd"), ("1234567\ud83d\ude00é", "1234567😀é")],
)
def test_surrogates(text, read_as):
    assert compiler.normalize([], text) == read_as


def test_rewriting_cannot_explode():
    with pytest.raises(LimitError, match="64 times"):
        compiler.normalize([s.Replace("a", "a" * 100)] * 9, "a")


def test_a_regex_is_checked_and_timed(monkeypatch):
    with pytest.raises(FormatError, match="not a valid regex"):
        compiler.compile_steps([s.Split("(")])
    with pytest.raises(LimitError, match="repeat counts"):
        compiler.compile_steps([s.Split("((a{999}){999}){999}")])
    with pytest.raises(FormatError, match="left to right"):
        compiler.normalize([s.Split("(?r)a")], "a a")
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.01)
    with pytest.raises(LimitError, match="ran past"):
        compiler.normalize([s.Split("(a|aa)+$")], "a" * 80 + "b")


@pytest.mark.parametrize("charsmap", [b"\x01", b"\xff\xff\xff\x7f....", b"\x04\0\0\0....\xff\0"])
def test_a_damaged_character_map_is_refused(charsmap):
    for step in (s.PieceNormalize(charsmap), s.GraphemeMap(charsmap)):
        with pytest.raises(FormatError, match="character map is damaged"):
            compiler.compile_steps([step])
