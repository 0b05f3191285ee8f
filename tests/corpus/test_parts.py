"""A folder of parts, on local cores. tests/corpus/test_mapping.py has it on a cluster."""

import gzip
import json
import os
import random
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest
from support import cli, write

import vocable
from vocable import FileError, FormatError, UnsupportedError, UsageError, VocableWarning
from vocable.corpus import Corpus, Languages, encode_corpus, encode_parts, map_blocks, part_paths
from vocable.corpus.encoding import part_writer
from vocable.corpus.reading import file_ranges

FIXTURE = Path(__file__).parents[1] / "fixtures/parts_v1"
TABLE = b"<unk> 0\n\xe2\x96\x81 1\na 2\nb 3\n<s> 4\n"
TOK = vocable.load(TABLE)
SIZE = 4096  # of a block here, and of a part


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(file_ranges, "BLOCK_BYTES", SIZE)
    monkeypatch.setattr(file_ranges, "_BACK_BYTES", 1000)
    monkeypatch.setitem(map_blocks.__kwdefaults__, "size", SIZE)


def texts(count, seed=0):
    rng = random.Random(seed)
    return ["".join(rng.choices("aab b?", k=rng.randrange(60))).strip() for _ in range(count)]


def kaldi(count):
    return "".join(f"utt{row:05} {text}\n" for row, text in enumerate(texts(count)))


def joined(folder):
    return b"".join(Path(path).read_bytes() for path in part_paths(folder))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def mixed(tmp_path):
    """Files of each kind, with and without keys, as people save them."""
    records = [{"text": text} | ({"id": row} if 300 < row < 310 else {}) for row, text in enumerate(texts(600))]
    pyarrow.parquet.write_table(pyarrow.table({"text": texts(300)}), tmp_path / "g.parquet")
    return [
        write(tmp_path / "a.txt", "\ufeff" + "a" * 9000 + "\r\n" + "\r\n".join(texts(300)) + "\n" + "b" * 9000),
        write(tmp_path / "b.jsonl", "".join(f"{json.dumps(record)}\n" for record in records)),
        write(tmp_path / "text", "utt_id text\n" + kaldi(400)),
        write(tmp_path / "c.txt", ""),
        write(tmp_path / "d.txt.gz", gzip.compress("\n".join(texts(400)).encode())),
        write(tmp_path / "e.csv", 'id,text\nu1,"a\nb"\n' * 500),
        write(tmp_path / "f.txt", "\n".join(texts(200)).encode("utf-16")),
        tmp_path / "g.parquet",
    ]


@pytest.mark.parametrize(
    ("name", "options"),
    [("out.txt", {}), ("out.txt", {"tokens": True}), ("out.jsonl", {"format": "jsonl"}), ("out.gz", {})],
)
def test_the_parts_joined_are_the_single_file(mixed, tmp_path, name, options):
    whole = encode_corpus(TOK, mixed, tmp_path / name, **options)
    unpack, compression = (gzip.decompress, "gz") if name == "out.gz" else (bytes, None)
    for is_rerun in (False, True):
        done = encode_parts(TOK, mixed, tmp_path / "parts", part_size=SIZE, compression=compression, **options)
        assert unpack(joined(tmp_path / "parts")) == unpack((tmp_path / name).read_bytes())
        assert (done.lines, done.tokens, done.loss) == (whole.lines, whole.tokens, whole.loss)
        assert done.parts > 20 and done.reused == is_rerun * done.parts
        assert sorted(map(str, (tmp_path / "parts").glob("part-*"))) == part_paths(tmp_path / "parts")


def test_arrays_and_tables_join_too(mixed, tmp_path):
    for format, options in {"npy": {"dtype": "uint16"}, "parquet": {}}.items():
        encode_corpus(TOK, mixed, tmp_path / f"out.{format}", **options)
        encode_parts(TOK, mixed, tmp_path / format, format=format, part_size=SIZE, **options)
    paths = part_paths(tmp_path / "npy")
    ids = np.concatenate([np.load(path) for path in paths])
    lengths = np.concatenate([np.diff(np.load(path.replace(".npy", ".offsets.npy"))) for path in paths])
    assert ids.dtype == np.uint16 and np.array_equal(ids, np.load(tmp_path / "out.npy"))
    assert np.array_equal(lengths, np.diff(np.load(tmp_path / "out.offsets.npy")))
    table = pyarrow.concat_tables(map(pyarrow.parquet.read_table, part_paths(tmp_path / "parquet")))
    assert table.equals(pyarrow.parquet.read_table(tmp_path / "out.parquet"))


