import subprocess
import sys

import numpy as np
import pytest
from speech_samples import small_whisper, table

from vocable import UsageError, WrongTypeError
from vocable.speech import add_blank, add_sos_eos, add_whisper_tokens, whisper_special_tokens

ROWS = np.array([[21, -1, 22], [-1, -1, -1]], np.int32)
SPECIAL = {"eot": 260, "sot": 261, "translate": 361, "transcribe": 362, "sot_prev": 364, "no_speech": 365}
SPECIAL |= {"no_timestamps": 366, "timestamp_begin": 367}


def listed(arrays):
    assert all(array.dtype == np.int64 for array in arrays)
    return [array.tolist() for array in arrays]


def test_padding_is_dropped_wherever_it_is_but_add_blank_keeps_places():
    assert listed(add_sos_eos(ROWS, 8, 9, -1)) == [[[8, 21, 22], [8, 9, 9]], [[21, 22, 9], [9, -1, -1]]]
    assert listed([add_blank(ROWS, 0, -1)]) == [[[0, 21, 0, 22], [0, 0, 0, 0]]]
    assert ROWS.tolist() == [[21, -1, 22], [-1, -1, -1]]
    assert [side.shape for side in add_sos_eos(np.zeros((0, 4), int), 8, 9, -1)] == [(0, 1), (0, 1)]


def test_special_tokens_come_from_the_vocabulary():
    assert whisper_special_tokens(small_whisper()) == SPECIAL
    with pytest.raises(UsageError, match="not Whisper's"):
        whisper_special_tokens(table("a", "b"))


def test_task_and_language_differ_by_row():
    assert listed(add_whisper_tokens(SPECIAL, ROWS, -1, ["translate", "vad"], True, ["zh", "en"], False)) == [
        [[261, 263, 361, 366, 21, 22], [261, 262, 365, 365, 260, 260]],
        [[263, 361, 366, 21, 22, 260], [262, 365, 365, 260, -1, -1]],
    ]


@pytest.mark.parametrize("prev", [[[5, 6], []], np.array([[5, 6], [-1, -1]])])
def test_timestamps_and_a_prompt(prev):
    rows = np.array([[367, 21, 400], [367, 368, -1]])
    assert listed(add_whisper_tokens(SPECIAL, rows, -1, ["transcribe"] * 2, False, ["en"] * 2, True, prev=prev)) == [
        [[364, 5, 6, 261, 262, 362, 367, 21, 400], [261, 262, 362, 367, 368, 260, 260, 260, 260]],
        [[-1, -1, -1, 262, 362, 367, 21, 400, 260], [262, 362, 367, 368, 260, -1, -1, -1, -1]],
    ]


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"tasks": ["vad"]}, UsageError, "each of the 2 rows"),
        ({"langs": "en"}, UsageError, "each of the 2 rows"),
        ({"tasks": ["vad", "sing"]}, UsageError, "'sing'"),
        ({"langs": ["en", "xx"]}, UsageError, "'xx'"),
        ({"langs": ["en", "yue"]}, UsageError, "num_languages=100"),
        ({"use_prev": True}, UsageError, "go together"),
        ({"prev": [[1], [2]]}, UsageError, "go together"),
        ({"special_tokens": {}}, UsageError, "lacks sot"),
        ({"ys_pad": np.ones((2, 2))}, WrongTypeError, "float64"),
        ({"ys_pad": np.ones(2, int)}, WrongTypeError, "shape"),
        ({"ys_pad": [[1], [1, 2]]}, WrongTypeError, "padded"),
    ],
)
def test_bad_arguments(change, error, message):
    good = {"special_tokens": SPECIAL, "ys_pad": ROWS, "ignore_id": -1, "tasks": ["vad"] * 2, "langs": ["en"] * 2}
    with pytest.raises(error, match=message):
        add_whisper_tokens(**good | {"no_timestamp": True, "use_prev": False} | change)


def test_importing_them_imports_nothing_heavy():
    code = "import sys, vocable.speech; print({'torch', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
