"""The map on threads, and on a real cluster of worker processes."""

import gzip
import io
import os
import signal
import socket
import subprocess
import sys
import time
from itertools import count

import pytest
from distributed import Client, LocalCluster
from support import ROOT, cli, write

import vocable
from vocable import FormatError, VocableWarning
from vocable.corpus import Corpus, encode_corpus, encode_parts, map_blocks
from vocable.corpus.reading import corpus as reading
from vocable.reports import audit

LINES = (ROOT / "examples/data/transcripts.txt").read_text(encoding="utf-8").splitlines()
TABLE = "".join(
    f"{token} {at}\n" for at, token in enumerate(["<unk>", "▁", *sorted(set("".join(LINES[:100])) - {" "})])
)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    folder = str(tmp_path_factory.mktemp("dask"))
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, local_directory=folder, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    """Ten blocks of Kaldi text."""
    rows = "".join(f"utt{row:06} {' '.join(LINES[(row + at) % 150] for at in range(8))}\n" for row in range(42_000))
    return write(tmp_path_factory.mktemp("big") / "text", rows)


def test_results_come_in_order_and_reading_stays_close_behind():
    numbers = count()
    results = map_blocks(lambda block, scale: int(block.data) * scale, map(str, numbers), 10, jobs=3, size=1)
    assert [next(results) for _ in range(50)] == list(range(0, 500, 10))
    assert next(numbers) <= 50 + 2 * 3


@pytest.mark.parametrize("jobs", [1, 4])
def test_the_first_error_is_the_one_raised(tmp_path, jobs):
    paths = [write(tmp_path / "a.txt", b"a\n\xff\n\xfe\n"), write(tmp_path / "b.txt", b"PK\x03\x04")]
    with pytest.raises(FormatError, match=r"a\.txt:2"):
        list(map_blocks(len, paths, jobs=jobs, size=2))


def test_a_cluster_writes_the_same_bytes_and_finds_the_same(client, big, tmp_path):
    tok = vocable.load(TABLE.encode())
    two_blocks = write(tmp_path / "text", b"".join(big.read_bytes().splitlines(keepends=True)[:6000]))
    corpus = [two_blocks, write(tmp_path / "a.csv.gz", gzip.compress("id,text,duration\nu1,你好吗,0.01\n".encode()))]
    for where, options in {"here": {"jobs": 1}, "there": {"client": client}}.items():
        (tmp_path / where).mkdir()
        for name in ("out.npy", "out.parquet", "out.jsonl"):
            encode_corpus(tok, corpus, tmp_path / where / name, **options)
        found = audit(tok, corpus, **options)
        write(tmp_path / where / "audit", found.to_json() + found.to_html())
    here, there = ({path.name: path.read_bytes() for path in (tmp_path / at).iterdir()} for at in ("here", "there"))
    assert (len(here), found.lines, found.ctc.too_long, found.has_loss) == (6, 6001, 1, True)
    assert [name for name in here if here[name] != there[name]] == []


def test_the_command_line_takes_a_scheduler(client, big, tmp_path):
    table = write(tmp_path / "units.txt", TABLE)
    here, there = cli("encode", table, big), cli("encode", table, big, "--scheduler", client.scheduler.address)
    assert (here[0], here == there) == (0, True)


def test_a_scheduler_that_is_not_there_is_named(tmp_path):
    table = write(tmp_path / "units.txt", TABLE)
    assert cli("encode", table, "--scheduler", "nonsense://")[0] == 2
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        impatient = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "0.2s"}
        status, _, err = cli("encode", table, "--scheduler", address, env=impatient)
    assert (status, f"{address}: cannot reach" in err) == (1, True)


def test_a_workers_error_and_skipped_records_come_back(client, tmp_path):
    path = write(tmp_path / "bad.txt", b"a\nb\n\xff\nc\n")
    with pytest.raises(FormatError, match=r"bad\.txt:3"):
        list(map_blocks(len, path, client=client, size=2))
    with pytest.warns(VocableWarning, match=r"bad\.txt:3"):
        assert sum(map_blocks(len, Corpus(path, skip_bad=True), client=client, size=2)) == 3


