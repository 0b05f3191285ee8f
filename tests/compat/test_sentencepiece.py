"""The drop-in beside the real package: the same calls, and the same answers."""

import io
import pickle
import re
from collections import Counter

import numpy as np
import pytest
import sentencepiece as real
from model_samples import piece_model, texts
from speech_samples import LINES, TRANSCRIPTS, in_worker
from support import write

from vocable import UnsupportedError, VocableError
from vocable.compat import sentencepiece as spm

MODELS = {
    "unigram": {"pad_id": 3, "user_defined_symbols": "<sep>"},
    "fallback": {"byte_fallback": True},
    "bpe": {"model_type": "bpe", "byte_fallback": True},
    "char": {"model_type": "char"},
    "word": {"model_type": "word"},
}
TEXTS = texts(60)


def both(name="unigram", **options):
    return [module.SentencePieceProcessor(model_proto=piece_model(**MODELS[name]), **options) for module in (spm, real)]


def same(pair, name, *args, **options):
    ours, theirs = (getattr(sp, name)(*args, **options) for sp in pair)
    assert ours == theirs, (name, args, options)
    return ours


def spellings(*names):
    camel = ["".join(map(str.title, name.split("_"))).replace("Nbest", "NBest") for name in names]
    return [*names, *camel]


@pytest.mark.parametrize("model", MODELS)
def test_encoding_and_decoding(model):
    pair = both(model)
    for out_type in (int, str, bytes):
        for options in ({}, {"add_bos": True, "reverse": True}, {"add_eos": True, "emit_unk_piece": True}):
            rows = same(pair, "encode", TEXTS, out_type=out_type, **options)
            assert [pair[0].encode(text, return_type=out_type, **options) for text in TEXTS] == rows
            same(pair, "decode", rows)
            same(pair, "decode", max(rows, key=len))
    for name in spellings("encode", "tokenize", "encode_as_ids", "encode_as_pieces", "normalize"):
        for given in ("the 鳄 fox", "the 你 fox".encode(), ["a", "Ｂ"], [], ""):
            same(pair, name, given)
    for name in spellings("decode", "detokenize", "decode_ids", "decode_pieces"):
        for given in (
            [5, 0, 1, 6],
            5,
            [],
            [[], [5]],
            np.array([[5, 6]]),
            np.array([5]),
            "▁the",
            ["▁鳄▁", "<unk>", "▁the"],
        ):
            same(pair, name, given)
    same(pair, "decode", [5, 6], out_type=bytes)
    for name in spellings("encode_as_numpy"):
        ours, theirs = (getattr(sp, name)(["the fox"])[0] for sp in pair)
        assert (ours.tolist(), ours.dtype) == (theirs.tolist(), theirs.dtype)


@pytest.mark.parametrize(
    "flags",
    [
        *MODELS.values(),
        {"treat_whitespace_as_suffix": True},
        {"remove_extra_whitespaces": False},
        {"add_dummy_prefix": False, "remove_extra_whitespaces": False},
    ],
    ids=str,
)
def test_offsets_and_protos(flags):
    pair = [module.SentencePieceProcessor(model_proto=piece_model(**flags)) for module in (spm, real)]
    draw = np.random.default_rng(1)
    for text in [*TEXTS, " ㍻ ﬁ\x01  a\x01 \x01", "\x01a 鳄鱼\x01", "¨a▁ ", " "]:
        for given in (text, text.encode()):
            if pair[1].normalize(text):
                same(pair, "normalize", given, with_offsets=True)
            same(pair, "encode", given, out_type="offset_mapping")
        same(pair, "encode", text, out_type="serialized_proto")
        drawn = draw.integers(len(pair[1]), size=8).tolist()
        for row in (pair[1].encode(text), pair[1].encode(text, out_type=str), drawn):
            same(pair, "decode", row, out_type="serialized_proto")
            same(pair, "decode", row, out_type="offset_mapping")


def test_the_messages_are_sentencepiece_s():
    from sentencepiece import sentencepiece_model_pb2 as theirs

    from vocable.compat.sentencepiece import sentencepiece_model_pb2 as ours

    def fields(described):
        return {
            field.name: (
                field.number,
                field.type,
                fields(field.message_type) if field.message_type else field.default_value,
            )
            for field in described.fields
            if field.name != "self_test_data"
        }

    assert fields(ours.ModelProto.DESCRIPTOR) == fields(theirs.ModelProto.DESCRIPTOR)
    assert ours.ModelProto.SentencePiece.Type.items() == sorted(
        theirs.ModelProto.SentencePiece.Type.items(), key=lambda item: item[1]
    )
    model = ours.ModelProto.FromString(piece_model())
    assert pickle.loads(pickle.dumps(model)).SerializeToString() == piece_model()


