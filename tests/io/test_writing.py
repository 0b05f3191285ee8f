"""The shared writer, from Python."""

import gzip
import io
import os
import stat
import subprocess
import sys

import pytest
from support import cli, write

import vocable
from vocable._io.atomic import write_bytes, write_folder, write_together
from vocable.corpus import encode_corpus

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX devices and owners")
TABLE = b"<unk> 0\na 1\n"


class Trickle(io.RawIOBase):
    """Takes a few bytes at a time, as a raw file may."""

    def __init__(self, room=1 << 30):
        self.data, self.room = b"", room

    def write(self, data):
        taken = bytes(data)[: min(7, self.room - len(self.data))]
        self.data += taken
        return len(taken)


@pytest.mark.parametrize(
    "action",
    [
        lambda tok, file: tok.save(file),
        lambda tok, file: tok.export(file, "table"),
        lambda tok, file: encode_corpus(tok, ["a a a a a"] * 9, file),
        lambda tok, file: encode_corpus(tok, ["a a a a a"] * 9, file, format="parquet"),
    ],
)
def test_a_raw_stream_gets_all_or_an_error(action):
    tok, whole, raw = vocable.load(TABLE), io.BytesIO(), Trickle()
    action(tok, whole)
    action(tok, raw)
    assert raw.data == whole.getvalue()
    with pytest.raises(vocable.FileError, match="cannot write"):
        action(tok, Trickle(room=9))


@posix
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/stderr", "/dev/fd/1", "link"])
def test_a_file_that_the_shell_opened_is_written_in_place(tmp_path, name):
    table, log = write(tmp_path / "units.txt", TABLE), write(tmp_path / "log", "earlier\n")
    (tmp_path / "link").symlink_to("/dev/stderr")
    with log.open("ab") as file:
        command = [sys.executable, "-m", "vocable", "decode", table, "-o", name]
        subprocess.run(command, input=b"1 1\n", stdout=file, stderr=file, cwd=tmp_path, check=True)
    assert log.read_text() == "earlier\naa\n"


@posix
def test_a_closed_stdout_is_an_error(tmp_path):
    status, _, err = cli("decode", write(tmp_path / "units.txt", TABLE), stdin="1\n", preexec_fn=lambda: os.close(1))
    assert (status, "stdout: cannot write" in err) == (1, True)


@posix
def test_a_replaced_file_keeps_its_owner_group_and_mode(tmp_path):
    path = write(tmp_path / "out", "old")
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), max(os.getgroups(), default=os.getegid()))
    os.chown(path, *owner)
    path.chmod(0o640)
    write_bytes(path, b"new")
    found = path.stat()
    assert (path.read_text(), found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)) == ("new", *owner, 0o640)


def test_any_output_is_compressed_by_its_name(tmp_path):
    table = write(tmp_path / "table", TABLE)
    for stdin, text in (("1 1\n", b"aa\n"), ("", b"")):
        assert cli("decode", table, "-o", tmp_path / "out.GZ", stdin=stdin)[0] == 0
        packed = (tmp_path / "out.GZ").read_bytes()
        assert (packed[:2], gzip.decompress(packed)) == (b"\x1f\x8b", text)
    assert cli("train", "--kind", "char", "-o", tmp_path / "units.txt.gz", stdin="a\n")[0] == 0
    assert gzip.decompress((tmp_path / "units.txt.gz").read_bytes()).endswith(b"a 3\n")
    vocable.load(table).save(tmp_path / "tok.json.zst")
    assert vocable.load(tmp_path / "tok.json.zst").encode("a") == [1]


def test_an_error_while_reading_is_not_blamed_on_the_output(tmp_path):
    def texts():
        yield (tmp_path / "absent").read_text()

    with pytest.raises(FileNotFoundError, match="absent"):
        encode_corpus(vocable.load(TABLE), (text for part in (["a"], texts()) for text in part), tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_a_rename_that_fails_undoes_the_others(tmp_path):
    write(tmp_path / "a", "old")
    with pytest.raises(vocable.FileError, match="c: cannot write"), write_together():
        write_folder(tmp_path, {"a": b"new", "b": b"new", "c": b"new"})
        (tmp_path / "c").mkdir()
    assert ((tmp_path / "a").read_text(), sorted(path.name for path in tmp_path.iterdir())) == ("old", ["a", "c"])


def killed_after(renames, *arguments):
    """Run the command, and kill it once it has renamed so many files."""
    code = (
        f"import os, runpy\nreal, left = os.replace, [*range({renames})]\n"
        "def replace(*paths):\n    real(*paths)\n    left.pop()\n    left or os.kill(os.getpid(), 9)\n"
        "os.replace = replace\nrunpy.run_module('vocable', run_name='__main__')"
    )
    return subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True).returncode == -9


@posix
@pytest.mark.parametrize("renames", range(1, 7))
def test_a_kill_between_renames_leaves_no_mixed_set(tmp_path, renames):
    table, ids = write(tmp_path / "units", TABLE), tmp_path / "ids.npy"
    old, new = write(tmp_path / "old", "utt1 a\nutt2 aa\n"), write(tmp_path / "new", "utt3 aa\nutt4 a\n")
    tok = vocable.load(table)
    encode_corpus(tok, old, ids)
    before = {path: path.stat().st_ino for path in tmp_path.glob("ids.*")}
    assert killed_after(renames, "encode", table, new, "-o", ids)
    assert len({path.stat().st_ino == before[path] for path in tmp_path.glob("ids.*")}) <= 1
    status, _, err = cli("decode", table, ids)
    assert (status, "did not finish" in err or "No such file" in err) == (1, True)
    assert cli("encode", table, new, "-o", ids)[0] == 0
    assert cli("decode", table, ids)[:2] == (0, new.read_text())


@posix
@pytest.mark.parametrize("renames", range(1, 5))
def test_a_folder_that_was_left_unfinished_does_not_load(tmp_path, renames):
    old, new = (vocable.train(iter(["a b ab"]), kind="bpe", vocab_size=size) for size in (7, 8))
    old.export(out := tmp_path / "out", "wenet")
    new.save(tmp_path / "new.json")
    assert killed_after(renames, "convert", tmp_path / "new.json", out, "--to", "wenet")
    with pytest.raises(vocable.VocableError):
        vocable.load(out)
    new.export(out, "wenet")
    assert vocable.load(out).encode("a b ab") == new.encode("a b ab")


@pytest.mark.parametrize("content", ["a\n", "utt1 a\nutt2 a\n"])
@pytest.mark.parametrize("name", ["ids.keys.txt", "ids.offsets.npy"])
def test_the_users_own_file_beside_the_ids_is_kept(tmp_path, name, content):
    write(tmp_path / name, "my notes\n")
    write(tmp_path / f"{name}.old", "older notes\n")
    with pytest.warns(vocable.VocableWarning, match="kept as"):
        encode_corpus(vocable.load(TABLE), write(tmp_path / "text", content), tmp_path / "ids.npy")
    assert [(tmp_path / f"{name}.old{n}").read_text() for n in ("", "2")] == ["older notes\n", "my notes\n"]
