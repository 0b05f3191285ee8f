"""Holds `vocable.compat.transformers` against transformers' own tokenizers: `make examples`."""

import copy
import pickle
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import datasets
import pytest
import tokenizers
import torch
import transformers

import vocable
from vocable.compat.transformers import AutoTokenizer, accelerate

sys.path.insert(0, str(Path(__file__).parent))
import finetune_whisper
from test_examples import CHINESE, download, recording

BERT, WHISPER, CTC = "google-bert/bert-base-uncased", "openai/whisper-tiny", "facebook/wav2vec2-base-960h"
MODELS = [BERT, WHISPER, CTC, "FacebookAI/roberta-base", "google-t5/t5-small"]
TEXTS = ["", " edge  spaces ", "a </s> [SEP] <|endoftext|> <mask> b ?", "It isn't 你好 🙂 , ok .", "HELLO | A  B", "x"]
TEXTS += ["THE CAT SAT ON THE MAT AND THE DOG SAT ON THE CAT", "<|0.00|> Éa\tb\n"]
OPTIONS = {
    "add_special_tokens": [False],
    "padding": [True, True, "max_length", "longest", False],
    "truncation": [True, True, "only_first", "only_second", False],
    "max_length": [0, 4, 5, 8, 9, 16, 40],
    "pad_to_multiple_of": [None, None, 4],
    "padding_side": ["left", "right"],
    "return_tensors": ["np", "pt", None],
    "return_token_type_ids": [True, False],
    "return_attention_mask": [True, False],
    "return_special_tokens_mask": [True, False],
    "split_special_tokens": [True, False],
    "return_offsets_mapping": [True, True, False],
}
pytestmark = pytest.mark.filterwarnings("ignore:.max_length. is ignored", "error::vocable.VocableWarning")


def load(model):
    download(model)
    return AutoTokenizer.from_pretrained(model), transformers.AutoTokenizer.from_pretrained(model)


loaded = cache(load)


def plain(value):
    if hasattr(value, "keys"):
        return [(key, plain(value[key])) for key in value]
    if hasattr(value, "dtype"):
        return value.dtype, value.shape, [plain(row) for row in value] if value.dtype == object else value.tolist()
    return value


def outcome(call, *arguments, **options):
    try:
        return plain(call(*arguments, **options))
    except Exception as error:
        return type(error), str(error)


def without_transformers(monkeypatch):
    def fail(*arguments, **options):
        raise AssertionError("transformers did the work")

    monkeypatch.setattr(transformers.PreTrainedTokenizerFast, "_convert_encoding", fail)
    monkeypatch.setattr(transformers.Wav2Vec2CTCTokenizer, "_tokenize", fail)
    monkeypatch.setattr(transformers.Wav2Vec2CTCTokenizer, "convert_tokens_to_string", fail)


@pytest.mark.parametrize("model", MODELS)
def test_any_call_gives_the_same_result_or_error(model):
    ours, theirs = loaded(model)
    assert isinstance(ours, type(theirs))
    rng = random.Random(1)
    for _ in range(400):
        options = {name: rng.choice(values) for name, values in OPTIONS.items() if rng.random() < 0.5}
        count = rng.choice([None, 0, 1, 3, 3])
        texts = [rng.choices(TEXTS, k=count or 0) if count is not None else rng.choice(TEXTS) for _ in "ab"]
        texts = texts[: rng.choice([1, 2])]
        ours.truncation_side = theirs.truncation_side = rng.choice(["left", "right"])
        ours.padding_side = theirs.padding_side = rng.choice(["left", "right"])
        assert outcome(ours, *texts, **options) == outcome(theirs, *texts, **options), (texts, options)
    for text in [*TEXTS, ["A", "B"], [("a", "b c")], ["a", 1], [["a"], ["b"]], None, 5]:
        for call in (lambda t, x: t(x), lambda t, x: t.encode(x), lambda t, x: t("a", text_target=x)):
            assert outcome(call, ours, text) == outcome(call, theirs, text), text