@pytest.mark.parametrize(
    "source",
    [
        {"model_proto": piece_model(), "add_dummy_prefix": False},
        {"rule_name": "nfkc_cf", "escape_whitespaces": False},
        {"norm_map": [("ab", "X"), ("a", ""), ("é", "e e")], "remove_extra_whitespaces": False},
    ],
    ids=["model", "name", "map"],
)
def test_the_normalizer(source):
    pair = pickle.loads(pickle.dumps(spm.SentencePieceNormalizer(**source))), real.SentencePieceNormalizer(**source)
    same(pair, "normalize", TEXTS)
    same(pair, "Normalize", ["Ａb  aé ", "cab ㍻".encode()], with_offsets=True)
    if "norm_map" in source:
        same(pair, "decompile")


def test_sentencepiece_s_own_pickle_opens():
    sp, theirs = spm.SentencePieceProcessor.__new__(spm.SentencePieceProcessor), both(out_type=str, add_eos=True)[1]
    sp.__setstate__(theirs.__getstate__())
    assert sp.encode("the fox") == theirs.encode("the fox")


@pytest.mark.parametrize("model", ["unigram", "bpe"])
def test_the_members_of_0_2_1(model):
    sp = both(model)[0]
    plain = sp.encode("the fox")
    sp.SetEncodeExtraOptions("bos:reverse:eos")
    assert sp.encode("the fox") == sp.encode(["the fox"])[0] == [*plain[::-1], 1, 2]
    sp.SetEncodeExtraOptions("")
    sp.SetDecodeExtraOptions("reverse")
    assert sp.decode(plain[::-1]) == "the fox"
    sp.set_vocabulary(sp.encode("the", str))
    limited = real.SentencePieceProcessor(model_proto=sp.serialized_model_proto())
    assert same((sp, limited), "encode", "the fox", out_type=str)[-4:] == [*"▁fox"]
    sp.reset_vocabulary()
    assert sp.encode("the fox") == plain


@pytest.mark.parametrize("model", MODELS)
def test_look_ups(model):
    pair = both(model)
    ids = list(range(len(pair[1])))
    for name in spellings("id_to_piece", "get_score", "is_unknown", "is_control", "is_unused", "is_byte"):
        assert same(pair, name, ids)[4] == same(pair, name, 4)
        for bad in (-1, len(ids)):
            with pytest.raises(IndexError):
                getattr(pair[0], name)(bad)
    for name in [*spellings("piece_to_id"), "__getitem__"]:
        assert same(pair, name, [*pair[1].id_to_piece(ids), "no such piece", b"</s>"])[-3:] == [ids[-1], 0, 2]
    assert pair[0].piece_to_id(piece="</s>") == pickle.loads(pickle.dumps(pair[0].piece_to_id))("</s>") == 2
    assert same(pair, "piece_to_id", "no such piece") == 0
    for name in [*spellings("get_piece_size"), "piece_size", "vocab_size", "__len__", "serialized_model_proto"]:
        same(pair, name)
    assert [same(pair, f"{role}_id") for role in ("unk", "bos", "eos", "pad")][:3] == [0, 1, 2]


def test_loading_defaults_and_a_worker(tmp_path):
    model, path = piece_model(), write(tmp_path / "m.model", piece_model())
    wanted = real.SentencePieceProcessor(model_proto=model).encode("the fox")
    for names, source in ((("load", "load_from_file"), path), (("load_from_serialized_proto",), model)):
        for name in spellings(*names):
            sp = spm.SentencePieceProcessor()
            assert (len(sp), getattr(sp, name)(source), sp.encode("the fox")) == (0, True, wanted)
    assert spm.SentencePieceProcessor.from_file(path, add_eos=True).encode("the fox") == [*wanted, 2]
    assert spm.SentencePieceProcessor.from_proto(model).Encode("the fox", int, True) == [1, *wanted]
    pair = both(out_type=str, add_bos=True)
    assert in_worker(pair[0].encode, "the fox") == same(pair, "encode", "the fox")
    same(pair, "encode", "the fox", add_bos=False, out_type=int)
    same(pair, "encode", "the fox", False, True)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda sp: sp.encode("a", out_type="immutable_proto"), UnsupportedError),
        (lambda sp: sp.encode("a", out_type="proto", add_bos=True), RuntimeError),
        (lambda sp: sp.encode(b"a\xff"), UnsupportedError),
        (lambda sp: sp.encode("a", no_such_option=1), UnsupportedError),
        (lambda sp: sp.decode([1], out_type=int), UnsupportedError),
        (lambda sp: sp.set_encode_extra_options("bos:x"), RuntimeError),
        (lambda sp: sp.encode("a", enable_sampling=True, nbest_size=1), ValueError),
        (lambda sp: sp.encode(("a", "b")), TypeError),
        (lambda sp: sp.decode([9999]), IndexError),
        (lambda sp: sp.load("no-such.model"), OSError),
        (lambda sp: sp.load(model_proto=b"junk"), RuntimeError),
        (lambda sp: sp.load(model_proto=piece_model(bos_id=-1)) and sp.encode("a", add_bos=True), ValueError),
        (lambda sp: type(sp)().encode("a"), RuntimeError),
    ],
)
def test_errors(call, error):
    with pytest.raises(error) as caught:
        call(both()[0])
    assert isinstance(caught.value, VocableError)


