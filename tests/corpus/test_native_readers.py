"""The core's readers and its writer of id lines, held against the plain ones on generated lines."""

import json
import random
from array import array

import pytest
from model_samples import FAMILIES
from reference_readers import JSON_SCHEMAS, KALDI_SCHEMAS, check_id_lines, check_manifest
from support import write

from vocable import FormatError
from vocable._native import _core
from vocable.corpus import Corpus
from vocable.corpus.column import Column
from vocable.corpus.encoding import id_lines

# In each pair, what files often hold and then what they seldom do.
IN_STRINGS = (
    ["a", "word ", "你好", "😀", "x" * 61, r"\"", r"\\", r"\/", r"\n", r"\r", r"\t\b\f", r"\u00e9", r"\uD83D\ude00"],
    [r"\ud83d", r"\ude00", r"\ud83d\u0041", r"\u0000", r"\u12", r"\u12G4", r"\x41", "\\", "\t", "\x7f", "\u2028", '"'],
)
NAMES = (
    ["key", "id", "wav", "duration", "lang", "other"],
    ["text", "txt", " Text", r"te\u0078t", "normalized_text", "duration_ms", "Key", "supervisions", "tracks", "", "é"],
)
SCALARS = (
    ["0", "7", "-12", "3.25", "0.0", "1e3", "2.5E-1", "null", '""', '"1,5"', '"en"', "[]", "{}"],
    ["true", "false", "-0", "01", "1.", ".5", "+1", "1e", "-", "1e999", "NaN", "-Infinity", "nul", "9" * 4400, "[1,]"],
)
SPACES = (["", " "], ["\t", "\r", "\f", "\xa0", "\ufeff"])
ENDS = (["\n", "\r\n"], ["\n\n", "\n \t\n", "\n\u3000\n", "\n\ufeff\n", "\n\ufeff", "\r\r\n", ",\n", " x\n", "}\n", ""])
KEYS = (
    ["utt1", "19-198-0000", "a/b_7.wav"],
    ["word", "101", "007", "-1", "[7,", "1e5", "1.5x", "张三_01", "é1", "\u3000", "\x1c", "a\v1", "a\r", "_", "a_", ""],
)
BLANKS = ([" ", "\t"], ["  ", " \t ", "\t\t", "\r", "\v", "\u3000", ""])


def pick(rng, choices):
    return rng.choice(choices[rng.random() < 0.04])


def damaged(rng, text):
    data = text.encode()
    at = rng.randrange(len(data) + 1)
    return data[:at] + rng.randbytes(rng.randrange(2)) + data[at + rng.randrange(2) :] if rng.random() < 0.15 else data


def json_string(rng):
    return '"' + "".join(pick(rng, IN_STRINGS) for _ in range(rng.randrange(5))) + '"'


def json_value(rng):
    kind = rng.random()
    if kind < 0.1:
        return json_object(rng) if kind < 0.05 else f"[{json_value(rng)},{pick(rng, SPACES)}{json_value(rng)}]"
    if kind < 0.11:
        return "[" * (depth := rng.choice([30, 40, 3000])) + "]" * depth
    return json_string(rng) if kind < 0.5 else pick(rng, SCALARS)


def json_object(rng):
    members = [(pick(rng, NAMES), json_value(rng)) for _ in range(rng.randrange(4))]
    members.insert(rng.randrange(len(members) + 1), ("text", json_string(rng)))
    return "{" + ",".join(f'{pick(rng, SPACES)}"{name}":{pick(rng, SPACES)}{value}' for name, value in members) + "}"


def kaldi_line(rng):
    words = [pick(rng, KEYS), *rng.choices(["a", "你好", "b\r", "\xa0"], k=rng.randrange(3))]
    return rng.choice(["", "", " "]) + "".join(word + pick(rng, BLANKS) for word in words)[: rng.choice([None, -1])]


@pytest.mark.parametrize(("line", "schemas"), [(json_object, JSON_SCHEMAS), (kaldi_line, KALDI_SCHEMAS)])
def test_manifests_read_as_the_plain_readers_read_them(line, schemas):
    rng, taken = random.Random(0), 0
    for _ in range(3000):
        text = "".join(line(rng) + pick(rng, ENDS) for _ in range(rng.randint(1, 3)))
        taken += check_manifest(damaged(rng, text), rng.choice(schemas))
    assert 1000 < taken < 2900


