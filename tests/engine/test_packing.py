"""The packed Spec: what its reader refuses, and that the type stub describes the binding."""

import dataclasses
import io
import pickle
import re
import struct

import numpy as np
import pytest
from model_samples import piece_model
from support import ROOT

import vocable
from vocable import FormatError, LimitError, Tokenizer, UnsupportedError
from vocable import spec as s
from vocable._native import _core
from vocable.engine import packing
from vocable.spec.steps import ProtectColumns
from vocable.vocabulary import Column, Vocabulary, byte_letters

SOUND = s.Spec("test", Vocabulary.of([b"a"]), (), s.Characters())


def one_column(text, token_id, flags):
    return ProtectColumns(Column.of([text]), struct.pack("<i", token_id), bytes([flags])).to_step()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"vocabulary": Vocabulary(Column(b"a", bytes(8)), b"\1")}, "vocabulary.tokens: a column's offsets"),
        ({"vocabulary": Vocabulary(Column.of([b"a"]), b"")}, "vocabulary: the vocabulary's columns differ in length"),
        ({"vocabulary": Vocabulary.of([b"\xff"])}, "vocabulary: token 0 is not valid UTF-8"),
        ({"vocabulary": Vocabulary.of([b"a"], scores=[float("nan")])}, "vocabulary: token 0 has a score that is not"),
        ({"pieces": Vocabulary.of([b"a"], spelling="gpt2")}, "pieces: one of the vocabulary and the segmenter's"),
        ({"segmenter": s.Unigram()}, "segmenter: a unigram model needs scores"),
        ({"segmenter": s.Bpe("merges", bytes(8) + b"\x09\0\0\0")}, "segmenter: a merge has the id 9"),
        ({"segmenter": s.Bpe("best")}, "segmenter.rank: expected one of merges, ids, scores, but found 'best'"),
        ({"segmenter": s.Squeeze()}, "segmenter: Squeeze is not a segmenter"),
        ({"segmenter": "bpe"}, "segmenter: expected a dataclass, but found text"),
        ({"unknown": s.Unknown(1)}, "unknown.id: the unknown token has the id 1"),
        ({"unknown": s.Unknown(fuse="yes")}, "unknown.fuse: expected True or False, but found text"),
        ({"steps": (s.Protect((s.ProtectedToken("x", 5),)),)}, "steps[0].tokens[0].id: a protected token has the id 5"),
        ({"steps": (one_column(b"x", 5, 0),)}, "steps[0].tokens[0]: a protected token has the id 5"),
        ({"steps": (one_column(b"\xff", 0, 0),)}, "steps[0].tokens[0]: a flag is unknown, or the text is not UTF-8"),
        ({"steps": (one_column(b"x", 0, 16),)}, "steps[0].tokens[0]: a flag is unknown"),
        ({"steps": (ProtectColumns(Column.of([b"x"]), b"", b"\0"),)}, "steps[0]: its columns differ in length"),
        ({"steps": (s.Squeeze(), s.Prepend("\ud800"))}, "steps[1].text: the text is not valid UTF-8"),
        ({"steps": (s.Squeeze(), s.Replace("", "a"))}, "steps[1]: a pattern to split at or to replace is empty"),
        ({"steps": (s.Characters(),)}, "steps[0]: Characters is not a step"),
        ({"steps": (s.SpaceAround(((1, 2.5),)),)}, "steps[0].ranges[0][1]: no field of a Spec can hold 2.5"),
        ({"decoder": s.Decoder(respell=((3, "b"),))}, "decoder.respell[0][0]: a respelled token has the id 3"),
        ({"decoder": s.Decoder(denormalize=s.PieceNormalize(b"\1"))}, "decoder.denormalize: the character map is"),
        ({"decoder": None}, "decoder: expected a dataclass, but found None"),
        ({"before": (2**40,)}, "before[0]: 1099511627776 is out of range"),
        ({"roles": (("bos", 0, 0),)}, "roles[0]: expected 2 items, but found more"),
    ],
)
def test_a_bad_field_is_named(fields, message):
    with pytest.raises(FormatError, match="^" + re.escape(message)):
        Tokenizer(dataclasses.replace(SOUND, **fields))


