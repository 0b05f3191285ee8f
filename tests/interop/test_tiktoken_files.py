"""Rank files give the real tiktoken's ids and text."""

import base64
import random

import pytest
import tiktoken
from model_samples import rank_file, texts

import vocable
from vocable import patterns

# As tiktoken spells them.
PATTERNS = {
    "gpt2": r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
    "cl100k": r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    "o200k": patterns.O200K,
}


@pytest.mark.parametrize("pattern", [*PATTERNS, r"^\w+|\w+$|[\x{4E00}-\x{9FFF}[.,]]+|\s"])
def test_same_ids_and_text(pattern):
    ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, rank_file().splitlines())}
    special = {"<|end|>": len(ranks) + 3}
    theirs = tiktoken.Encoding(
        "t", pat_str=PATTERNS.get(pattern, pattern), mergeable_ranks=ranks, special_tokens=special
    )
    ours = vocable.load(rank_file(), pattern=pattern, special_tokens=special)
    for text in texts(1000):
        assert ours.encode(text) == theirs.encode_ordinary(text), text
        assert ours.encode(text, allow_special=True) == theirs.encode(text, allowed_special="all"), text
    draw = random.Random(0)
    for _ in range(300):
        ids = draw.choices([*ranks.values(), *special.values()], k=5)
        assert ours.decode(ids) == theirs.decode(ids), ids