@pytest.mark.parametrize("family", FAMILIES)
def test_id_lines_decode_as_the_plain_reader_decodes_them(family, monkeypatch):
    monkeypatch.setattr(id_lines, "_SHORT_BYTES", 0)  # so that blocks start before those ahead of them end
    rng, tok, taken = random.Random(family), FAMILIES[family](), 0
    ids = (list(map(str, range(tok.id_limit()))), [str(tok.id_limit()), "-1", "+1", "01", "1_0", "0" * 8 + "1", "1.0"])
    between = ([" "], [", ", "\t", "  ", "][", "\r", "\f", "\xa0"])

    def block():
        has_keys = rng.random() < 0.5
        starts = [
            pick(rng, KEYS) + pick(rng, BLANKS) if has_keys else rng.choice(["", "", "\t", " ", "["]) for _ in "ab"
        ]
        rows = ("".join(pick(rng, ids) + pick(rng, between) for _ in range(rng.randrange(5))) for _ in starts)
        return "".join(f"{start}{row.rstrip(' ')}\n" for start, row in zip(starts, rows, strict=True)).encode()

    for _ in range(150):
        files = [(name, block()) for name in rng.choice(["a", "aaa", "aaba"])]
        options = {"skip_special": rng.random() < 0.3, "spacing": rng.choice([None, None, "natural"])}
        taken += check_id_lines(tok, files, rng.choice([None, None, None, True, False]), **options)
    assert 40 < taken < 150


def test_id_lines_are_written_as_python_spells_them():
    rng = random.Random(0)
    edges = [0, -1, -(2**31), 2**31 - 1, *(10**power + step for power in range(10) for step in (-1, 0, 1))]
    keys = ["".join(rng.choices("0017-+.e,[]a", k=rng.randrange(5))) for _ in range(3000)]
    rows = [[rng.choice([*edges, rng.randrange(10**8)]) for _ in range(rng.randrange(3))] for _ in keys]
    ids, ends = array("i"), array("q", [0])
    for row in rows:
        ids.extend(row)
        ends.append(len(ids))
    native, texts = _core.Rows.from_bytes(ids.tobytes(), ends.tobytes()), [" ".join(map(str, row)) for row in rows]
    assert native.to_lines().decode().split("\n")[:-1] == texts
    assert native.to_json_lines("\n".join(keys).encode()).decode().split("\n")[:-1] == [
        json.dumps(({"key": key} if key else {}) | {"ids": row}) for key, row in zip(keys, rows, strict=True)
    ]
    assert native.to_keyed_lines("\n".join([*keys, ""]).encode()).decode().split("\n")[:-1] == [
        key + ("\t" if id_lines.passes_for_id(key.encode()) else " " * bool(text)) + text
        for key, text in zip(keys, texts, strict=True)
    ]


@pytest.mark.parametrize(
    "record",
    [
        {"key": "utt1", "wav": "1.wav", "txt": "你好 😀"},
        {"audio_filepath": "a.wav", "duration": 3.4599999999999995, "text": "hi", "lang": "en"},
        {"id": 7, "text": "A page.\nIts second line.", "meta": {"tags": ["a", {"b": None}]}},
    ],
)
def test_the_usual_manifests_are_read_in_the_core(tmp_path, record):
    path = write(tmp_path / "a.jsonl", f"{json.dumps(record)}\r\n\r\n{json.dumps(record, ensure_ascii=False)}\n")
    (block,) = Corpus(path).blocks()
    assert isinstance(block.keys, Column) and block.keys == (str(next(iter(record.values()))),) * 2
    assert [(it.text, it.duration, it.line) for it in block.utterances()] == [
        (record.get("txt") or record["text"], record.get("duration"), line) for line in (1, 3)
    ]


def test_a_fault_after_the_text_is_named(tmp_path):
    path = write(tmp_path / "a.jsonl", '{"text": "a"}\n{"text": "b", "n": [1,]}\n')
    with pytest.raises(FormatError, match=r"a\.jsonl:2: not valid JSON"):
        list(Corpus(path))
