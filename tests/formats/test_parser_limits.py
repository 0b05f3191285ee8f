"""A hostile file gets a clear error quickly, in a process with little memory and time."""

import gzip
import subprocess
import sys

import pytest
from model_samples import part, swap, tokenizer_json
from support import write

pytest.importorskip("resource")

LOAD = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (500 << 20, 500 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
import vocable
try:
    vocable.load(sys.argv[1], **eval(sys.argv[2]))
except vocable.VocableError as error:
    print(type(error).__name__, error)
"""
LAUGHS = "a0: &a0 {x: 1}\n" + "".join(f"a{i}: &a{i} {{<<: [*a{i - 1}, *a{i - 1}]}}\n" for i in range(1, 60))
WORDS = part("WordLevel", vocab={"a": 0}, unk_token="a")
DOUBLING = part("Sequence", normalizers=[swap("a", "aa")] * 60)
HOSTILE = {
    "huge id in a table": (lambda: b"a 2000000000\n", "LimitError"),
    "id of a million digits": (lambda: b"a " + b"9" * 1_000_000, "LimitError"),
    "long token": (lambda: b"a" * 100_000 + b" 0\n", "LimitError"),
    "many lines": (lambda: b"a\n" * 30_000_000, "LimitError"),
    "many short lines": (lambda: b"ab\n" * 4_000_000, "LimitError"),
    "huge rank": (lambda: b"YQ== 2000000000\n", "LimitError"),
    "huge id in JSON": (lambda: tokenizer_json(WORDS | {"vocab": {"a": 2_000_000_000}}), "LimitError"),
    "huge added id": (lambda: tokenizer_json(WORDS, [("<b>", {"id": 2_000_000_000})]), "LimitError"),
    "many steps": (
        lambda: tokenizer_json(WORDS, normalizer=part("Sequence", normalizers=[part("NFC")] * 9999)),
        "LimitError",
    ),
    "normalizers that double": (
        lambda: tokenizer_json(WORDS, [("a", {"normalized": True})], normalizer=DOUBLING),
        "LimitError",
    ),
    "long template": (lambda: tokenizer_json(WORDS, template=["A", *"a" * 9999]), "LimitError"),
    "deep JSON": (lambda: b'{"model": ' + b"[" * 1_000_000, "LimitError"),
    "JSON just too deep": (lambda: b'{"a\\"[": ' + b"[" * 64 + b"]" * 64 + b"}", "LimitError"),
    "long JSON number": (lambda: b'{"model": ' + b"9" * 1_000_000 + b"}", "FormatError"),
    "deep YAML": (lambda: b"tokenizer_conf: " + b"[" * 1_000_000, "LimitError"),
    "many aliases": (lambda: b"tokenizer_conf: &a 1\nb: [" + b"*a," * 5000 + b"]", "LimitError"),
    "aliases that double": (lambda: f"tokenizer_conf: {{}}\n{LAUGHS}".encode(), "LimitError"),
    "a number in base 60": (lambda: b"tokenizer_conf: 1" + b":1" * 1_000_000, "LimitError"),
    "large YAML": (lambda: b"tokenizer_conf: 1\n" + b"#" * (5 << 20), "LimitError"),
    "gzip bomb": (lambda: gzip.compress(bytes(1 << 24)) * 200, "LimitError"),
    "lying protobuf length": (lambda: b"\n\x08\n\x01a\x15\0\0\0\0\n\xff\xff\xff\xff\x07", "FormatError"),
    "many empty pieces": (lambda: b"\n\x08\n\x01a\x15\0\0\0\0" + b"\n\0" * 30_000_000, "LimitError"),
    "lying dlib count": (lambda: b"\x01\x0ebpe_tokenizer_\x03\x1c\x01\x10\x03\x00\x00\x10", "FormatError"),
    "lying dlib length": (lambda: b"\x01\x0fbpe_tokenizer2_\x01\x01\x08" + b"\x7f" * 8, "FormatError"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_file(name, tmp_path):
    content, error = HOSTILE[name]
    path = write(tmp_path / "model", content())
    options = {"pattern": "gpt2"} if "rank" in name else {}
    done = subprocess.run([sys.executable, "-c", LOAD, path, repr(options)], capture_output=True, text=True)
    path.unlink()
    assert done.stdout.startswith(f"{error} {path}"), done.stderr[-500:]
    assert len(done.stdout) < 500
