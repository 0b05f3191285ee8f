"""What the fuzzer drives. Each target takes any bytes; any outcome but a result or a VocableError is a fault."""

import bz2
import dataclasses
import gzip
import io
import json
import lzma
import pickle
import random
import tempfile
import warnings
from contextlib import redirect_stderr, suppress
from functools import cache, partial
from pathlib import Path
from unittest import mock

import click
from model_samples import FAMILIES, HUGGING_FACE, piece_model, rank_file
from reference_readers import JSON_SCHEMAS, KALDI_SCHEMAS, check_id_lines, check_manifest
from toolkit_samples import FILES, FOLDERS, gguf_bert, gguf_llama

import vocable
from vocable import patterns
from vocable import spec as specs
from vocable._native import _core
from vocable.cli.dispatch import group
from vocable.corpus import Corpus
from vocable.engine import packing
from vocable.formats.own import stored

PROBE = "The  straße, 你好 e\u0301 😀 [X] <unk> 12345 isn't\n"


@cache
def tokenizers():
    made = [make() for make in FAMILIES.values()] + [vocable.load(make()) for make in HUGGING_FACE.values()]
    return [*made, vocable.load(piece_model())]


def exercise(tok, text, numbers):
    """Use a tokenizer every way, and check that the ways agree."""
    kinds = tok.spec.vocabulary.kinds
    ids = [i for n in numbers if kinds and kinds[i := n % len(kinds)]]
    if not isinstance(tok.spec.segmenter, specs.DecodeOnly):
        encoded = tok.encode(text, allow_special=True)
        traced, spans = tok.encode_with_offsets(text, allow_special=True)
        assert encoded == traced == tok.encode_batch([text], allow_special=True, loss=True)[0]
        assert all(0 <= start <= end <= len(text) for start, end in spans)
        assert tok.tokenize(text)[1] == tok.encode(text)
        ids += tok.sample(text, seed=len(text))
    for options in ({}, {"skip_special": True, "spacing": "natural"}):
        stream = tok.stream(**options)
        assert "".join(map(stream.push, ids)) + stream.flush() == tok.decode(ids, **options)
    tok.decode_bytes(ids)
    tok.tokens2text([*tok.ids2tokens(ids[:3]), text])


def models(data):
    """Every model parser, as `load` picks one by content."""
    options = {"pattern": "gpt2"} if data.startswith(b"AA==") else {}
    tok = vocable.load(data, **options)
    exercise(tok, PROBE, data[-8:])
    if tok.id_limit() < 20_000:  # one high id makes a long file, which instrumented code takes minutes over
        assert vocable.load(stored.write(tok.spec)).spec == tok.spec


def model_seeds():
    yield from (make() for make in HUGGING_FACE.values())
    yield from (
        rank_file(),
        piece_model(normalization_rule_name="identity"),
        b"<unk> 0\n  1\na 2\n#0 3\n",
        b"a\t-1.5\n",
    )
    yield b"tokenizer: char\ntokenizer_conf:\n  symbol_table_path: {a: 1, <unk>: 0}\n  split_with_space: true\n"
    for tok in tokenizers()[: len(FAMILIES)]:
        yield stored.write(tok.spec)
        for target in ("sentencepiece", "dlib", "table"):
            with suppress(vocable.VocableError):
                tok.export(out := io.BytesIO(), target)
                yield out.getvalue()


def toolkit(name, data):
    """One toolkit's parser, which is given the bytes whether or not it would recognise them."""
    exercise(vocable.load(data, format=name, approximate=len(data) % 2 == 0), PROBE, data[-8:])


def toolkit_seeds(name):
    more = [gguf_bert(), gguf_llama()] if name == "gguf" else []
    return [FILES[name](), gzip.compress(FILES[name](), mtime=0), *more]


@cache
def folder_files():
    return [(files, name) for files in (make() for make in FOLDERS.values()) for name in files]


def folders(data):
    """The formats that spread over a folder, with one of its files replaced."""
    choices = folder_files()
    files, replaced = choices[data[0] % len(choices) if data else 0]
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (files | {replaced: data[1:]}).items():
            Path(folder, name).write_bytes(content)
        exercise(vocable.load(folder), PROBE, data[-8:])


