"""Which fast paths each family takes, and that each gives the ids of the plain route."""

import random
from dataclasses import replace

import pytest
from model_samples import FAMILIES, HUGGING_FACE, piece_model, texts
from oracles.texts import awkward
from speech_samples import TRANSCRIPTS

import vocable
from vocable import patterns
from vocable import spec as s
from vocable._native import _core
from vocable.engine import compiler

SAMPLES = FAMILIES | {name: lambda make=make: vocable.load(make()) for name, make in HUGGING_FACE.items()}
SAMPLES["superwords"] = lambda: vocable.train(TRANSCRIPTS, kind="bytelevel", vocab_size=600, superwords=0.5)
BYTE_LEVEL = "word_cache part_split queue_texts interleave"
ROUTES = {
    "character table": "compact_marker word_cache part_split direct_chars",
    "WeNet char": "compact_marker word_cache part_split direct_chars",
    "WeNet BPE": "compact_marker word_cache word_split queue_texts",
    "Paraformer": "bitmask_split word_cache queue_texts",
    "SentencePiece unigram": "compact_marker word_cache word_split queue_texts interleave",
    "SentencePiece BPE": "compact_marker word_cache word_split part_split queue_texts interleave",
    "icefall byte BPE": "fused_rules word_cache word_split interleave direct_cjk",
    "tiktoken": f"bitmask_split {BYTE_LEVEL} shard_text",
    "Hugging Face byte-level BPE": f"bitmask_split {BYTE_LEVEL} shard_text",
    "Hugging Face BPE": "word_cache part_split queue_texts interleave",  # it seeks a token after marking spaces
    "Hugging Face Unigram": "compact_marker bitmask_split word_cache queue_texts interleave",
    "Hugging Face WordPiece": "fused_rules bitmask_split word_cache queue_texts interleave",
    "dlib": BYTE_LEVEL,
    "superwords": "word_cache word_split part_split interleave late_merges",
}


def route(spec):
    return compiler.compile_spec(spec)[0].fast_paths()


def assert_routes_agree(spec, lines, *, each_path=True):
    plain = compiler.compile_spec(spec, without=_core.FAST_PATHS)[0]
    assert plain.fast_paths() == []
    wanted = [(plain.tokenize(line), plain.encode(line, allow_special=True)) for line in lines]
    rows = [both[1] for both in wanted], [plain.encode(line, add_special=True) for line in lines]
    for without in [(), *([path] for path in route(spec) if each_path)]:
        encoder = compiler.compile_spec(spec, without=without)[0]
        assert not set(without) & set(encoder.fast_paths())
        for line, both in zip(lines, wanted, strict=True):
            assert (encoder.tokenize(line), encoder.encode(line, allow_special=True)) == both, (spec.steps, without)
        cold = compiler.compile_spec(spec, without=without)[0]
        for added, loss in ((False, False), (True, True), (True, False)):
            batch = vocable.Batch(cold.encode_batch(lines, 1, not added, added, loss)[0])
            assert batch.tolist() == rows[added], (spec.steps, without)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_route_of_a_family(family):
    assert [path for path in route(FAMILIES[family]().spec) if not path.startswith("avx")] == ROUTES[family].split()


def test_every_fast_path_is_on_some_route():
    assert set(" ".join(ROUTES.values()).split()) == set(_core.FAST_PATHS) - {"avx2", "avx512"}  # up to the processor


@pytest.mark.parametrize("name", SAMPLES)
def test_each_path_on_and_off_gives_the_plain_ids(name):
    assert_routes_agree(
        SAMPLES[name]().spec, [*texts(200), "你好世界，今天天气很好 ok 好", " ".join(texts(100, seed=2))]
    )


@pytest.mark.parametrize("case", ["upper", "lower", "keep"])
def test_byte_bpe_reads_chinese_directly_in_any_case(case):
    assert "direct_cjk" in route(vocable.load(piece_model(letters=True), case=case).spec)


