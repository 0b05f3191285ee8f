"""The bit-mask scanners against the automaton, with and without AVX2."""

import random

import pytest

from vocable import patterns
from vocable import spec as s
from vocable.engine import compiler
from vocable.formats.gguf.pre_tokenizers import SPLITS
from vocable.vocabulary import Vocabulary

GGUF = "llama3 qwen2 qwen35 seed-coder minicpm5 ufakzeka tekken gpt-4o"
KINDS = "gpt2 llama3 qwen cl100k o200k deepseek whitespace python_whitespace bert"
SCANNED = [
    *(pattern for pattern, kind in patterns._NAMES.items() if kind in KINDS.split()),
    *(SPLITS[name][-1] for name in GGUF.split()),
    patterns.O200K.replace("(?i:'s|'t|'re|'ve|'m|'ll|'d)?", "").replace(r"\p{N}{1,3}", r"\p{N}"),  # Tekken's
]
# Each kind of character that a pattern tells apart, at each of its lengths.
PIECES = [
    *"ax XY éÉ ǅ ʰ 中文 𐐀𐐨𠀀 \u0301\u093e\U0001d165 07 ٣①𝟗 !/._'' ¡€。😀 \x00\x1c\x7f\u200d\u00ad ſ",
    *"\n\n\r\t\x0b\x85\xa0\u3000",
    *("'s", "'T", "'ll", "'rE", "'Ve", "'ſ", "'d", "'m", "\r\n", "   ", "12345", "word", "Word", "WORD"),
]


def spans_by(pattern, without):
    """With no tokens, each span is lost whole, and keeps its spelling."""
    spec = s.Spec("test", Vocabulary.of([b"\xf4\x8f\xbf\xbf"]), (s.Split(pattern),), s.WordPiece())
    encoder = compiler.compile_spec(spec, without=without)[0]
    assert ("bitmask_split" in encoder.fast_paths()) == ("bitmask_split" not in without)
    return lambda text: encoder.tokenize(text)[0]


def lines(rng, count):
    for n in range(count):
        chosen = rng.sample(PIECES, rng.choice([2, 3, 5, 8, 20, len(PIECES)])) + [" "] * rng.randrange(3)
        yield "".join(rng.choices(chosen, k=3000 if n % 500 == 0 else rng.choice([1, 3, 8, 30, 70, 150])))


@pytest.mark.parametrize("pattern", SCANNED, ids=range(len(SCANNED)))
def test_a_scanner_gives_the_matches_of_its_regex(pattern):
    plain, *quick = (spans_by(pattern, without) for without in (["bitmask_split"], ["avx2"], ["avx512"], []))
    for line in lines(random.Random(0), 2000):
        wanted = plain(line)
        assert "".join(wanted) == line
        assert [spans(line) for spans in quick] == [wanted] * len(quick), line


@pytest.mark.parametrize("changed", [patterns.LLAMA3 + "|x", "x|" + patterns.GPT2, patterns.QWEN.replace("'d", "'k")])
def test_a_pattern_that_is_only_nearly_known_takes_the_automaton(changed):
    spec = s.Spec("test", Vocabulary.of([b"a"]), (s.Split(changed),), s.WordPiece())
    assert "bitmask_split" not in compiler.compile_spec(spec)[0].fast_paths()
