"""Codec layouts and delay patterns. examples/test_audio_tokens.py has tensors, and transformers' own patterns."""

import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocable import UsageError, WrongTypeError
from vocable.audio import CodecLayout, delay, undelay

SNAC = CodecLayout(first_id=100, codebook_size=10, order=(0, 1, 2, 2, 1, 2, 2))
LEVELS = [[0, 7], [1, 4, 8, 1], [2, 3, 5, 6, 9, 0, 2, 3]]
IDS = [100, 111, 122, 133, 144, 155, 166, 107, 118, 129, 130, 141, 152, 163]


def listed(codes):
    return [level.tolist() for level in codes]


def unpack_slowly(layout, ids):
    codes, frame, used = [[] for _ in set(layout.order)], [], 0
    for token_id in ids:
        slot, code = divmod(token_id - layout.first_id, layout.codebook_size)
        if 0 <= slot < len(layout.order):
            frame = [code] if slot == 0 else [*frame, code] if slot == len(frame) else []
        if len(frame) == len(layout.order):
            for level, code in zip(layout.order, frame, strict=True):
                codes[level].append(code)
            frame, used = [], used + len(frame)
    return codes, len(ids) - used


def test_a_case_by_hand():
    assert SNAC.pack(LEVELS).tolist() == SNAC.pack([np.array([level], np.uint8) for level in LEVELS]).tolist() == IDS
    assert listed(SNAC.unpack([IDS]).codes) == LEVELS
    assert all(token_id in SNAC.allowed(at) for at, token_id in enumerate(IDS))
    assert SNAC.allowed(13) == range(160, 170)
    assert pickle.loads(pickle.dumps(SNAC)) == SNAC


def test_codebooks_of_one_rate_come_as_one_array_of_any_type():
    csm = CodecLayout(first_id=0, codebook_size=2051, order=range(32))
    codes = np.random.default_rng(0).integers(2051, size=(1, 32, 5)).astype(np.int16)
    assert csm.pack(codes).tolist() == (codes[0].T + 2051 * np.arange(32)).ravel().tolist()
    assert listed(csm.unpack(csm.pack(codes).astype(np.uint32)).codes) == codes[0].tolist()


def test_no_audio():
    assert SNAC.pack([[], [], []]).tolist() == []
    assert [(listed(codes), dropped) for codes, dropped in map(SNAC.unpack, ([], [5, -100]))] == [
        ([[], [], []], 0),
        ([[], [], []], 2),
    ]


@pytest.mark.parametrize("at", range(14))
def test_one_fault_costs_at_most_its_frame(at):
    other = IDS[7:] if at < 7 else IDS[:7]
    for damaged in (IDS[:at] + IDS[at + 1 :], [*IDS[:at], 99, *IDS[at + 1 :]]):
        codes, dropped = SNAC.unpack(damaged)
        assert (SNAC.pack(codes).tolist(), dropped) == (other, len(damaged) - 7)
    codes, dropped = SNAC.unpack([*IDS[:at], 170, *IDS[at:]])
    assert (listed(codes), dropped) == (LEVELS, 1)


@given(st.sampled_from([(0,), (0, 1), (1, 0, 1), SNAC.order]), st.data())
def test_unpacking_and_streaming_agree_with_the_plain_rule(order, data):
    layout = CodecLayout(first_id=100, codebook_size=10, order=order)
    place = st.integers(-1, len(order))
    runs = data.draw(st.lists(st.tuples(place, place) | st.just((0, len(order) - 1)), max_size=8))
    slots = [slot for first, last in runs for slot in range(first, last + 1)]
    ids = [100 + 10 * slot + at % 10 for at, slot in enumerate(slots)]
    codes, dropped = layout.unpack(ids)
    assert (listed(codes), dropped) == unpack_slowly(layout, ids)

    stream, size, streamed = layout.stream(), data.draw(st.integers(1, 9)), []
    for at in range(0, len(ids), size):
        for frame in stream.push(ids[at] if size == 1 else ids[at : at + size]):
            streamed += layout.pack(frame).tolist()
        assert streamed == layout.pack(unpack_slowly(layout, ids[: at + size])[0]).tolist()
    stream.flush()
    assert stream.dropped == dropped


def test_delays_by_hand_and_in_batches():
    assert delay([[1, 2], [3, 4]], [2, 0], pad=1025, bos=-1).tolist() == [[-1, -1, 1, 2], [3, 4, 1025, 1025]]
    for steps in (0, 1, 20):
        codes = np.random.default_rng(0).integers(256, size=(2, 3, steps)).astype(np.uint8)
        delayed = delay(codes, (0, 8, 9), pad=1025)
        assert (delayed == 1025).sum() == 2 * 3 * 9
        assert undelay(delayed, (0, 8, 9)).tolist() == codes.tolist()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: SNAC.pack([[0], [0, 0], [0, 0, 10, 0]]), UsageError, "codes[2][2]: the code 10 is out of range"),
        (lambda: SNAC.pack([[0], [0, -1], [0] * 4]), UsageError, "codes[1][1]: the code -1"),
        (lambda: SNAC.pack([[0], [0], [0] * 4]), UsageError, "codes[1] has 1 code, but needs 2"),
        (lambda: SNAC.pack([[0], [0, 0]]), UsageError, "3 in all, but it has 2 rows"),
        (lambda: SNAC.pack(np.zeros((2, 3, 4), int)), UsageError, "the shape (2, 3, 4)"),
        (lambda: SNAC.pack([[0.5], [0, 0], [0] * 4]), WrongTypeError, "codes[0] must be"),
        (lambda: SNAC.pack(None), WrongTypeError, "codes must be"),
        (lambda: SNAC.unpack([IDS, IDS]), UsageError, "not (2, 14)"),
        (lambda: SNAC.unpack([IDS, IDS[1:]]), WrongTypeError, "ids must be"),
        (lambda: SNAC.unpack("100"), WrongTypeError, "ids must be"),
        (lambda: SNAC.allowed(-1), UsageError, "position"),
        (lambda: CodecLayout(first_id=0, codebook_size=9, order=(0, 2)), UsageError, "each level"),
        (lambda: CodecLayout(first_id=0, codebook_size=9, order=()), UsageError, "each level"),
        (lambda: CodecLayout(first_id=0, codebook_size=0, order=(0,)), UsageError, "codebook_size"),
        (lambda: delay(np.zeros((5, 2), int), [0, 1], pad=9), UsageError, "(5, 2), but 2 delays"),
        (lambda: delay([[1], [2]], [0, -1], pad=9), UsageError, "delays[1]"),
        (lambda: delay([[1], [2]], [0, 1], pad=None), WrongTypeError, "pad"),
        (lambda: undelay([[1], [2]], [0, 2]), UsageError, "fewer steps than the longest delay, 2"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=re.escape(message)):
        call()
