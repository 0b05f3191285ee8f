import io
import math
import random

import model_reference
import pytest
from model_samples import edited, piece_model

import vocable
from vocable.formats.sentencepiece import model_file, model_scan
from vocable.vocabulary import Kind, spell


def change(index, **fields):
    return lambda model: [setattr(model.pieces[index], name, value) for name, value in fields.items()]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (change(7, piece=b""), "piece 7, '', is empty"),
        (change(7, piece=b"\xff"), "piece 7.*not UTF-8"),
        (change(7, score=math.nan), "piece 7.*finite"),
        (change(7, type=9), "piece 7.*type"),
        (change(7, type=300), "piece 7.*type"),
        (change(7, type=Kind.UNKNOWN), "one unknown piece"),
        (change(0, type=Kind.NORMAL), "one unknown piece"),
        (change(7, type=Kind.BYTE), "no byte pieces"),
        (lambda model: setattr(model.pieces[8], "piece", model.pieces[7].piece), "piece 8.*repeats piece 7"),
        (lambda model: setattr(model.trainer, "byte_fallback", True), "256 byte pieces"),
        (lambda model: setattr(model.normalizer, "precompiled_charsmap", b"\xff" * 9), "map"),
    ],
)
def test_a_model_that_contradicts_itself(damage, cause):
    with pytest.raises(vocable.FormatError, match=f"the data: .*{cause}"):
        vocable.load(edited(piece_model(), damage))


def test_a_model_cut_anywhere_is_refused():
    model = piece_model(normalization_rule_name="identity")
    for size in range(10, len(model)):
        with pytest.raises(vocable.FormatError, match="cut short"):
            vocable.load(model[:size])


def test_a_piece_with_no_score_keeps_the_others_in_place():
    scores = vocable.load(piece_model()).spec.vocabulary.score_list()
    model = edited(piece_model(), lambda model: model.pieces[7].ClearField("score"))
    assert vocable.load(model).spec.vocabulary.score_list() == [*scores[:7], 0, *scores[8:]]


# The reference leaves these at zero or empty where the file has no value, and the schema has SentencePiece's defaults.
DEFAULTS = {"vocab_size": 8000, "bos_id": 1, "eos_id": 2, "pad_id": -1}
DEFAULTS |= {"unk_piece": b"<unk>", "bos_piece": b"<s>", "eos_piece": b"</s>", "pad_piece": b"<pad>"}


def agrees_with_protobuf(data):
    """Assert that the reader gives what protobuf gives, or refuses as it does. Return whether `data` is valid."""
    if (expected := model_reference.parse(data)) is None:
        with pytest.raises(ValueError, match="byte"):
            model_scan.scan(data)
        return False
    vocabulary, settings, _ = model_scan.scan(data)
    assert vocabulary == expected.vocabulary, data
    for found, wanted in zip(settings, (expected.trainer, expected.normalizer, expected.denormalizer), strict=True):
        assert (found is None) == (wanted is None)
        for name in wanted.DESCRIPTOR.fields_by_name if found else ():
            value = getattr(wanted, name)
            assert getattr(found, name) == (value if wanted.HasField(name) else DEFAULTS.get(name, value)), data
    return True


def test_the_reader_agrees_with_protobuf_on_damaged_files():
    model = piece_model(normalization_rule_name="identity", user_defined_symbols="<a>", add_dummy_prefix=False)
    assert agrees_with_protobuf(model)
    draw, valid = random.Random(0), 0
    for _ in range(2000):
        at = draw.choice([draw.randrange(60), len(model) - draw.randrange(150)])
        bad = model[:at] + bytes(draw.choices(b"\0\1\n\x15\x18\x12\x1a\x80a", k=draw.randrange(3)))
        valid += agrees_with_protobuf(bad + model[at + draw.randrange(3) :])
    assert 100 < valid < 1900


def test_the_reader_agrees_with_protobuf_on_shuffled_repeated_and_unknown_fields():
    model, draw = piece_model(normalization_rule_name="identity"), random.Random(0)
    # A group that hides a field, a wrong wire type, a long tag, a 64-bit field, and another value for field 3.
    extras = [b"\x4b\x18\x05\x4c", b"\x08\x01", b"\xf8\xff\xff\xff\x0f\x01", b"\x49" + bytes(8), b"\x18\x82\x00"]

    def shuffle(start, stop, is_top):
        fields = draw.choices(extras, k=2)
        for number, wire_type, begin, end in model_scan._read_fields(model, start, stop):
            field, start = model[start:end], end
            if is_top:
                body = shuffle(begin, end, False)
                field = bytes([number * 8 + wire_type, len(body) & 0x7F | 0x80, len(body) >> 7]) + body
            fields += [field] * draw.choice([1, 1, 2])
        draw.shuffle(fields)
        return b"".join(fields)

    for _ in range(30):
        assert agrees_with_protobuf(shuffle(0, len(model), True))
        assert agrees_with_protobuf(model + shuffle(0, len(model), True))


