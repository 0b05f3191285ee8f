"""Long jobs: files, Arrow arrays, and the cache's budget."""

import gzip
import os
import random
import subprocess
import sys
from string import ascii_lowercase

import pyarrow as pa
import pytest
from model_samples import FAMILIES, texts

import vocable
from vocable import FormatError, MissingFileError, UsageError, WrongTypeError
from vocable._native import _core
from vocable.engine import compiler

LINES = ["Hello there", "", "你好 wörld 😀", "a text of more than twelve bytes"]


@pytest.fixture(scope="module")
def tok():
    return FAMILIES["Hugging Face byte-level BPE"]()


@pytest.fixture
def budget():
    before = vocable.cache_budget()
    yield vocable.set_cache_budget
    vocable.set_cache_budget(before)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.encode()[:-1],
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode("utf-8-sig")),
    ],
)
def test_a_file_as_people_save_it(tok, tmp_path, saved):
    (path := tmp_path / "text").write_bytes(saved("".join(line + "\n" for line in LINES)))
    assert tok.encode_file(path).tolist() == [tok.encode(line) for line in LINES]


def test_an_empty_file_a_pipe_and_no_file(tok, tmp_path):
    (tmp_path / "empty").touch()
    assert tok.encode_file(tmp_path / "empty").tolist() == []
    reading, writing = os.pipe()
    os.write(writing, b"one\ntwo")
    os.close(writing)
    assert tok.encode_file(f"/dev/fd/{reading}").tolist() == [tok.encode("one"), tok.encode("two")]
    os.close(reading)
    with pytest.raises(MissingFileError, match="absent: cannot read"):
        tok.encode_file(tmp_path / "absent")
    with pytest.raises(WrongTypeError, match="needs a path"):
        tok.encode_file(3)


def test_a_large_file_is_cut_between_lines_and_its_first_bad_line_is_named(tok, tmp_path):
    lines = [f"line {n} 好" * (n % 7) for n in range(30_000)]
    data = "\r\n".join(lines).encode()
    (path := tmp_path / "text").write_bytes(data)
    assert tok.encode_file(path, threads=3).tolist() == tok.encode_batch(lines).tolist()
    path.write_bytes(data.replace(b"line 20000 ", b"\xff").replace(b"line 29000 ", b"\xff"))
    with pytest.raises(FormatError, match="text: line 20001 is not valid UTF-8"):
        tok.encode_file(path, threads=3)


def test_threads_read_a_file_whole_or_leave_it_to_python(tmp_path):
    (path := tmp_path / "data").write_bytes(data := random.Random(0).randbytes(9_000_001))
    with path.open("rb") as file:
        for size in (0, 1, 4 << 20, len(data)):
            assert _core.read_in_parallel(file.fileno(), size, 3) == data[: size * (os.name == "posix")]
        assert _core.read_in_parallel(file.fileno(), len(data) + 1, 3) == b""


def test_bytes_are_valid_exactly_where_python_decodes_them(tok):
    rng, good = random.Random(0), [c.encode() for c in "a \x7f\x80é\u07ff\u0800中\ud7ff\ue000\uffff😀\U0010ffff"]
    bad = [b"\x80", b"\xbf", b"\xc0\x80", b"\xc1\xbf", b"\xc2", b"\xe0\x9f\xbf", b"\xed\xa0\x80", b"\xe4\xb8", b"\xe4"]
    bad += [b"\xf0\x8f\xbf\xbf", b"\xf4\x90\x80\x80", b"\xf0\x9f\x98", b"\xf5\x80\x80\x80", b"\xff"]
    for _ in range(4000):
        parts = rng.choices(rng.sample(good, rng.randint(1, 4)), k=rng.randrange(20, 140))
        for fault in rng.choices(bad, k=rng.randrange(2)):
            parts.insert(rng.randrange(len(parts)), fault)
        data = b"".join(parts)
        if data.decode(errors="replace").encode() == data:
            assert tok.encode_lines(data, threads=1)[0] == tok.encode(data.decode())
        else:
            with pytest.raises(FormatError):
                tok.encode_lines(data, threads=1)


