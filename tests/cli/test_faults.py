"""Every command that writes, against every fault: it gives all of the new output, or fails and leaves the old."""

import os
import random
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from support import write

import vocable
from vocable.cli.dispatch import COMMANDS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits, pipes and signals")

RUNS = [
    "train text --kind bpe --vocab-size 60 -o out.json",
    "train text --vocab-size 40 --at-most --preset icefall -o dir",
    "train text --kind char --preset wenet -o dir",
    "sweep text --kind bpe --sizes 40,50 --html out.html",
    "show model.json hello",
    "audit model.json text --html out.html",
    "compare model.json model.json --corpus text --json",
    "encode model.json text",
    "encode model.json text -o out.jsonl.gz",
    "encode model.json text -o out.npy",
    "encode model.json text -o out.parquet",
    "decode model.json ids -o /dev/stdout",
    "decode model.json ids -o out.txt",
    "align model.json scores.npy said --frame-shift 0.04 -o out.srt",
    "convert model.json out.model --to sentencepiece",
    "convert model.json dir --to sherpa-onnx",
    "extend model.json --tokens words -o out.json --map map.json",
    "prune model.json text --size 35 -o out.json",
    "lang model.json --corpus text --no-fst -o dir --report report.txt",
    "hotwords model.json words -o out.txt",
]
# Sends itself a signal as it is about to make its nth change to a folder.
KILLED = """
import os, sys
number, countdown = int(sys.argv.pop(1)), int(sys.argv.pop(1))
def hook(event, args):
    global countdown
    if event in ("open", "os.rename") and str(args[0]).endswith(".part"):
        countdown -= 1
        if countdown == 0:
            os.kill(os.getpid(), number)
sys.addaudithook(hook)
from vocable.cli import main
main()
"""


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The inputs of an earlier run and of this one, which have other letters and so other outputs."""
    folders = []
    for letters in ("abcdefgh", "ijklmnopq"):
        draw, folder = random.Random(letters), tmp_path_factory.mktemp("inputs")
        words = ["".join(draw.choices(letters, k=draw.randint(2, 6))) for _ in range(80)]
        texts = [" ".join(draw.choices(words, k=5)) for _ in range(600)]
        tok = vocable.train(iter(texts), kind="bpe", vocab_size=40 + len(letters), preset="icefall")
        tok.save(folder / "model.json")
        write(folder / "text", "".join(f"utt{n} {text}\n" for n, text in enumerate([*texts, f"{letters}?"])))
        write(folder / "ids", "".join(" ".join(map(str, tok.encode(text))) + "\n" for text in texts))
        write(folder / "words", f"{letters}\n{letters[::-1]}\n")
        write(folder / "said", texts[0])
        np.save(folder / "scores.npy", np.full((80, tok.vocab_size()), -np.log(tok.vocab_size()), dtype=np.float32))
        folders.append(folder)
    return folders


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run(line, folder, *, unbuffered=False, start=("-m", "vocable"), limit=None, stdout=None):
    """Return the status and stdout, which is a file, or else a small pipe that never blocks the writer."""
    import fcntl
    import resource

    ours, theirs = os.pipe()
    fcntl.fcntl(theirs, fcntl.F_SETPIPE_SZ, 4096)
    os.set_blocking(theirs, False)
    environment = os.environ | {"PYTHONUNBUFFERED": "1" if unbuffered else "", "OPENBLAS_NUM_THREADS": "1"}
    if limit is not None:
        environment["PYTHONDONTWRITEBYTECODE"] = "1"  # or the limit would cut a .pyc short
    with subprocess.Popen(
        [sys.executable, *start, *line.split()],
        cwd=folder,
        env=environment,
        stdout=stdout or theirs,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: limit is None or resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    ) as process:
        os.close(theirs)
        with open(ours, "rb") as pipe:
            out, err = pipe.read(), process.stderr.read().decode()
    assert "Traceback" not in err and "Exception ignored" not in err, err
    return process.returncode, out


def test_no_command_is_left_out():
    assert {line.split()[0] for line in RUNS} == set(COMMANDS) - {"run"}  # whose program does the writing


@pytest.mark.parametrize("line", RUNS)
def test_all_of_the_new_output_or_a_failure_and_the_old(line, sources, tmp_path):
    draw, stale, work = random.Random(line), tmp_path / "stale", tmp_path / "work"
    assert run(line, shutil.copytree(sources[0], stale))[0] == 0
    old = files_in(shutil.copytree(sources[1], stale, dirs_exist_ok=True))

    def fresh(source=stale):
        shutil.rmtree(work, ignore_errors=True)
        return shutil.copytree(source, work)

    # What a run in a clean folder gives is what every other must give.
    with open(tmp_path / "stdout", "wb") as file:
        assert run(line, fresh(sources[1]), stdout=file)[0] == 0
    new, printed = files_in(work), (tmp_path / "stdout").read_bytes()
    changed = sorted(name for name in new if new[name] != old.get(name))
    largest = max([len(printed), *(len(new[name]) for name in changed)])
    assert largest > 0

    for unbuffered in (False, True):
        # A stale folder, and short writes.
        assert (run(line, fresh(), unbuffered=unbuffered), files_in(work)) == ((0, printed), new)

        for limit in (draw.randrange(largest), largest - 1 if unbuffered else 0):  # a full disk
            with open(tmp_path / "stdout", "wb") as file:
                status, _ = run(line, fresh(), unbuffered=unbuffered, limit=limit, stdout=file)
            assert (status, files_in(work)) == (1, old), limit

        if changed:
            number = draw.choice([signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
            # Each file is opened and then renamed. test_writing.py has a SIGKILL among the renames.
            moment = draw.randint(1, len(changed) if number == signal.SIGKILL else 2 * len(changed))
            status, _ = run(line, fresh(), unbuffered=unbuffered, start=("-c", KILLED, str(int(number)), str(moment)))
            left = {name: data for name, data in files_in(work).items() if status > 0 or not name.endswith(".part")}
            assert (status, left) == (-number if number == signal.SIGKILL else 128 + number, old), moment

        source = fresh() / line.split()[1]  # and an output that is this input
        if changed:
            name = draw.choice([name for name in changed if new[name] != source.read_bytes()])
            (work / name).unlink()
            (work / name).symlink_to(source)
        before = files_in(work)
        with open(os.devnull if changed else source, "ab") as file:
            status, _ = run(line, work, unbuffered=unbuffered, stdout=file)
        after = files_in(work)
        after.pop("dir.json", None)  # where train rescues its work
        assert (status, after) == (2, before)