@pytest.mark.parametrize("piece", ["\0a", "x" * 121, "x" * 300])
def test_pieces_that_the_core_leaves_to_python(piece):
    model = edited(piece_model(), change(1, piece=piece.encode()))
    assert agrees_with_protobuf(model)
    assert vocable.load(model).ids2tokens([1, 2]) == [piece, "</s>"]


def test_a_piece_that_holds_the_tag_of_a_score():
    model = edited(piece_model(), change(1, piece=b"a\x15bcde"))
    assert agrees_with_protobuf(model)
    assert vocable.load(model).ids2tokens([1, 2]) == ["a\x15bcde", "</s>"]


def test_special_ids_and_roles():
    tok = vocable.load(piece_model(user_defined_symbols="<blk>,<sep>", bos_id=-1, eos_piece="<end>", eos_id=1))
    assert (tok.special_ids, tok.spec.roles) == ({"<unk>": 0, "<end>": 1, "<blk>": 2}, (("blank", 2), ("eos", 1)))


def test_format_settles_byte_bpe():
    model = piece_model(letters=True)
    assert vocable.load(model).spec.family == "icefall byte BPE"
    assert vocable.load(model, format="sentencepiece").spec.family == "SentencePiece unigram"
    with pytest.raises(vocable.FormatError, match="not in icefall's letters"):
        vocable.load(piece_model(), format="bbpe")


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"normalization_rule_name": "nmt_nfkc_cf"}, "changes the letters"), ({"byte_fallback": True}, "byte fallback")],
)
def test_byte_bpe_that_cannot_run_on_bytes_is_refused(options, cause):
    with pytest.raises(vocable.UnsupportedError, match=cause):
        vocable.load(piece_model(letters=True, **options), format="bbpe")


@pytest.mark.parametrize("options", [{}, {"model_type": "bpe", "byte_fallback": True}, {"letters": True}])
def test_what_is_written_reads_back_the_same(options):
    spec = vocable.load(piece_model(**options)).spec
    assert vocable.load(model_file.write(spec)).spec == spec


@pytest.mark.parametrize("text", ["ƘASA ƊAYA ƁARAWO", "ƐNA ƆBAA YƐ", "ƊOO ŊARI ƁE"])
def test_an_alphabet_with_a_few_byte_letters_is_not_byte_bpe(text):
    tok = vocable.train(iter([text] * 9), kind="bpe", vocab_size=30, exact_size=False)
    tok.export(model := io.BytesIO(), "sentencepiece")
    assert vocable.load(model.getvalue()).encode(text) == tok.encode(text)


def test_byte_bpe_with_little_evidence(tmp_path):
    assert vocable.load("Ɗ 0\nŊ 1\n".encode()).encode("ŊƊ") == [1, 0]
    assert vocable.load("Ɗ 0\nŊ 1\n▁da 2\n".encode()).decode([1, 0]) == "ŊƊ"
    doubtful = "Ɗ 0\nŊ 1\n▁DA 2\n".encode()
    with pytest.raises(vocable.FormatError, match='format="bbpe"'):
        vocable.load(doubtful)
    assert vocable.load(doubtful, format="sentencepiece").decode([1, 0]) == "ŊƊ"
    (tmp_path / "bbpe.vocab").write_bytes(doubtful)
    assert vocable.load(tmp_path / "bbpe.vocab").spec.vocabulary.spelling == "icefall"
    assert vocable.load(f"{spell('мир'.encode(), 'icefall')} 0\n".encode()).decode([0]) == "мир"


def test_ties_name_a_release():
    tok = vocable.load(piece_model(), ties="sentencepiece-0.2.1")
    assert tok.spec.segmenter.arithmetic == "sentencepiece-0.2.1"
    assert "0.2.1" in tok.export(io.BytesIO(), "sentencepiece").left_to_caller[0]
    with pytest.raises(vocable.UsageError, match="ties must be"):
        vocable.load(piece_model(), ties="0.1")