def corpus(data):
    """Every corpus reader, as detection picks one."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, ("text", "a.tsv", "a.csv", "a.jsonl")[len(data) % 4])
        path.write_bytes(data)
        kept = list(Corpus(path, skip_bad=True))
        assert list(Corpus(path)) == kept


def corpus_seeds():
    rows = [{"key": "a1", "txt": "你好"}, {"id": "b", "duration": 1.5, "supervisions": [{"text": "hi", "duration": 1}]}]
    plain = [b"one\r\ntwo\n", b"utt_01 one\nutt_02 two\n", b'path\tsentence\na.mp3\t"hi\n', b'id,text\n1,"a,\nb"\n']
    plain += [json.dumps(row).encode() + b"\n" for row in rows] + ["text;x\n好;1\n".encode("utf-16")]
    return plain + [squeeze(plain[1]) for squeeze in (gzip.compress, bz2.compress, lzma.compress)]


def readers(data):
    """The core's readers of JSON lines, Kaldi text and lines of ids, against the plain ones."""
    choice, lines = data[0] if data else 0, data[1:]
    for schemas in (JSON_SCHEMAS, KALDI_SCHEMAS):
        check_manifest(lines, schemas[choice % 3])
    blocks = [("f", part.encode() + b"\n") for part in lines.decode(errors="replace").split("\n\n")]
    check_id_lines(tokenizers()[choice // 3 % len(tokenizers())], blocks, (None, True, False)[choice % 3])


def reader_seeds():
    record = {"id": 1, "text": "é\n😀" + "long " * 20, "duration": 1.5e-7, "lang": "en", "x": [{"y": None}, True]}
    seeds = [json.dumps(record).encode() + b"\r\n", b"utt_1\tone two \nutt_2\n", b"[5, 6]\n\n101\t7\nutt1 5 6\n"]
    return [bytes([choice]) + seed for choice in range(6) for seed in seeds]


LISTS = {
    "decode MODEL FILE": b"utt1 5 6\nutt2 7\n",
    "decode MODEL FILE --to srt": b'{"key": "a", "ids": [5, 6], "times": [0, 0.5], "ends": [0.4, 1], "offset": 2}\n',
    "decode MODEL FILE --to ctm": b'{"key": "a", "ids": [5], "times": [3], "frame_shift": 0.04, "confidences": [1]}\n',
    "hotwords MODEL FILE --to keywords": "hello :2.5\n你好 :1 #0.3 @hi\n".encode(),
    "hotwords MODEL FILE --lexicon FILE": b"the t h e\nthe\n",
    "lang MODEL --words FILE --no-fst": b"<eps> 0\nhello 1\n#0 2\n",
    "extend MODEL --tokens FILE --map MAP": "speechless\n▁鳄鱼\n".encode(),
    "train FILE --word-counts --kind bpe --vocab-size 40 --at-most --normalization identity": b"hello 5\nhelp\t2\n",
    "train FILE --kind unigram --vocab-size 40 --at-most --normalization FILE": b"41 300\t42\t# a rule\n",
}


@cache
def saved_model():
    return stored.write(FAMILIES["SentencePiece unigram"]().spec)


def lists(data):
    """The small parsers behind the commands: ids, times, hotwords, lexicons, word lists, counts and rules."""
    command = list(LISTS)[data[0] % len(LISTS) if data else 0]
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
        paths = {"MODEL": Path(folder, "model.json"), "FILE": Path(folder, "file.tsv" if "unigram" in command else "f")}
        paths["MAP"] = Path(folder, "map.json")
        paths["MODEL"].write_bytes(saved_model())
        paths["FILE"].write_bytes(data[1:])
        arguments = [str(paths.get(word, word)) for word in command.split()]
        try:
            with mock.patch("vocable._util.options.flags", {}):  # a command sets these for its whole process
                group.main([*arguments, "-o", f"{folder}/out"], standalone_mode=False)
        except click.ClickException as error:
            raise vocable.UsageError(error.message) from error


def damaged(value, rng, edits):
    """Return a Spec, or part of one, with one field changed: to what `edits` holds, or to a neighbour's value."""
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        name = names and rng.choice(names)
        return dataclasses.replace(value, **{name: damaged(getattr(value, name), rng, edits)}) if name else value
    if isinstance(value, tuple) and value:
        at = rng.randrange(len(value))
        return (
            value[:at] + rng.choice([(), (value[at],) * 2, *[(damaged(value[at], rng, edits),)] * 4]) + value[at + 1 :]
        )
    if isinstance(value, bytes):
        at = rng.randrange(min(len(value), rng.choice([8, 2048, 1 << 30])) + 1)
        return value[:at] + edits + value[at + len(edits) :] if rng.random() < 0.9 else value[:at]
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return rng.choice([value + 1, -1, 0, int.from_bytes(edits, "little", signed=True)])
    return rng.choice(["", " ", "▁", edits.decode(errors="surrogateescape")]) if isinstance(value, str) else value


def spec(data):
    """The Spec compiler, character maps too: the parts of several tokenizers mixed, then damaged."""
    rng = random.Random(data[:4])
    first, other = (rng.choice(tokenizers()).spec for _ in range(2))
    for name in rng.sample(["steps", "segmenter", "unknown", "decoder", "pieces"], rng.choice([0, 0, 1, 2])):
        first = dataclasses.replace(first, **{name: other.vocabulary if name == "pieces" else getattr(other, name)})
    if rng.random() < 0.3:
        steps = first.steps + other.steps
        first = dataclasses.replace(first, steps=tuple(rng.sample(steps, len(steps))))
    for start in range(4, min(len(data), 20), 4):
        first = damaged(first, rng, data[start : start + 4].rstrip(b"\xff"))
    exercise(pickle.loads(pickle.dumps(vocable.Tokenizer(first))), PROBE + data[20:].decode(errors="replace"), data)


def packed(data):
    """The core's reader of packed Specs, and all that it builds from one."""
    native = _core.Spec(data)
    encoder, decoder = _core.Encoder(native, patterns.regex_matcher, []), _core.Decoder(native)
    ids = encoder.encode(PROBE, allow_special=True, add_special=True)
    assert ids == _core.Encoder(native, patterns.regex_matcher, _core.FAST_PATHS).encode(
        PROBE, allow_special=True, add_special=True
    )
    stream = decoder.stream((), False, None, "natural", [])
    assert "".join(map(stream.push, ids)) + stream.flush() == decoder.decode(ids, spacing="natural")


def text(data):
    """Encode, decode and stream, for every family."""
    tok = tokenizers()[data[0] % len(tokenizers())] if data else tokenizers()[0]
    numbers = [int.from_bytes(data[i : i + 2], "little") for i in range(1, len(data), 2)]
    try:
        exercise(tok, data[1:].decode(errors="surrogateescape"), numbers)
    except vocable.VocableError as error:
        raise AssertionError("a sound tokenizer takes any text") from error


def text_seeds():
    return [bytes([family]) + PROBE.encode() for family in range(len(tokenizers()))]


TARGETS = {
    "models": (models, model_seeds),
    **{name: (partial(toolkit, name), partial(toolkit_seeds, name)) for name in FILES},
    "folders": (folders, lambda: [bytes([i]) + files[name] for i, (files, name) in enumerate(folder_files())]),
    "corpus": (corpus, corpus_seeds),
    "readers": (readers, reader_seeds),
    "lists": (lists, lambda: [bytes([i]) + seed for i, seed in enumerate(LISTS.values())]),
    "spec": (spec, lambda: [bytes([n, 0, 0, 0, 1, 2]) for n in range(64)]),
    "packed": (packed, lambda: [packing.pack_spec(tok.spec) for tok in tokenizers()]),
    "text": (text, text_seeds),
}


def attempt(target, data):
    """Return whether `target` took `data`, rather than refusing it."""
    with warnings.catch_warnings(), suppress(vocable.VocableError):
        warnings.simplefilter("ignore", vocable.VocableWarning)
        target(data)
        return True
    return False
