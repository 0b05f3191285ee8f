"""The core's automaton against the `regex` package."""

import random
from itertools import product

import pytest
import regex
from oracles.texts import awkward

from vocable import LimitError, Tokenizer, patterns
from vocable import spec as s
from vocable._native import _core
from vocable.engine import compiler
from vocable.vocabulary import Vocabulary

_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
REAL = {
    "tekken": rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}*{_LOWER}+|[^\r\n\p{{L}}\p{{N}}]?{_UPPER}+{_LOWER}*"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    "qwen3.5": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+",
    "falcon symbols": r"[\p{P}\$\+<=>\^~\|`]+",
    "falcon digits": "[0-9][0-9][0-9]",
    "starcoder": r"\p{N}",
    "deepseek line ends": "[\r\n]",
    "deepseek letters": r"\s?\p{L}+",
    "deepseek punctuation": r"\s?\p{P}+",
    "deepseek cjk": "[一-龥ࠀ-一가-퟿]+",
    "deepseek tail": r"\s+(?![^\n])",
    "bloom": r" ?[^(\s|.,!?…。，、।۔،)]+",
    "clip": r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+",
}


def matches(pattern):
    pipeline = compiler.compile_steps([s.Replace(pattern, "\ue000", is_regex=True)])
    kept = compiler.compile_steps([s.Split(pattern, "removed", invert=True)])
    return lambda text: ("".join(pipeline.spans(text, False)), kept.spans(text, False))


def wanted(pattern, text):
    return regex.sub(pattern, "\ue000", text), [match[0] for match in regex.finditer(pattern, text)]


@pytest.mark.parametrize("name", REAL)
def test_a_real_models_pattern(name):
    rng, pattern = random.Random(0), REAL[name]
    assert _core.runs_regex(pattern)
    native = matches(pattern)
    for text in (awkward(rng, 6000 if n < 5 else 24) for n in range(1500)):
        assert native(text) == wanted(pattern, text), text


ATOMS = [*"abS é.", r"\s", r"\S", r"\d", r"\w", r"\W", r"\p{Lu}", r"\P{L}", "[a-c]", "[^a\n]", r"[\s\d-]", r"\x41"]


def random_pattern(rng, depth=2):
    def item():
        if rng.random() < 0.15:
            return rng.choice([rf"(?!{rng.choice(ATOMS)})", rf"(?={rng.choice(ATOMS)})", r"\z", "$"])
        opener = rng.choice(["(", "(?:", "(?i:"])
        atom = f"{opener}{random_pattern(rng, depth - 1)})" if depth and rng.random() < 0.25 else rng.choice(ATOMS)
        repeat = rng.choice(["", "", "?", "*", "+", "{2}", "{1,3}", "{2,}"])
        return atom + repeat + (rng.choice(["", "", "?", "+"]) if repeat else "")

    return "|".join("".join(item() for _ in range(rng.randint(1, 3))) for _ in range(rng.randint(1, 3)))


def test_random_patterns():
    rng = random.Random(1)
    for pattern in [pattern for _ in range(2500) if _core.runs_regex(pattern := random_pattern(rng))][:400]:
        native = matches(pattern)
        for text in ("".join(rng.choices(rng.choice(["aab \nASsſ1é-😀", "ab", "a "]), k=n % 14)) for n in range(60)):
            assert native(text) == wanted(pattern, text), (pattern, text)


def test_what_the_plan_proves_of_a_pattern_holds():
    """A text in shards has the ids of the whole, wherever the plan allows shards."""
    rng, sharded = random.Random(2), 0
    vocabulary = Vocabulary.of([b"?", *(bytes(word) for n in range(1, 5) for word in product(b"ab 1", repeat=n))])
    text = "".join(rng.choices("aab  1", k=70_000))
    for _ in range(150):
        first, second = random_pattern(rng, 0), rng.choice(["", r"|\p{L}+", r"| ?\p{L}+|\s+"])
        steps = rng.choice([[first + second], [first, patterns.GPT2], [patterns.GPT2, first]])
        spec = s.Spec("test", vocabulary, [s.Split(pattern) for pattern in steps], s.Words(), s.Unknown(0))
        if "shard_text" in compiler.compile_spec(spec)[0].fast_paths():
            sharded += 1
            assert Tokenizer(spec).encode_batch([text])[0] == Tokenizer(spec).encode(text), steps
    assert 20 < sharded < 130


@pytest.mark.parametrize(
    "pattern",
    ["a*", "(?<=a)b", r"\bx", "^a", "a$", r"(a)\1", r"\p{Han}", "(?i:é)", "(?:ab)++", "[[:alpha:]]", "(", "a{"],
)
def test_the_rest_is_left_to_the_host(pattern):
    assert not _core.runs_regex(pattern)


def test_time_stays_linear_or_is_refused():
    assert compiler.normalize([s.Replace(r"\s+\z", "", is_regex=True)], " " * 2_000_000 + "a ") == " " * 2_000_000 + "a"
    assert compiler.normalize([s.Replace("a*b|a", "c", is_regex=True)], "a" * 2_000_000) == "c" * 2_000_000
    with pytest.raises(LimitError, match="backs up too far"):
        compiler.normalize([s.Split("(?:ab)+c")], "ab" * 100_000)
