"""BPE over speech units: in Python, in files, and through the commands."""

import gzip
import io
import json
import pickle
import re
from collections import Counter
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles.training import bpe_merges, replace_pair
from support import ROOT, cli, write

import vocable
from vocable import FormatError, IdError, LimitError, UnsupportedError, UsageError, WrongTypeError, limits
from vocable.audio import UnitTokenizer, load_units, train_units
from vocable.audio.unit_files import read_blocks
from vocable.corpus import Corpus
from vocable.errors import SizeError

FIXTURE = ROOT / "tests/fixtures/units_v1/units.json"  # never make it again: users keep its like
TOK = UnitTokenizer(units=10, merges=[(7, 3), (10, 5)])
SEQUENCES = st.lists(st.lists(st.integers(0, 3), max_size=80), max_size=5)


@given(SEQUENCES, SEQUENCES, st.booleans(), st.sampled_from([2, 3, None]))
def test_training_and_encoding_agree_with_the_plain_rules(seen, unseen, collapses, longest):
    def prepare(row):
        return tuple(unit for unit, _ in groupby(row)) if collapses else tuple(row)

    options = {"collapse_repeats": collapses, "max_piece_length": longest, "exact_size": False}
    tok = train_units(seen, units=5, vocab_size=25, **options)
    merges = bpe_merges(Counter(map(prepare, seen)), 5, 20, lambda left, right: len(left + right) <= (longest or 99))
    assert list(tok.merges) == merges
    rows = expected = list(map(prepare, seen + unseen))
    for joined, pair in enumerate(merges, 5):
        expected = [replace_pair(row, pair, joined) for row in expected]
    batch = tok.encode_batch(seen + unseen)
    assert batch.tolist() == list(map(tok.encode, seen + unseen)) == list(map(list, expected))
    assert tok.decode_batch(batch).tolist() == list(map(tok.decode, expected)) == list(map(list, rows))


def test_the_most_units_all_come_back():
    last = limits.UNITS - 1
    tok = train_units([[last, 0xD800, last, 0xD800]], units=limits.UNITS, vocab_size=limits.UNITS + 1)
    every = np.append(np.arange(limits.UNITS), 0xD800)
    batch = tok.encode_batch([every])
    assert batch.ids.tolist() == [*range(last), limits.UNITS]
    assert np.array_equal(tok.decode_batch(batch).ids, every)


def test_a_long_silence_stops_at_the_longest_token():
    tok = train_units([[0] * 9000], units=1, vocab_size=99, exact_size=False)
    assert 1000 < max(len(tok.decode([token_id])) for token_id in range(tok.vocab_size())) <= limits.TOKEN_UNITS
    assert tok.decode(tok.encode([0] * 7777)) == [0] * 7777


@pytest.mark.parametrize("dtype", ["u1", "i1", ">i2", "u8"])
def test_arrays_of_any_type_and_stride(dtype):
    rows = np.array([[7, 0], [3, 7], [5, 3]], dtype).T
    assert TOK.encode_batch(rows).tolist() == TOK.encode_batch(iter(rows)).tolist() == [[11], [0, 10]]
    assert TOK.encode(rows[0]) == TOK.encode(rows[:1]) == [11]
    assert TOK.decode(np.array([11], dtype)) == [7, 3, 5]
    assert train_units(rows, units=10, vocab_size=11).merges == ((7, 3),)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: TOK.encode([1, 10]), UsageError, "units[1]: the unit 10 is out of range"),
        (lambda: TOK.encode([1 << 32]), UsageError, "the unit 4294967296"),
        (lambda: TOK.encode([1.0]), WrongTypeError, "integers"),
        (lambda: TOK.encode("7 3"), WrongTypeError, "integers"),
        (lambda: TOK.encode([[1], [2]]), UsageError, "one sequence"),
        (lambda: TOK.encode_batch([[1], [], [2, -1]]), UsageError, "sequences[2][1]: the unit -1"),
        (lambda: TOK.encode_batch([1, 2]), UsageError, "sequences[0] must be one sequence"),
        (lambda: TOK.decode([0, 12]), IdError, "ids[1]: the id 12"),
        (lambda: TOK.decode_batch([[], [-1]]), IdError, "rows[1][0]: the id -1"),
        (lambda: train_units([[1], [10]], units=10, vocab_size=10), UsageError, "sequences[1][0]"),
        (lambda: train_units(None, units=10, vocab_size=10), WrongTypeError, "sequences must be"),
        (lambda: train_units([[1]], units=10, vocab_size=9), SizeError, "the least that works is 10"),
        (lambda: train_units([[1, 2]], units=10, vocab_size=12), SizeError, "sequences give is 11"),
        (lambda: train_units([], units=limits.UNITS + 1, vocab_size=9), UsageError, "1,048,576"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=re.escape(message)):
        call()


