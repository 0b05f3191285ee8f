"""What every command does when things go wrong around it."""

import os
import re
import signal
import subprocess
import sys
import time

import click
import pytest
from support import ROOT, cli, write

import vocable
from vocable.cli.dispatch import COMMANDS, group

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, devices and limits")
VOCABLE = [sys.executable, "-m", "vocable"]


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "units.txt", "<unk> 0\na 1\n好 2\n\x1b 3\n")


@pytest.fixture
def big(tmp_path):
    return write(tmp_path / "big.txt", ("a" * 99 + "\n") * 30_000)


def test_version_help_and_bad_usage():
    assert cli("--version") == (0, f"vocable {vocable.__version__}\n", "")
    status, out, _ = cli("--help")
    assert (status, [name for name in COMMANDS if f"  {name} " not in out]) == (0, [])
    assert [cli(*args)[0] for args in ([], ["nope"], ["encode"], ["encode", "m", "--jobs", "0"])] == [2] * 4


def test_no_help_shows_a_raw_range():
    helps = {name: click.Context(group.get_command(None, name)).get_help() for name in COMMANDS}
    assert [name for name, text in helps.items() if re.search("x[<>]=", text)] == []


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("encdoe", "Did you mean 'encode'?"),
        ("train x --kind unigam -o m.json", "Did you mean 'unigram'?"),
        ("train x --kind bpe --size 8m -o m.json", "a whole number"),
        ("train x --corpus y --kind char -o m.json", "--corpus before every source"),
        ("encode units.txt hello", "--text"),
        ("convert units.txt -o out", "Pass --to"),
    ],
)
def test_a_slip_gets_advice(table, arguments, advice):
    status, _, err = cli(*arguments.split(), cwd=table.parent)
    assert status and advice in err


def test_the_usual_spellings_work(table, tmp_path):
    assert cli("encode", table, "--text", "好a", "--text", "a")[:2] == (0, "2 1\n1\n")
    corpus, model = ROOT / "examples/data/text", tmp_path / "m.json"
    assert cli("train", "--corpus", corpus, "--kind", "ByteLevel", "--size", "1K", "--at-most", "-o", model)[0] == 0
    assert cli("convert", model, "-o", tmp_path / "tokenizer.json")[0] == 0
    assert cli("convert", model, tmp_path / "b.json", "--to", "HF")[0] == 0
    assert (tmp_path / "b.json").read_bytes() == (tmp_path / "tokenizer.json").read_bytes()


def test_starting_up_imports_nothing_heavy():
    code = (
        "import sys, vocable.cli.dispatch as d\nfor n in d.COMMANDS: d.group.get_command(None, n)\nprint(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "rich", "yaml", "regex", "xopen", "pyarrow", "distributed", "huggingface_hub"}.isdisjoint(modules)


def test_shell_completion():
    def complete(words):
        asked = {"_VOCABLE_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return cli(env=os.environ | asked)[1].split()

    assert complete("vocable aud") == ["plain,audit"]
    assert complete("vocable encode m --input-format k") == ["plain,kaldi"]
    assert complete("vocable encode un") == ["file,un"]


def test_a_message_cannot_drive_the_terminal(table):
    status, _, err = cli("encode", table, "no\x1b[2Jfile")
    assert (status, "no\\x1b[2Jfile: no file" in err) == (1, True)


def test_output_is_utf8_in_any_locale(table):
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert cli("decode", table, stdin="2\n", env=ascii_only)[:2] == (0, "好\n")
    status, out, _ = cli("audit", table, stdin="吗\n", env=ascii_only)
    assert (status, "吗" in out) == (0, True)


@posix
def test_a_terminal_gets_escapes_as_text_and_a_typed_line_is_answered_at_once(table):
    ours, theirs = os.openpty()
    with subprocess.Popen([*VOCABLE, "decode", table], stdin=theirs, stdout=theirs) as process:
        os.close(theirs)
        os.write(ours, b"3 1\n")
        seen = b""
        while b"a" not in seen:
            seen += os.read(ours, 100)
        os.write(ours, b"\x04")
    os.close(ours)
    assert (process.returncode, b"\\x1ba" in seen) == (0, True)


@posix
@pytest.mark.parametrize("command", ["encode", "audit"])
def test_a_closed_pipe_is_quiet(table, big, command):
    with subprocess.Popen([*VOCABLE, command, table, big], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read().decode() == f"{big}: plain text\n"
    assert process.returncode == 141


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("command", ["encode", "audit"])
def test_a_full_stdout_is_an_error(table, command):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*VOCABLE, command, table], input=b"a\n", stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.splitlines()[1:]) == (
        1,
        [b"error: stdout: cannot write: No space left on device"],
    )


@posix
@pytest.mark.parametrize("name", ["out.txt", "out.npy", "out.parquet"])
def test_a_disk_that_fills_up_leaves_the_old_file_and_nothing_else(table, big, tmp_path, name):
    import resource

    old = write(tmp_path / name, "old")
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))}
    status, _, err = cli("encode", table, big, "-o", old, **limited)
    assert (status, "cannot write: File too large" in err) == (1, True), err
    assert (old.read_text(), set(tmp_path.iterdir())) == ("old", {table, big, old})