@pytest.mark.parametrize("model", MODELS)
def test_any_ids_decode_to_the_same_text_or_error(model):
    ours, theirs = loaded(model)
    rng = random.Random(2)
    rows = [*theirs(TEXTS).input_ids, [], [len(theirs) + 5, 7], [-100], 7, torch.tensor([7, 7, 0, 7]), [7.0]]
    rows += [rng.choices([*rng.sample(range(len(theirs)), 6), *theirs.all_special_ids[:4]], k=9) for _ in range(60)]
    for ids in rows:
        for skip in (False, True):
            for cleans in (None, False, True):
                options = {"skip_special_tokens": skip, "clean_up_tokenization_spaces": cleans}
                assert outcome(ours.decode, ids, **options) == outcome(theirs.decode, ids, **options), (ids, options)
    for batch in (rows[:9], rows[:10], rows, rows[3], [], torch.tensor(rows[-3:]), [torch.tensor([7])]):
        for options in ({}, {"skip_special_tokens": True, "clean_up_tokenization_spaces": True}):
            assert outcome(ours.batch_decode, batch, **options) == outcome(theirs.batch_decode, batch, **options)


@pytest.mark.parametrize("model", MODELS)
def test_vocable_does_the_common_calls(model, monkeypatch):
    ours, theirs = loaded(model)
    calls = [
        lambda t: t("HELLO THERE"),
        lambda t: t.encode("HELLO THERE"),
        lambda t: t(text_target=["A CAT", "IT"]),
        lambda t: t(["A CAT", "IT"], padding=True, truncation=True, max_length=6, return_tensors="pt"),
        lambda t: t.decode([7, 7, 0, 8]),
    ]
    wanted = [plain(call(theirs)) for call in calls]
    without_transformers(monkeypatch)
    assert [plain(call(ours)) for call in calls] == wanted


def random_texts(rng, count):
    """Return texts of what normalizers compose, reorder, split and drop."""
    parts = [
        *"ae ,  \tİßǆﬁ…é\u0301\u0323\u0651\u064e你ｶﾞ🙂\u200d\x01\xa0",
        "각",
        "\u1112\u1161",
        "the",
        " cat",
        "</s>",
        "<mask>",
    ]
    return ["".join(rng.choices(parts, k=rng.randrange(1, 25))) for _ in range(count)]


def positions(tokenizer, *texts, **options):
    result = tokenizer(*texts, return_offsets_mapping=True, **options)
    rows = range(len(result["input_ids"]))
    return plain(result), [(result.word_ids(i), result.sequence_ids(i)) for i in rows], result.tokens(rows[-1])


@pytest.mark.parametrize("model", [model for model in MODELS if model != CTC])
def test_positions_and_windows_are_the_same(model, monkeypatch):
    ours, theirs = loaded(model)
    rng = random.Random(3)
    for text in random_texts(rng, 1000):
        assert positions(ours, [text]) == positions(theirs, [text]), text
    for _ in range(100):
        texts = [[" ".join(rng.choices(["the", "unaffable", "cat,"], k=k)) for k in (5, 6, 20)] for _ in "ab"]
        options = {"truncation": True, "max_length": rng.randrange(14, 30), "return_overflowing_tokens": True}
        options |= {"stride": rng.randrange(4), "padding": True, "return_tensors": rng.choice([None, "np", "pt"])}
        ours.truncation_side = theirs.truncation_side = rng.choice(["left", "right"])
        texts = texts[: rng.choice([1, 2])]
        assert positions(ours, *texts, **options) == positions(theirs, *texts, **options), (texts, options)
    ours.truncation_side = theirs.truncation_side = "right"
    options |= {"truncation": "only_second", "max_length": 16}
    wanted = positions(theirs, ["who?"], texts[0][2:], **options)
    without_transformers(monkeypatch)
    assert positions(ours, ["who?"], texts[0][2:], **options) == wanted


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_offsets_through_a_normal_form_are_the_same(form):
    results = []
    for tokenizer in load(WHISPER):
        tokenizer.backend_tokenizer.normalizer = getattr(tokenizers.normalizers, form)()
        results.append(positions(tokenizer, random_texts(random.Random(4), 500)))
    assert results[0] == results[1]