@pytest.mark.parametrize("model", ["unigram", "fallback"])
def test_the_n_best(model):
    ours, theirs = both(model)

    def scores(rows):
        return [sum(theirs.get_score(row)) for row in rows]

    for text in ["the quick tokens", "speech 鳄鱼 dog", "", "over<sep>", *TEXTS]:
        for name, size in zip(spellings("nbest_encode_as_ids"), (5, 70), strict=True):
            rows = getattr(ours, name)(text, size)
            assert rows[0] == ours.encode(text) and len(set(map(tuple, rows))) == len(rows)
            assert scores(rows) == pytest.approx(scores(getattr(theirs, name)(text, size)), rel=1e-5, abs=1e-3)
    found, wanted = (sp.nbest_encode_as_proto("the quick 鳄", 3).nbests for sp in (ours, theirs))
    assert [each.score for each in found] == pytest.approx([each.score for each in wanted], rel=1e-5)
    for name in spellings("nbest_encode", "nbest_encode_as_pieces"):
        same((ours, theirs), name, ["the鳄鱼"], nbest_size=2)


@pytest.mark.parametrize(
    ("model", "nbest_size", "alpha"), [("unigram", -1, 0.1), ("unigram", 3, 0.05), ("bpe", -1, 0.3)]
)
def test_sampling_has_the_same_distribution(model, nbest_size, alpha):
    counts = []
    for module, sp in zip((spm, real), both(model), strict=True):
        module.set_random_generator_seed(1)
        rows = sp.encode(["the fox"] * 3000, enable_sampling=True, nbest_size=nbest_size, alpha=alpha, num_threads=1)
        assert set(sp.decode(rows)) == {"the fox"}
        counts.append(Counter(map(len, rows)))
    assert len(counts[0]) > 1
    assert (counts[0] - counts[1]).total() < 0.06 * 3000


def test_a_seed_repeats_the_samples():
    sp, runs = both()[0], []
    for name in spellings("sample_encode_as_ids", "sample_encode_as_pieces"):
        spm.SetRandomGeneratorSeed(7)
        rows = [getattr(sp, name)("the quick brown fox", -1, 0.05) for _ in range(9)]
        runs.append(rows if "ds" in name else list(map(sp.piece_to_id, rows)))
    assert runs == [runs[0]] * 4 and len(set(map(tuple, runs[0]))) > 1


def train(module, **flags):
    out = io.BytesIO()
    source = {} if "sentence_iterator" in flags else {"input": str(TRANSCRIPTS)}
    module.SentencePieceTrainer.train(model_writer=out, minloglevel=2, **source | flags)
    return real.SentencePieceProcessor(model_proto=out.getvalue())


@pytest.mark.parametrize(
    "flags",
    [
        {"user_defined_symbols": ["<blk>", "<sos/eos>"], "unk_id": 2, "bos_id": -1, "eos_id": -1}
        | {"input_sentence_size": 100_000_000, "character_coverage": 1.0, "train_extremely_large_corpus": True},
        {"model_type": "bpe", "control_symbols": "<a>,<b>", "pad_id": 4, "pad_piece": "[P]", "unk_surface": "?"},
        {"model_type": "bpe", "byte_fallback": True, "vocab_size": 600, "normalization_rule_name": "nfkc_cf"},
        {"model_type": "char", "vocab_size": 8000},
        {"model_type": "word", "use_all_vocab": True},
    ],
    ids=["icefall", "bpe", "fallback", "char", "word"],
)
def test_trained_models_match_in_form_and_quality(flags):
    ours, theirs = pair = [train(module, **{"vocab_size": 350} | flags) for module in (spm, real)]
    for name in ("get_piece_size", "unk_id", "bos_id", "eos_id", "pad_id"):
        same(pair, name)
    same(pair, "id_to_piece", [0, 1, 2])
    same(pair, "is_control", list(range(8)))
    same(pair, "normalize", " Ａ  b")
    same(pair, "decode", [ours.unk_id()])
    assert sum(map(len, ours.encode(LINES))) < 1.05 * sum(map(len, theirs.encode(LINES)))


