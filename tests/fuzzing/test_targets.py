"""A short, seeded run of each fuzzing target, so that they keep working and the sanitizers see damaged input."""

import random

import pytest
from fuzzing.targets import TARGETS, attempt


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_gives_a_result_or_a_clear_error(name):
    target, make_seeds = TARGETS[name]
    rng, seeds = random.Random(0), list(make_seeds())
    taken = 0
    for _ in range(300):
        data = rng.choice(seeds)
        at = rng.randrange(len(data) + 1)
        taken += attempt(target, data[:at] + rng.randbytes(rng.randrange(5)) + data[at + rng.randrange(5) :])
    assert taken > 10
