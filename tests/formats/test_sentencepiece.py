import io
import math
import random

import pytest
from model_samples import edited, piece_model

import vocable
from vocable.formats.sentencepiece import model_file, model_proto, model_scan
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


def plain(parsed):
    settings = parsed.trainer, parsed.normalizer, parsed.denormalizer
    names = [
        [field for _, field, _, _ in model_proto.MESSAGES[name]] for name in ("Trainer", "Normalizer", "Normalizer")
    ]
    values = [[getattr(part, name) for name in fields] for part, fields in zip(settings, names, strict=True)]
    return parsed.vocabulary, values


def test_the_fast_path_agrees_with_protobuf_or_steps_aside():
    model = piece_model(normalization_rule_name="identity", user_defined_symbols="<a>", add_dummy_prefix=False)
    assert plain(model_scan.scan(model)) == plain(model_proto.parse(model))
    draw, scanned = random.Random(0), 0
    for _ in range(2000):
        at = draw.choice([draw.randrange(60), len(model) - draw.randrange(150)])
        bad = model[:at] + bytes(draw.choices(b"\0\1\n\x15\x18\x12\x1a\x80a", k=draw.randrange(3)))
        bad += model[at + draw.randrange(3) :]
        if fast := model_scan.scan(bad):
            scanned += 1
            assert plain(fast) == plain(model_file._parse(bad, "")), bad
    assert 100 < scanned < 1900


@pytest.mark.parametrize("piece", ["\0a", "x" * 121, "x" * 300])
def test_pieces_that_only_protobuf_reads(piece):
    model = edited(piece_model(), change(1, piece=piece.encode()))
    assert model_scan.scan(model) is None
    assert vocable.load(model).ids2tokens([1, 2]) == [piece, "</s>"]


def test_a_piece_that_holds_the_tag_of_a_score():
    model = edited(piece_model(), change(1, piece=b"a\x15bcde"))
    assert plain(model_scan.scan(model)) == plain(model_proto.parse(model))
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