def test_a_flag_string_writes_both_files(tmp_path):
    rules, undo = write(tmp_path / "rules.tsv", "74\t54\n"), write(tmp_path / "undo.tsv", "54\t74\n")
    symbols = write(tmp_path / "symbols.txt", "<x>\n")
    spm.SentencePieceTrainer.Train(
        f"--input={TRANSCRIPTS},{TRANSCRIPTS} --model_prefix={tmp_path}/m --vocab_size=300 --split_digits "
        f"--user_defined_symbols_file={symbols} --normalization_rule_tsv={rules} --denormalization_rule_tsv={undo}"
    )
    sp = real.SentencePieceProcessor(str(tmp_path / "m.model"))
    assert (sp.normalize("at"), sp.decode(sp.encode("at the")), sp.id_to_piece(3)) == ("▁aT", "at the", "<x>")
    rows = [line.split("\t") for line in (tmp_path / "m.vocab").read_text("utf-8").splitlines()]
    assert [piece for piece, _ in rows] == sp.id_to_piece(list(range(300)))
    assert [float(score) for _, score in rows] == pytest.approx(sp.get_score(list(range(300))), rel=1e-5)


@pytest.mark.parametrize("model_type", ["char", "word"])
@pytest.mark.parametrize(
    "flags",
    [
        {"max_sentencepiece_length": 2, "split_digits": True, "split_by_whitespace": False, "shrinking_factor": 0.5},
        {"treat_whitespace_as_suffix": True},
    ],
    ids=["no effect", "suffix"],
)
def test_char_and_word_take_the_flags_of_subwords(model_type, flags):
    flags = {"model_type": model_type, "hard_vocab_limit": False, **flags}
    pair = [train(module, sentence_iterator=iter(["abc 12 abc", "abc abc de"]), **flags) for module in (spm, real)]
    ours, theirs = ({sp.id_to_piece(i) for i in range(len(sp))} for sp in pair)
    assert ours == theirs
    same(pair, "encode", "abc de 12", out_type=str)


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
def test_training_with_a_normalizer_and_a_pretokenizer(model_type):
    cut = re.compile(r"[aeiou]+|▁|[^aeiou▁]+").findall
    normalizer = spm.SentencePieceNormalizer(norm_map=[("t", "T")])
    sp = train(spm, model_type=model_type, vocab_size=300, normalizer=normalizer, pretokenizer=cut)
    assert {len(cut(sp.id_to_piece(i))) for i in range(3, 300)} == {1}
    assert sp.decode(sp.encode(" at  the")) == "aT The"
    with pytest.raises(ValueError, match="allow_inconsistent_pretokenization"):
        train(spm, pretokenizer=lambda text: ["a"])


def test_limits_on_the_sentences():
    def letters(lines, **flags):
        sp = train(spm, sentence_iterator=iter(lines), model_type="char", character_coverage=1, **flags)
        return {sp.id_to_piece(i) for i in range(3, len(sp))} - {"▁"}

    assert letters(["a\n", b"b", "c"], input_sentence_size=2, shuffle_input_sentence=False) == {"a", "b"}
    assert letters(["a", "bbb"], max_sentence_length=2) == {"a"}
    lines = [chr(0x4E00 + i) for i in range(500)]
    drawn = letters(lines, input_sentence_size=20, random_seed=1)
    assert len(drawn) == 20 and max(drawn) > lines[250]
    assert len(train(spm, model_type="char", input_sentence_size=1)) < 40


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"vocab_size": 90000}, "90000 is too large.*hard_vocab_limit"),
        ({"no_such_flag": 1}, "no_such_flag"),
        ({"shrinking_factor": 0.5}, "shrinking_factor"),
        ({"vocab_size": "many"}, "vocab_size"),
        ({"model_type": "x"}, "model_type"),
        ({"input": "no-such.txt"}, "no-such.txt"),
        ({"input": ""}, "needs one of input"),
    ],
)
def test_training_errors_are_runtime_errors(flags, message):
    with pytest.raises(RuntimeError, match=message):
        train(spm, **flags)