@posix
def test_a_folder_that_cannot_be_written_fails_before_the_work(table, tmp_path):
    (tmp_path / "locked").mkdir(0o555)
    folder = tmp_path / ("locked" if os.getuid() else "missing")  # root may write anywhere
    for args in (["encode", table, "-o"], ["decode", table, "-o"], ["audit", table, "--html"]):
        status, _, err = cli(*args, folder / "out", stdin=b"\xff\n")
        assert (status, "out: cannot write" in err) == (1, True)


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_signal_in_mid_write_leaves_the_old_file(table, big, tmp_path, name, status):
    old = write(tmp_path / "out.txt", "old")
    options = {
        "stdin": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "preexec_fn": lambda: signal.signal(2, signal.SIG_DFL),
    }
    with subprocess.Popen([*VOCABLE, "encode", table, "-o", old, "-j", "2"], **options) as process:
        while not any(part.stat().st_size for part in tmp_path.glob(".*.part")):
            process.stdin.write(big.read_bytes())
            process.stdin.flush()
            time.sleep(0.05)
        process.send_signal(getattr(signal, name))
        assert process.wait(30) == status
        assert process.stderr.read() == b"stdin: plain text\n"
    assert old.read_text() == "old"
    assert name == "SIGKILL" or not list(tmp_path.glob(".*.part"))


def test_an_input_is_never_the_output(table, tmp_path):
    text, table = write(tmp_path / "in", "1\n"), write(tmp_path / "model", table.read_bytes())
    os.link(text, tmp_path / "link.txt")
    for args in (
        ["encode", table, text, "-o", tmp_path / "link.txt"],
        ["encode", table, text, "-o", table],
        ["decode", table, text, "-o", text],
        ["audit", table, text, "--html", text],
    ):
        status, _, err = cli(*args)
        assert (status, "both an input and the output" in err) == (2, True)
    with text.open("ab") as appended, text.open("rb") as read:
        assert subprocess.run([*VOCABLE, "encode", table], stdin=read, stdout=appended, timeout=60).returncode == 2
    assert text.read_text() == "1\n"


def test_a_message_names_the_flag_and_not_the_python_argument(table, tmp_path):
    assert "as in --encoding gbk " in cli("encode", table, stdin=b"\xff\n")[2]
    assert (
        "pass --input-format kaldi; if they are text, --input-format plain."
        in cli("encode", table, stdin="1 a\n2 a\n")[2]
    )
    err = cli("encode", table, stdin='{"text": "a"}\nmy field=2 stays\n')[2]
    assert "'my field=2 stays'. To go on without such records, pass --skip-bad." in err
    train = ["train", "--kind", "bpe", "-o", tmp_path / "out.json"]
    assert cli(*train, stdin="ab\n")[2].endswith("pass --vocab-size\n")
    assert cli(*train, "--vocab-size", 99, stdin="ab\n")[2].endswith("pass --at-most.\n")