def test_a_rerun_makes_only_the_parts_that_are_not_whole(tmp_path):
    text, folder = write(tmp_path / "text", kaldi(1000)), tmp_path / "parts"
    count = encode_parts(TOK, text, folder, part_size=SIZE).parts
    before, paths = contents(folder), list(map(Path, part_paths(folder)))
    paths[0].unlink()
    write(paths[1], paths[1].read_bytes()[:-1])
    write(paths[2], paths[2].read_bytes().replace(b"2", b"3"))
    write(folder / ".vocable-parts" / f"{paths[3].stem}.json", "{")
    write(folder / f".{paths[4].name}.0123abcd.part", "left by a killed writer")
    with pytest.raises(FormatError, match=r"part-000000.*missing or has changed"):
        part_paths(folder)
    assert encode_parts(TOK, text, folder, part_size=SIZE, jobs=1).reused == count - 4
    assert contents(folder) == before


def test_an_edit_that_keeps_the_size_and_time_is_seen(tmp_path):
    text, folder = write(tmp_path / "text", kaldi(1000)), tmp_path / "parts"
    count, status = encode_parts(TOK, text, folder, part_size=SIZE).parts, text.stat()
    write(text, text.read_bytes().replace(b"utt00500", b"new00500"))
    os.utime(text, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert encode_parts(TOK, text, folder, part_size=SIZE).reused == count - 1
    assert b"new00500" in joined(folder) and len(list(folder.glob("part-*"))) == count


@pytest.mark.parametrize(
    "change",
    [
        {"tokenizer": vocable.load(TABLE.replace(b"a 2\nb 3", b"b 2\na 3"))},
        {"reading": {"field": "other"}},
        {"reading": {"format": "plain"}},
        {"reading": {"encoding": "cp1252"}},
        {"reading": {"skip_bad": True}},
        {"tokens": True},
        {"format": "jsonl"},
        {"compression": "gz"},
        {"part_size": 2 * SIZE},
        {"allow_special": {"<s>"}},
        {"add_special": True},
        {"version": "99"},
    ],
    ids=str,
)
def test_no_part_outlives_a_change_to_what_made_it(tmp_path, monkeypatch, change):
    path = write(tmp_path / "a.jsonl", "".join(f'{{"text": "{text}", "other": "é"}}\n' for text in texts(250)))
    assert encode_parts(TOK, path, tmp_path / "used", part_size=SIZE).parts == 4
    options = {"tokenizer": TOK, "part_size": SIZE} | change
    version = options.pop("version", vocable.__version__)
    for module in ("to_parts", "part_writer"):
        monkeypatch.setattr(f"vocable.corpus.encoding.{module}.__version__", version)
    corpus = Corpus(path, **options.pop("reading", {}))
    for name in ("used", "new"):
        assert encode_parts(corpus=corpus, folder=tmp_path / name, **options).reused == 0
    assert contents(tmp_path / "used") == contents(tmp_path / "new")


def test_a_range_is_made_again_if_the_start_of_its_file_says_to_read_it_otherwise(tmp_path):
    rest = '{"text": "a", "txt": "b"}\n' * 400
    for first in ('{"text":"a"}\n', '{"txt": "a"}\n'):
        path = write(tmp_path / "a.jsonl", first + rest)
        assert encode_parts(TOK, path, tmp_path / "parts", part_size=SIZE).reused == 0
    assert joined(tmp_path / "parts") == b"2\n" + b"3\n" * 400


def test_bad_records_have_their_lines_in_the_whole_file(tmp_path, monkeypatch):
    monkeypatch.setattr(part_writer, "MOST_SKIPPED", 2)
    monkeypatch.chdir(tmp_path)
    lines = [b"\xff" if row in (700, 701, 702, 950) else b"a" * 30 for row in range(1, 1000)]
    write(tmp_path / "a.txt", b"\n".join(lines))
    sources = [write(tmp_path / "first.txt", "a\n" * 3000), "a.txt"]
    with pytest.raises(FormatError, match=r"^a\.txt:700: the byte 0xFF"):
        encode_parts(TOK, sources, "parts", part_size=SIZE)
    with pytest.raises(FileError, match=r"no index\.json"):
        part_paths("parts")
    for _ in range(2):  # parts that are kept tell of theirs too
        with pytest.warns(VocableWarning, match=r"(?s)4 bad records:\na\.txt:700: .*\na\.txt:701: .*\na\.txt:950: "):
            assert encode_parts(TOK, Corpus(sources, skip_bad=True), "parts", part_size=SIZE).lines == 3995


@pytest.mark.parametrize("fault", ["changed during the run", "another run has taken"])
def test_a_run_that_is_disturbed_leaves_no_part_and_no_index(tmp_path, monkeypatch, fault):
    text, folder, render = write(tmp_path / "a.txt", "a\n"), tmp_path / "parts", part_writer.render_block

    def disturbed(*arguments):
        write(text, "bb\n") if "changed" in fault else next(folder.glob(".vocable-parts/run-*")).unlink()
        return render(*arguments)

    monkeypatch.setattr(part_writer, "render_block", disturbed)
    with pytest.raises(FileError, match=fault):
        encode_parts(TOK, text, folder)
    assert contents(folder) == {}


def test_what_cannot_work_is_refused_and_nothing_is_lost(tmp_path):
    text = write(tmp_path / "a.txt", "a\n")
    (tmp_path / "mine").mkdir()
    write(tmp_path / "mine/index.json", "{}")
    before = contents(tmp_path)
    for corpus, name, options, message in [
        (text, "mine", {}, "holds other files"),
        (text, "", {}, "is an input"),
        (iter(["a"]), "new", {}, "made from files"),
        (text, "new", {"part_size": "big"}, "part_size= must be"),
        (text, "new", {"compression": "zip"}, "must be gz"),
        (text, "new", {"compression": "gz", "format": "npy"}, "only text and JSON lines"),
    ]:
        with pytest.raises(UsageError, match=message):
            encode_parts(TOK, corpus, tmp_path / name, **options)
    assert contents(tmp_path) == before and not (tmp_path / "new").exists()


def test_a_folder_of_parts_is_not_read_with_the_corpus_around_it(tmp_path):
    write(tmp_path / "a.txt", "a\n")
    runs = [encode_parts(TOK, Languages({"en": tmp_path}), tmp_path / "ids") for _ in range(2)]
    assert [(done.parts, done.reused) for done in runs] == [(1, 0), (1, 1)]


def test_the_command_writes_resumes_and_decodes(tmp_path):
    table, text = write(tmp_path / "units.txt", TABLE), write(tmp_path / "text", "utt_01 a b\nutt_02 ba\n")
    line = ["encode", table, text, text, "--parts", tmp_path / "parts", "--output-format", "npy", "--dtype", "uint16"]
    assert "wrote 4 lines and 10 tokens in 2 parts\n" in cli(*line)[2]
    assert "in 2 parts, 2 kept from an earlier run" in cli(*line)[2]
    assert cli("decode", table, tmp_path / "parts")[:2] == (0, text.read_text() * 2)
    assert cli("encode", table, text, "--part-size", "1G")[0] == 2


# The stored format. parts_v1 is what the first release wrote, and is never made again.


def test_an_index_of_version_1_is_read():
    assert joined(FIXTURE / "parts") == b"utt_01 2 1 3\nutt_02\n\t3 0\n"


def test_the_index_is_still_written_as_version_1(tmp_path, monkeypatch):
    monkeypatch.chdir(FIXTURE)
    encode_parts(TOK, ["text", "plain.txt"], tmp_path)
    old, new = (json.loads((folder / "index.json").read_bytes()) for folder in (FIXTURE / "parts", tmp_path))
    for index in (old, new):  # these follow the release
        index["vocable"] = index["tokenizer"] = None
        for part in index["parts"]:
            part["files"][0]["name"] = part["files"][0]["name"][:12]
    assert len(new.pop("vocabulary")) == 64
    assert new == old


def test_parts_are_decoded_only_with_their_own_tokenizer(tmp_path):
    own, other = write(tmp_path / "own.txt", TABLE), write(tmp_path / "other.txt", TABLE.replace(b"b 3", b"c 3"))
    TOK.save(tmp_path / "own.json")
    encode_parts(TOK, [FIXTURE / "text", FIXTURE / "plain.txt"], tmp_path / "new")
    expected = cli("decode", own, stdin=joined(FIXTURE / "parts").decode())[:2]
    assert (
        cli("decode", own, FIXTURE / "parts")[:2]
        == cli("decode", tmp_path / "own.json", tmp_path / "new")[:2]
        == expected
    )
    for parts in (FIXTURE / "parts", tmp_path / "new", part_paths(tmp_path / "new")[0]):
        status, out, err = cli("decode", other, parts)
        assert (status, out, "another tokenizer" in err) == (1, "", True)


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        ('"version": 1', '"version": 2', UnsupportedError, "version 2"),
        ("vocable-parts", "other", FormatError, "not an index"),
        ('"part-000001', '"../part-000001', FormatError, "not the name of a part"),
        ('"files"', '"filed"', FormatError, "damaged"),
        ("]", "", FormatError, "not valid JSON"),
    ],
)
def test_an_index_that_cannot_be_read_says_why(tmp_path, old, new, error, message):
    index = shutil.copytree(FIXTURE / "parts", tmp_path / "parts") / "index.json"
    write(index, index.read_text().replace(old, new))
    with pytest.raises(error, match=message):
        part_paths(index.parent)