def test_a_step_made_from_columns_is_the_same_step():
    tokens = (s.ProtectedToken(f"é{i}", i - 1, *(bool(i >> bit & 1) for bit in range(4))) for i in range(16))
    plain = s.Protect(tuple(tokens), whole=True)
    packed = ProtectColumns.of(plain)
    assert packed.to_step() == plain == dataclasses.replace(packed.to_step(), whole=True)
    assert hash(packed.to_step()) == hash(plain)
    assert b"ProtectColumns" not in pickle.dumps(packed.to_step())
    assert pickle.loads(pickle.dumps(packed.to_step())) == plain


def test_too_many_steps():
    with pytest.raises(LimitError, match="steps: their number is over the limit of 64"):
        Tokenizer(dataclasses.replace(SOUND, steps=[s.Squeeze()] * 65))


def test_lists_are_tuples():
    spec = vocable.load(piece_model(model_type="word", vocab_size=30)).spec
    listed = dataclasses.replace(spec, steps=list(spec.steps), special=np.array(spec.special), roles=dict(spec.roles))
    assert (listed, hash(listed)) == (spec, hash(spec))
    assert Tokenizer(listed).encode("qq zz the") == Tokenizer(spec).encode("qq zz the")
    assert Tokenizer(listed).encode("qq zz") == [spec.unknown.id]  # unknown words fuse
    assert s.Decoder([["a", "b"]]).replace == (("a", "b"),)
    Tokenizer(dataclasses.replace(SOUND, steps=[s.SpaceAround([[1, 2]])])).save(saved := io.BytesIO())
    assert vocable.load(saved.getvalue()).spec.steps == (s.SpaceAround(((1, 2),)),)


def test_the_reader_refuses_what_it_does_not_know():
    packed = packing.pack_spec(SOUND)
    with pytest.raises(UnsupportedError, match="version 3"):
        _core.Spec(packed[:8] + struct.pack("<I", 3) + packed[12:])
    with pytest.raises(FormatError, match="unknown: the field 'fuse' is missing"):
        _core.Spec(packed.replace(b"fuse", b"fuze"))
    one_more = packed[17:] + b"S\3\0\0\0newN\0\0\0\0"
    with pytest.raises(FormatError, match="new: this field is not known"):
        _core.Spec(packed[:13] + struct.pack("<I", len(one_more)) + one_more)
    for size in range(len(packed)):
        with pytest.raises(FormatError):
            _core.Spec(packed[:size])


@pytest.mark.parametrize("spelling", ["gpt2", "icefall"])
def test_the_core_spells_bytes_as_python_does(spelling):
    vocabulary = Vocabulary.of([bytes([byte]) for byte in range(256)], spelling=spelling)
    tok = Tokenizer(s.Spec("test", vocabulary, (), s.Characters()))
    tokens, ids = tok.tokenize("".join(map(chr, [*range(0x900), *range(0x1000, 0x110000, 0x1000)])))
    assert len(set(ids)) == 243  # every byte that UTF-8 uses
    assert tokens == [byte_letters(spelling)[i] for i in ids]


# The folders of native/, each of which may include those before it.
LAYERS = [
    "base",
    "text",
    "spec",
    "steps",
    "segment",
    "encode",
    "decode",
    "corpus",
    "align",
    "hotwords",
    "transcript",
    "subtitles",
    "search",
    "nbest",
    "training",
    "reports",
    "binding",
    "include",
    "capi",
]


def test_includes_point_one_way():
    sources = [path for path in (ROOT / "native").rglob("*") if path.suffix in (".h", ".cpp")]
    assert {path.parent.name for path in sources} == set(LAYERS)
    for path in sources:
        for folder in re.findall(r'#include "(\w+)/', path.read_text(encoding="utf-8")):
            assert LAYERS.index(folder) <= LAYERS.index(path.parent.name), f"{path.name} includes {folder}/"