ARROW_TYPES = [pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())]
ARROW_TYPES += [pa.string_view()] if hasattr(pa, "string_view") else []


@pytest.mark.parametrize("kind", ARROW_TYPES, ids=str)
def test_an_arrow_array_gives_the_ids_of_its_strings(tok, kind):
    array, wanted = pa.array([None, *LINES], kind), [tok.encode(line) for line in LINES]
    assert tok.encode_batch(array[1:]).tolist() == wanted
    assert tok.encode_batch(pa.chunked_array([array[3:], array[:0], array[1:3]])).tolist() == wanted[2:] + wanted[:2]
    assert tok.encode_batch(pa.chunked_array([], kind)).tolist() == []
    with pytest.raises(WrongTypeError, match="text 4 must be a str"):
        tok.encode_batch(pa.chunked_array([array[1:], array]))


def test_an_arrow_array_is_read_with_no_str(tok):
    class OnlyArrow:
        def __arrow_c_array__(self, requested_schema=None):
            return pa.array(LINES).__arrow_c_array__()

    assert tok.encode_batch(OnlyArrow()).tolist() == [tok.encode(line) for line in LINES]


def test_a_whole_table_is_refused(tok):
    class Frame:
        """As pandas's, which gives the names of its columns when it is iterated."""

        columns = ("text",)

        def __iter__(self):
            return iter(self.columns)

    for table in (Frame(), pa.table({"text": LINES})):
        with pytest.raises(WrongTypeError, match="one column"):
            tok.encode_batch(table)


@pytest.mark.parametrize("module", ["pandas", "pandas.core.series"])
def test_a_pandas_column_of_objects_is_not_converted(tok, module):
    series = type("Series", (list,), {"__module__": module, "__arrow_c_stream__": lambda *_: 1 / 0})
    assert tok.encode_batch(series(LINES)).tolist() == [tok.encode(line) for line in LINES]


def test_an_arrow_array_that_is_no_text(tok):
    with pytest.raises(WrongTypeError, match="text 0 must be a str, not 1"):
        tok.encode_batch(pa.array([1, 2]))
    with pytest.raises(FormatError, match="text 5000 is not valid UTF-8"):
        tok.encode_batch(pa.array([b"ok"] * 5000 + [b"\xff"] * 5000).view(pa.string()))


@pytest.mark.parametrize("family", ["tiktoken", "SentencePiece unigram", "SentencePiece BPE", "Paraformer"])
def test_the_ids_do_not_depend_on_the_budget(family, budget):
    """At 64K the cache starts again many times, at 1M it moves and grows first, and at 64M it only grows."""
    rng, tok = random.Random(0), FAMILIES[family]()
    words = ["".join(rng.choices(ascii_lowercase + "é好", k=rng.choice([3, 6, 9, 40]))) for _ in range(45_000)]
    lines = [" ".join(rng.choices(words, k=20)) for _ in range(3500)] + texts(200)
    wanted = compiler.compile_spec(tok.spec, without=["word_cache"])[0]
    wanted = wanted.encode_batch(lines, 2, False, False, False)[0].to_bytes()
    for size in ("64K", "1M", "64M"):
        budget(size)
        assert tok._encoder.encode_batch(lines, 1, False, False, False)[0].to_bytes() == wanted


def test_the_budget_is_set_by_a_call_or_the_environment(budget):
    budget("256M")
    assert vocable.cache_budget() == 256 << 20
    for size in ("32K", "2G", "lots"):
        with pytest.raises(UsageError, match="the cache budget must be"):
            budget(size)

    def run(size):
        code = "import vocable; vocable.load(b'a 0'); print(vocable.cache_budget())"
        environment = os.environ | {"VOCABLE_CACHE_BUDGET": size}
        return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)

    assert run("8M").stdout == f"{8 << 20}\n"
    assert "VOCABLE_CACHE_BUDGET must be a size" in run("lots").stderr