def test_word_ids_are_those_of_the_call_whatever_changed_since():
    results = []
    for tokenizer in load(BERT):
        early, late = (tokenizer(["unaffable cat", "a"], ["b", "c d"], padding=True, padding_side="left") for _ in "ab")
        found = [early.word_ids(1), early.n_sequences, early.char_to_token(0, 4), tokenizer.tokenize("unaffable")]
        tokenizer.add_tokens(["unaffable"])
        results.append([*found, late.tokens(0), pickle.loads(pickle.dumps(late)).sequence_ids(1), type(late)])
    assert results[0] == results[1]


def test_the_examples_in_the_guide_run():
    guide = (Path(__file__).parents[1] / "docs/guides/switching.md").read_text(encoding="utf-8")
    download(BERT)
    download(WHISPER)
    names = {}
    for code in re.findall(r"(?ms)^```py\n(.*?)^```", guide):
        exec(code, names)
    assert names["tokenizer"].unwrapped.encode("a cat") == names["inputs"].input_ids[0, 1:3].tolist()
    assert names["processor"].tokenizer.unwrapped.encode(" the") == [264]


def test_encodings_are_a_list():
    ours, theirs = loaded(BERT)
    result, wanted = ours(["a cat", "dogs"]), theirs(["a cat", "dogs"])
    assert type(result) is type(wanted)
    for each in (copy.copy(result), copy.deepcopy(result), result):
        assert type(each.encodings) is list
        assert [encoding.tokens for encoding in each.encodings] == [encoding.tokens for encoding in wanted.encodings]
    assert loaded(CTC)[0]("A").encodings is None


@pytest.mark.parametrize("offsets", [False, True])
def test_threads_keep_their_own_word_ids(offsets):
    ours, theirs = loaded(BERT)

    def word_ids(tokenizer, length):
        options = {"truncation": True, "max_length": length, "return_offsets_mapping": offsets}
        return tokenizer([TEXTS[6]] * 8, **options).word_ids(7)

    lengths = [4, 6, 9, 12] * 200
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda length: word_ids(ours, length), lengths))
    assert found == [word_ids(theirs, length) for length in lengths]


@pytest.mark.parametrize("model", [BERT, *MODELS[3:]])
def test_offsets_of_the_template_and_of_a_lone_mark(model):
    ours, theirs = loaded(model)
    texts = ["a  é 你好", "你", *TEXTS]
    wanted = theirs(texts, return_offsets_mapping=True).offset_mapping
    assert ours(texts, return_offsets_mapping=True).offset_mapping == wanted
    assert [encoding.offsets for encoding in ours(texts).encodings] == wanted


def test_it_follows_changes():
    changes = [
        lambda t: t.add_tokens(["cat", "<new>"]),
        lambda t: t.add_tokens([tokenizers.AddedToken("cat", single_word=True)]),
        lambda t: t.add_special_tokens({"pad_token": "<fill>"}),
        lambda t: setattr(t, "pad_token", "[MASK]"),
        lambda t: setattr(t.backend_tokenizer.normalizer, "lowercase", False),
        lambda t: setattr(t.backend_tokenizer, "post_processor", tokenizers.processors.TemplateProcessing("$A:3")),
        lambda t: setattr(t, "model_input_names", ["input_ids"]),
    ]
    ours, theirs = load(BERT)
    for change in changes:
        for tokenizer in (ours, theirs):
            change(tokenizer)
        wanted = theirs(["A concatenated<new> <fill>", "b"], padding=True)
        assert plain(ours(["A concatenated<new> <fill>", "b"], padding=True)) == plain(wanted)
        assert ours.decode(wanted.input_ids[0], True) == theirs.decode(wanted.input_ids[0], True)
    held = ours.backend_tokenizer
    ours(["dogs"] * 40)
    held.add_tokens(["og"])
    theirs.add_tokens(["og"])
    assert ours(["dogs"] * 40) == theirs(["dogs"] * 40)