def test_a_label_does_not_change_the_route():
    spec = FAMILIES["icefall byte BPE"]().spec
    last = replace(spec.steps[-1], name="other", remove_extra_whitespaces=False)
    assert route(replace(spec, family="other", steps=(*spec.steps[:-1], last))) == route(spec)


RULES = [
    *(s.Case(to) for to in ("upper", "lower", "lower_each")),
    *(s.Clean(rule) for rule in ("bert", "nonspacing_marks", "marks", "nmt")),
    s.SpaceAround(patterns.WIDE_CJK),
    s.Squeeze(),
    s.Strip(),
]
# Characters that a rule drops, recases or looks across, inside the isolated ranges and beside them.
TRICKY = "你好你好吗，aAΣσß1 \t\x1c\u3000\u3099\u30fcⅠ\u200b\ufffd▁[<]X"


def tricky_lines(rng, count):
    sizes = [rng.choice([1, 2, 3, 5, 12]) for _ in range(count)]
    return ["".join(rng.choices(rng.choice([TRICKY, "你好Σa▁", " \ta"]), k=size)) for size in sizes]


@pytest.mark.parametrize("family", ["icefall byte BPE", "SentencePiece unigram", "SentencePiece BPE"])
def test_any_steps_that_isolate_characters(family):
    rng, spec, taken = random.Random(0), FAMILIES[family]().spec, 0
    prefixes = [spec.steps[-1], s.Prepend(" "), s.MarkSpaces(), s.MarkSpaces(" ", "first")]
    prefixes += [replace(spec.steps[-1], remove_extra_whitespaces=False), s.PieceNormalize(add_dummy_prefix=False)]
    for _ in range(60):
        steps = [*rng.choices(RULES, k=rng.randrange(3)), s.SpaceAround(((0x2000, 0xFFFF),))]
        steps += [*rng.choices(RULES, k=rng.randrange(2)), s.Squeeze(), *rng.choices(RULES, k=rng.randrange(2))]
        changed = replace(spec, steps=(*steps, rng.choice(prefixes)))
        taken += "direct_cjk" in route(changed)
        assert_routes_agree(changed, tricky_lines(rng, 150), each_path=False)
    assert taken > 10


def test_any_steps_before_a_character_model():
    rng, spec, taken = random.Random(0), FAMILIES["character table"]().spec, 0
    choices = [*RULES, s.Strip(left=False), s.Strip(spaces="unicode"), s.DropBlank(), s.Split(patterns.BRACKETS)]
    choices += [s.Replace(old, new) for old, new in ((" ", "▁"), ("a", ""), ("a", "[ "), ("aA", "1"))]
    choices += [s.Protect((s.ProtectedToken(t, 0),), whole) for t in ("[X]", "A1", "\ta") for whole in (False, True)]
    for _ in range(300):
        changed = replace(spec, steps=rng.choices(choices, k=rng.randrange(5)), unknown=s.Unknown(rng.choice([1, -1])))
        taken += "direct_chars" in route(changed)
        assert_routes_agree(changed, [*tricky_lines(rng, 60), "aX]", "a1", awkward(rng)], each_path=False)
    assert 60 < taken < 240


def test_words_that_are_marked_after_a_split():
    """T5's steps, and others like them, pass many words on at once."""
    rng, spec = random.Random(0), FAMILIES["Hugging Face Unigram"]().spec
    splits = [s.Split(patterns.WHITESPACE, "removed"), s.Split(patterns.GPT2), s.Split(",", is_regex=False)]
    lines = ["".join(rng.choices(rng.choice(["the ,", "the  ▁,\té", "e" * 40 + " "]), k=n)) for n in range(200)]
    for split in splits:
        for marking in (s.MarkSpaces(), s.MarkSpaces("▁", "first"), s.MarkSpaces(" ")):
            for last in ((), (spec.steps[-1],)):
                assert_routes_agree(replace(spec, steps=(split, marking, *last)), lines, each_path=False)
                traced = vocable.Tokenizer(replace(spec, steps=(split, marking, *last)))
                assert [traced.encode(line) for line in lines] == [traced.encode_with_offsets(x)[0] for x in lines]