@pytest.mark.parametrize("seen_by_workers", [None, "x\ny\n"])
def test_workers_need_not_see_the_clients_files(client, tmp_path, seen_by_workers):
    path = write(tmp_path / "a.txt", "a\nb\n" * 20)
    results = map_blocks(lambda block: block.data, path, client=client, size=2)
    first = next(results)
    path.unlink()  # the client has it open, and reads on
    if seen_by_workers:
        write(path, seen_by_workers * 20)
    assert first + b"".join(results) == b"a\nb\n" * 20


def test_parts_on_a_cluster_go_on_after_the_client_is_killed(client, big, tmp_path):
    table, folder, gate = write(tmp_path / "units.txt", TABLE), tmp_path / "parts", tmp_path / "gate"
    line = ["encode", table, big, "--parts", folder, "--part-size", "1M", "--scheduler", client.scheduler.address]

    def hold_up():
        """Once three parts are whole, a worker goes on only when the gate is there."""
        from vocable.corpus.encoding import part_writer, to_file

        def render(*arguments):
            while len(list(folder.glob(".vocable-parts/part-*"))) >= 3 and not gate.exists():
                time.sleep(0.01)
            return to_file.render_block(*arguments)

        part_writer.render_block = render

    client.run(hold_up)
    try:
        with subprocess.Popen([sys.executable, "-m", "vocable", *line], stderr=subprocess.DEVNULL) as process:
            while len(list(folder.glob(".vocable-parts/part-*"))) < 3 and process.poll() is None:
                time.sleep(0.01)
            process.kill()
        whole = {path: path.stat().st_ino for path in folder.glob(".vocable-parts/part-*")}
        assert (process.returncode, 3 <= len(whole) <= 4) == (-signal.SIGKILL, True)
        assert "did not finish" in cli("decode", table, folder)[2]
    finally:
        gate.touch()  # the dead client's tasks now race the next run's
    tok, single = vocable.load(table), io.BytesIO()
    done, expected = encode_parts(tok, big, folder, part_size="1M", client=client), encode_corpus(tok, big, single)
    assert (done.lines, done.tokens, done.loss) == (expected.lines, expected.tokens, expected.loss)
    assert len(whole) <= done.reused < done.parts and all(path.stat().st_ino == whole[path] for path in whole)
    assert b"".join(path.read_bytes() for path in sorted(folder.glob("part-*"))) == single.getvalue()


def test_the_client_of_a_cluster_reads_only_the_start_of_a_file_for_parts(client, big, tmp_path, monkeypatch):
    sources, source = [], reading.Source
    monkeypatch.setattr(reading, "Source", lambda *arguments: sources.append(source(*arguments)) or sources[-1])
    bad = write(tmp_path / "text", big.read_bytes() + b"\xff\n")
    with pytest.raises(FormatError, match="text:42001: the byte 0xFF"):
        encode_parts(vocable.load(TABLE.encode()), bad, tmp_path / "parts", part_size="4M", client=client)
    assert [source.position for source in sources] == [1 << 16]


def test_a_worker_killed_in_mid_run_changes_nothing(client, big):
    pids = list(client.run(os.getpid).values())

    class Killer(io.BytesIO):
        def write(self, data):
            if self.tell() == 0:
                assert any(client.processing().values()) or any(client.has_what().values())
                os.kill(pids[0], signal.SIGKILL)
            return super().write(data)

    tok, here, there = vocable.load(TABLE.encode()), io.BytesIO(), Killer()
    assert encode_corpus(tok, big, here) == encode_corpus(tok, big, there, client=client)
    assert here.getvalue() == there.getvalue()
    assert pids[0] not in client.run(os.getpid, on_error="ignore").values()


def test_an_error_on_a_worker_names_the_options_as_its_client_does(client, tmp_path, monkeypatch):
    tok, bad = vocable.load(TABLE.encode()), write(tmp_path / "bad.txt", b"fine\n\xff\n")
    for flags, advice in (({"skip_bad=True": "--skip-bad"}, "pass --skip-bad"), ({}, "pass skip_bad=True")):
        monkeypatch.setattr("vocable._util.options.flags", flags)
        with pytest.raises(FormatError, match=advice):
            encode_corpus(tok, bad, io.BytesIO(), client=client)
        with pytest.raises(FormatError, match=advice):
            encode_parts(tok, bad, tmp_path / "parts", client=client)