def test_the_first_stored_version_opens_and_is_written_as_it_was():
    for tok in (load_units(FIXTURE), pickle.loads(pickle.dumps(load_units(FIXTURE)))):
        assert tok.encode([7, 7, 3, 41, 41, 8, 3, 41, 69_999]) == [70_002, 70_000, 69_999]
        tok.save(out := io.BytesIO())
        assert out.getvalue() == FIXTURE.read_bytes()


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"version": 2}, UnsupportedError, "Upgrade"),
        ({"version": 0}, FormatError, "from 1 up"),
        ({"format": "vocable"}, FormatError, "vocable.load"),
        ({"units": 0}, FormatError, "units must be"),
        ({"units": None}, FormatError, "'units' is missing"),
        ({"colour": 1}, FormatError, "'colour' is not known"),
        ({"merges": [[1, 2], [1, 70_001]]}, FormatError, "merges[1]"),
        ({"merges": [[1, 2], [1, 2]]}, FormatError, "merges[1]"),
        ({"merges": [[1, 2.0]]}, FormatError, "merges[0]"),
        ({"units": 1, "merges": [[n, n] for n in range(60)]}, LimitError, "merges[10]"),
    ],
)
def test_a_damaged_file_is_refused(change, error, message, tmp_path):
    path = write(tmp_path / "bad.json", json.dumps(json.loads(FIXTURE.read_bytes()) | change, sort_keys=True))
    with pytest.raises(error, match=f"bad.json: .*{re.escape(message)}"):
        load_units(path)


def read(path):
    blocks = read_blocks(Corpus(path, format="plain").blocks(), 10, "unit")
    return [pair for block in blocks for pair in zip(block.keys, block.rows.to_batch(), strict=True)]


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ("7 3\n\n5\n", [None] * 3),
        ("\ufeff 7  3 \r\n \r\n\ufeff5", [None] * 3),
        ("7\t3\t\n\n5\n".encode("utf-16"), [None] * 3),
        ("007 003\n\n005\n", [None] * 3),
        (gzip.compress(b"7 3\n\n5\n"), [None] * 3),
        ("a 7 3\nutt2\n\nc 5\n", ["a", "utt2", "c"]),
        ("1\t7 3\n2\t\n003 5\n", ["1", "2", "003"]),
        ("1|7 3\nb|\nc.wav|5\n", ["1", "b", "c.wav"]),
    ],
)
def test_files_as_people_save_them(content, keys, tmp_path):
    path = write(tmp_path / "a.km", content)
    assert read(path) == list(zip(keys, [[7, 3], [], [5]], strict=True))
    for source in (path, str(tmp_path / "*.km"), [str(path)], tmp_path.glob("*.km")):
        assert train_units(source, units=10, vocab_size=11).merges == ((7, 3),)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 2\n3 4 10\n", "a.km:2: number 3: the unit 10 is out of range"),
        (f"{(1 << 64) + 1}\n", "a.km:1: number 1: the unit"),
        ("1 2\n3x 4\n", "a.km:2: expected units"),
        ("1 -2\n", "found '-2'"),
        ("1.0 2.0\n", "found '1.0'"),
        ("1,2,3\n", "found '1,2,3'"),
        ("utt1,1 2\nutt2,3 4\n", "found 'utt1,1'"),
        ("hello\nworld\n", "a.km:1: expected units"),
        ("utt1 HELLO WORLD\n", "a.km:1: expected units"),
        ("units\n1 2\n", "a.km:2: the first line starts with a key"),
    ],
)
def test_a_bad_line_is_named(content, message, tmp_path):
    with pytest.raises(FormatError, match=re.escape(message)):
        read(write(tmp_path / "a.km", content))


def test_the_commands_lose_nothing(tmp_path):
    source, model = write(tmp_path / "a.km", "utt1 7 3 5 7 3\nutt2\n101\t7 3 5\n"), tmp_path / "units.json"
    assert cli("train", source, "--units", 10, "--vocab-size", 12, "-o", model)[0] == 0
    assert cli("encode", model, source)[:2] == (0, "utt1 11 10\nutt2\n101\t11\n")
    for name in ("ids.txt.gz", "ids.jsonl", "ids.npy"):
        assert cli("encode", model, source, "-o", tmp_path / name)[0] == 0
        assert cli("decode", model, tmp_path / name)[:2] == (0, source.read_text())
    assert cli("encode", model, "--input-format", "kaldi", stdin="1 7 3\n")[1] == "1\t10\n"
    assert cli("decode", model, "--keys", stdin="1 10\n")[1] == "1\t7 3\n"
    status, _, message = cli("encode", model, source, "--tokens")
    assert (status, "--tokens does not apply" in message) == (2, True)


def test_units_and_text_are_not_taken_for_each_other(tmp_path):
    with pytest.raises(FormatError, match="load_units"):
        vocable.load(FIXTURE)
    with pytest.raises(FormatError, match="speech units, not text"):
        vocable.train(write(tmp_path / "a.km", "7 3 5\n"), kind="char")
    assert list(Corpus(write(tmp_path / "khmer.km", "ឆ្នាំ 2024 12\n"))) == ["ឆ្នាំ 2024 12"]
