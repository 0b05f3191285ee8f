"""The table of formats: each sample against each entry, and what a new entry gets by being listed."""

import gzip
import io
import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import pytest
from model_samples import HUGGING_FACE, piece_model, rank_file
from support import shared, write
from toolkit_samples import FILES

import vocable
from vocable import limits
from vocable.formats.format_entry import Format, Match
from vocable.formats.own import runtime, stored
from vocable.formats.source_file import File
from vocable.formats.sources import registry
from vocable.formats.toolkits import dlib

TABLE = b"<unk> 0\na 1\nb 2\n"
OTHER = vocable.load(b"b 0\na 1\n").spec
SAMPLES = {
    "vocable": lambda: stored.write(OTHER),
    "runtime": lambda: runtime.write(OTHER),
    "wenet": lambda: b"tokenizer_conf:\n  symbol_table_path: {a: 0}\n",
    "huggingface": HUGGING_FACE["gpt2"],
    "sentencepiece": piece_model,
    "tiktoken": rank_file,
    "dlib": lambda: dlib.write(dlib.build([(97, 98)])),
    "table": lambda: TABLE,
    **FILES,
}


@pytest.fixture
def add(monkeypatch):
    def add(entry, *, first=False):
        monkeypatch.setattr(registry, "TABLE", (entry, *registry.TABLE) if first else (*registry.TABLE, entry))
        monkeypatch.setattr(registry, "FORMATS", (*registry.FORMATS, entry.name))

    return add


def test_every_format_that_recognises_has_a_sample():
    assert {
        entry.name for entry in registry.TABLE if entry.recognise is not Format._field_defaults["recognise"]
    } == set(SAMPLES)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", SAMPLES)
def test_only_its_own_format_claims_a_file(name, pack):
    file = File("sample", pack(SAMPLES[name]()))
    sureness = Match.POSSIBLE if name == "table" else Match.CERTAIN
    assert [entry.name for entry in registry.TABLE if entry.recognise(file) >= sureness] == [name]


@pytest.mark.filterwarnings("ignore::vocable.VocableWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_every_other_reader_refuses_a_sample_or_agrees(name):
    options = {"pattern": "gpt2"} if name == "tiktoken" else {}
    own = vocable.load(SAMPLES[name](), **options).spec.vocabulary
    read_otherwise = set()
    for format in registry.FORMATS:
        with suppress(vocable.VocableError):
            given = options if format == "tiktoken" else {}
            if vocable.load(SAMPLES[name](), format=format, **given).spec.vocabulary.tokens != own.tokens:
                read_otherwise.add(format)
    # Any lines are a table to one who insists, and any numbers are counts.
    tables = {"table", "vocab", "sentencepiece", "bbpe"}
    assert read_otherwise <= {"tiktoken": {*tables, "fairseq"}, "dlib": tables, "ctranslate2": {"bbpe"}}.get(
        name, set()
    )


def test_no_shared_file_is_claimed_by_two_formats():
    for path in shared("models").rglob("*"):
        if path.is_file():
            file = File(str(path))
            assert len({entry.name for entry in registry.TABLE if entry.recognise(file) == Match.CERTAIN}) < 2, path


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_imports_no_package_that_only_another_needs(name, tmp_path):
    options = {"pattern": "gpt2"} if name == "tiktoken" else {}
    code = f"import sys, vocable; vocable.load(sys.argv[1], **{options}).encode('a'); print(*sys.modules)"
    path = write(tmp_path / "sample", SAMPLES[name]())
    imported = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    heavy = {"numpy", "regex", "yaml", "google.protobuf", "rich", "click", "huggingface_hub"}
    assert heavy.intersection(imported) == ({"yaml"} if name in ("wenet", "espnet", "nemo") else set())


def test_a_saved_file_with_sorted_keys_is_known():
    assert vocable.load(json.dumps(json.loads(stored.write(OTHER)), sort_keys=True).encode()).spec == OTHER


def test_a_certain_answer_outranks_a_possible_one(add):
    add(Format("other", lambda file, options: OTHER, lambda file: Match.CERTAIN))
    assert vocable.load(TABLE).spec == OTHER


def test_possible_formats_that_differ_are_named(add):
    add(Format("other", lambda file, options: OTHER, lambda file: Match.POSSIBLE))
    with pytest.raises(vocable.FormatError, match='format="table" or format="other"'):
        vocable.load(TABLE)
    assert [vocable.load(TABLE, format=name).encode("b") for name in ("table", "other")] == [[2], [0]]


def test_possible_formats_that_agree_or_cannot_read_are_no_doubt(add):
    def refuse(file, options):
        raise vocable.FormatError("not mine")

    same = replace(vocable.load(TABLE).spec, family="another label")
    add(Format("same", lambda file, options: same, lambda file: Match.POSSIBLE))
    add(Format("refusing", refuse, lambda file: Match.POSSIBLE), first=True)
    assert vocable.load(TABLE).encode("b") == [2]


def test_a_reader_can_seek_past_weights(add, tmp_path):
    def read(file, options):
        with file.open() as stream:
            stream.seek(-len(TABLE), io.SEEK_END)
            return vocable.load(stream.read()).spec

    def recognise(file):
        return Match.CERTAIN if file.head.startswith(b"HUGE") else Match.NO

    add(Format("huge", read, recognise, maybe_files=("*.bin",)))
    with (tmp_path / "model.bin").open("wb") as file:  # sparse
        file.write(b"HUGE")
        file.seek(2 * limits.MODEL_BYTES)
        file.write(TABLE)
    assert vocable.load(tmp_path / "model.bin").encode("b") == vocable.load(tmp_path).encode("b") == [2]