def test_whisper_follows_its_prefix_and_wav2vec2_its_tokens():
    for model, change in ((WHISPER, lambda t: t.set_prefix_tokens("zh")), (CTC, lambda t: t.add_tokens(["É", "AB"]))):
        ours, theirs = loaded(model)
        before = ours("CAFÉ AB").input_ids
        for tokenizer in (ours, theirs):
            change(tokenizer)
        ids = theirs("CAFÉ AB").input_ids
        assert before != ours("CAFÉ AB").input_ids == ids
        assert ours.decode(ids) == theirs.decode(ids)


def test_what_cannot_be_reproduced_stays_with_transformers():
    class Reversing:
        def normalize(self, normalized):
            normalized.replace("a", "b")

    ours = copy.deepcopy(loaded(BERT)[0])
    ours.backend_tokenizer.normalizer = tokenizers.normalizers.Normalizer.custom(Reversing())
    with pytest.warns(vocable.VocableWarning, match="stays on transformers"):
        assert ours("a").input_ids == loaded(BERT)[1]("b").input_ids
    with pytest.warns(vocable.VocableWarning, match="written in Python"):
        assert accelerate(transformers.ByT5Tokenizer())("a").input_ids == [100, 1]
    with pytest.raises(vocable.WrongTypeError, match="one of transformers' tokenizers"):
        accelerate("bert-base-uncased")


@pytest.mark.parametrize("model", [BERT, CTC])
def test_it_pickles_saves_and_maps(model, tmp_path, monkeypatch):
    ours, theirs = load(model)
    for name, tokenizer in (("ours", ours), ("theirs", theirs)):
        tokenizer.save_pretrained(tmp_path / name)
    saved = [{path.name: path.read_bytes() for path in folder.iterdir()} for folder in tmp_path.iterdir()]
    assert saved[0] == saved[1]
    texts, before = ["A CAT", "THE DOG", "IT", ""], datasets.fingerprint.Hasher.hash(ours)
    wanted = theirs(texts).input_ids
    without_transformers(monkeypatch)
    assert pickle.loads(pickle.dumps(ours))(texts).input_ids == ours(texts).input_ids == wanted
    assert datasets.fingerprint.Hasher.hash(ours) == before
    mapped = datasets.Dataset.from_dict({"text": texts}).map(ours, input_columns="text", batched=True, num_proc=2)
    assert list(mapped["input_ids"]) == wanted


def test_its_class_makes_new_tokenizers():
    trained = [tokenizer.train_new_from_iterator(["aa"], 8) for tokenizer in loaded(BERT)]
    assert trained[0]("aa b") == trained[1]("aa b")


def test_collators_and_processors_take_it():
    ours, theirs = loaded(BERT)
    collated = [transformers.DataCollatorWithPadding(t)([t(text) for text in TEXTS]) for t in (ours, theirs)]
    assert plain(collated[0]) == plain(collated[1])
    ours, theirs = loaded(CTC)
    processor = transformers.Wav2Vec2Processor(transformers.Wav2Vec2FeatureExtractor(), ours)
    ids = processor(text="A CAT").input_ids
    assert (ids, processor.batch_decode(torch.tensor([ids]))) == (theirs("A CAT").input_ids, ["A CAT"])


def test_a_batch_gives_the_tensors_of_transformers():
    tok, theirs = vocable.load(BERT), transformers.AutoTokenizer.from_pretrained(BERT)
    first, second = (tok.encode_batch(texts, allow_special=True) for texts in (TEXTS, TEXTS[::-1]))
    wanted = theirs(TEXTS, TEXTS[::-1], padding=True, truncation=True, max_length=12, return_tensors="pt")
    made = first.model_inputs(0, pair=second, template=tok.spec, max_length=12, columns=list(wanted), tensors="pt")
    assert plain(made) == plain(wanted)


def test_whisper_is_tuned_saved_and_run(tmp_path):
    download(WHISPER, "model.safetensors")
    samples, said = recording(CHINESE)
    losses = finetune_whisper.finetune(samples, said or "你好", str(tmp_path), language="zh")
    assert losses[-1] < losses[0]
    heard = finetune_whisper.transcribe(samples, str(tmp_path), language="zh")
    assert not said or "分析" in heard
