"""tokenizer.json files of each family's shape give the real tokenizers' ids and text."""

import random

import pytest
from model_samples import BERT, HUGGING_FACE, ODD, affixed_bpe, marked_bpe, part, split, texts, tokenizer_json
from support import real_tokenizer

import vocable


def assert_same(data, count=400):
    ours, theirs = vocable.load(data), real_tokenizer().from_str(data.decode()).compile()
    for text in texts(count):
        for template in (False, True):
            ids = theirs.encode(text, add_special_tokens=template).ids
            assert ours.encode(text, allow_special=True, add_special=template) == ids, text
            if ids:
                assert ours.decode(ids) == theirs.decode(ids, skip_special_tokens=False), text
    draw = random.Random(0)
    for skip in (False, True) * 100:
        ids = [draw.randrange(-12, ours.id_limit()) % ours.id_limit() for _ in range(5)]
        assert ours.decode(ids, skip_special=skip) == theirs.decode(ids, skip_special_tokens=skip), ids


@pytest.mark.parametrize("family", HUGGING_FACE)
def test_family(family):
    assert_same(HUGGING_FACE[family]())


@pytest.mark.parametrize("family", HUGGING_FACE)
def test_family_as_tokenizers_saves_it_now(family):
    assert_same(real_tokenizer().from_str(HUGGING_FACE[family]().decode()).to_str().encode(), 50)


NORMALIZERS = [
    *map(part, ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt"]),
    BERT | {"lowercase": False},
    BERT | {"strip_accents": False, "clean_text": False},
    BERT | {"strip_accents": True, "lowercase": False, "handle_chinese_chars": False},
    part("Strip", strip_left=True, strip_right=True),
    *(
        part("Replace", pattern={"Regex": pattern}, content="_")
        for pattern in [r"\s+", r"^.", r".$", r"\A ", r"^", r"\b"]
    ),
]
PRE_TOKENIZERS = [
    *(
        split(pattern, behavior, invert)
        for pattern in [r"\s", r"\w+"]
        for behavior in ["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
        for invert in (False, True)
    ),
    *map(split, [r"\h+", r"[^\W\d]+", r"\W", r"(?i)the|ß", r"\p{Han}+", r"\x{4F60}|\B.", r"a{,2}b|{"]),
    part("Digits", individual_digits=False),
    part("Punctuation", behavior="MergedWithPrevious"),
    part("CharDelimiterSplit", delimiter="e"),
    part("FixedLength", length=3),
]


@pytest.mark.parametrize("normalizer", NORMALIZERS, ids=str)
def test_normalizer(normalizer):
    assert_same(tokenizer_json(marked_bpe(), normalizer=normalizer), 200)


@pytest.mark.parametrize("pre_tokenizer", PRE_TOKENIZERS, ids=str)
def test_pre_tokenizer(pre_tokenizer):
    # With a suffix on each span's last letter, every cut shows in the ids.
    model = affixed_bpe("", "</w>", "".join(ODD))
    assert_same(tokenizer_json(model, pre_tokenizer=pre_tokenizer), 200)
