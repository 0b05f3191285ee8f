"""`Batch.model_inputs`: templates, truncation, padding and masks, against a slow oracle. examples/ has transformers."""

import dataclasses
import json
import random

import pytest

import vocable
from vocable import UnsupportedError, UsageError, WrongTypeError
from vocable.engine.padding import make_layout, template_of

COLUMNS = ["input_ids", "token_type_ids", "attention_mask", "special_tokens_mask"]
WORDS = {word: i for i, word in enumerate(["[PAD]", "[CLS]", "[SEP]", "[UNK]", *"abcdefg"])}
FILE = {
    "model": {"type": "WordLevel", "vocab": WORDS, "unk_token": "[UNK]"},
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
}
tok = vocable.load(json.dumps(FILE).encode())


def slow_row(texts, max_length, truncation, side):
    """Cut an id at a time. Return each place's four columns, or None if the row cannot be cut."""
    kept, room = [list(ids) for ids in texts], max_length - 1 - len(texts)
    while sum(map(len, kept)) > room:
        if truncation == "longest_first" or room == 0:
            target = max(range(len(kept)), key=lambda i: (len(kept[i]), -len(texts[i]), -i))
        elif (target := int(truncation == "only_second")) >= len(kept) or len(kept[target]) <= 1:
            return None
        kept[target].pop(0 if side == "left" else -1)
    row = [(1, 0, 1, 1)]
    for number, ids in enumerate(kept):
        row += [*((i, number, 1, 0) for i in ids), (2, number, 1, 1)]
    return row


def test_a_case_by_hand():
    first, second = tok.encode_batch(["a b c d", ""]), tok.encode_batch(["e f", "g"])
    made = first.model_inputs(0, pair=second, template=tok.spec, max_length=6, padding_side="left", columns=COLUMNS)
    assert {name: array.tolist() for name, array in made.items()} == {
        "input_ids": [[1, 4, 5, 2, 8, 2], [0, 0, 1, 2, 10, 2]],
        "token_type_ids": [[0, 0, 0, 0, 1, 1], [0, 0, 0, 0, 1, 1]],
        "attention_mask": [[1, 1, 1, 1, 1, 1], [0, 0, 1, 1, 1, 1]],
        "special_tokens_mask": [[1, 0, 0, 1, 0, 1], [1, 1, 1, 1, 0, 1]],
    }
    assert first.model_inputs(-1, multiple_of=3)["input_ids"].tolist() == [[4, 5, 6, 7, -1, -1], [-1] * 6]
    assert tok.encode_batch([]).model_inputs(0)["attention_mask"].shape == (0, 0)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"width": 2}, UsageError, "a row is longer than the width"),
        ({"max_length": -1}, UsageError, "max_length must be an integer from 0"),
        ({"max_length": 1, "truncation": "only_second"}, UsageError, "leaves nothing of the text .* in row 1"),
        ({"multiple_of": 0}, UsageError, "multiple_of must be an integer from 1"),
        ({"padding_side": "top"}, UsageError, "padding_side must be one of right, left, not 'top'"),
        ({"columns": ["labels"]}, UsageError, "each of columns must be one of input_ids"),
        ({"tensors": "tf"}, UsageError, "tensors must be one of np, pt"),
        ({"pair": [[1], [2]]}, WrongTypeError, "pair must be a Batch"),
        ({"template": "bert"}, WrongTypeError, "template must be a tokenizer's spec"),
    ],
)
def test_a_bad_option_is_named(options, error, message):
    with pytest.raises(error, match=message):
        tok.encode_batch(["a", "a b c"]).model_inputs(0, **options)


def test_a_pair_needs_as_many_rows_and_a_template():
    batch = tok.encode_batch(["a"])
    with pytest.raises(UsageError, match="as many rows"):
        batch.model_inputs(0, pair=tok.encode_batch([]))
    with pytest.raises(UnsupportedError, match="no template for a pair"):
        batch.model_inputs(0, pair=batch, template=dataclasses.replace(tok.spec, pair=None))


def test_any_options_give_what_the_oracle_gives():
    rng = random.Random(0)
    for _ in range(500):
        first, second = ([" ".join(rng.choices("abcdefg", k=rng.randrange(8))) for _ in range(3)] for _ in "ab")
        is_pair, max_length, multiple = rng.random() < 0.7, rng.randrange(3, 16), rng.choice([1, 4])
        strategy = rng.choice(["longest_first", "longest_first", "only_first", "only_second"])
        (cut, pad), width = rng.choices(["left", "right"], k=2), rng.choice([None, max_length])
        options = {"max_length": max_length, "truncation": strategy, "truncation_side": cut, "padding_side": pad}
        options |= {"width": width, "multiple_of": multiple, "pair": tok.encode_batch(second) if is_pair else None}
        texts = zip(*(map(tok.encode, column) for column in (first, second)[: 1 + is_pair]), strict=True)
        rows = [slow_row(row, max_length, strategy, cut) for row in texts]
        if None in rows:
            with pytest.raises(UsageError, match="leaves nothing"):
                tok.encode_batch(first).model_inputs(0, template=tok.spec, **options)
            continue
        made = tok.encode_batch(first).model_inputs(0, template=tok.spec, columns=COLUMNS, **options)
        size = -(-(width or max(map(len, rows))) // multiple) * multiple
        for number, row in enumerate(rows):
            padding = [(0, 0, 0, 1)] * (size - len(row))
            found = list(zip(*(made[name][number].tolist() for name in COLUMNS), strict=True))
            assert found == (padding + row if pad == "left" else row + padding), (first, second, options)


def test_threads_fill_an_array_as_one_does():
    draw = random.Random(0)
    batch = tok.encode_batch([" ".join(draw.choices("abcdefg", k=draw.randrange(300))) for _ in range(1500)])
    cutting = {"max_length": None, "truncation": "longest_first", "truncation_side": "right"}
    padding = {"pad_id": 0, "width": None, "multiple_of": 1, "padding_side": "left"}
    layout = make_layout(template_of(tok.spec, pair=False), **cutting, **padding)
    arrays, *_ = layout.arrange(batch.native, None, range(4), True, 3)
    assert [array.tolist() for array in arrays] == layout.arrange(batch.native, None, range(4), False, 1)[0]
