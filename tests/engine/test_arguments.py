"""A mistyped special token is an error, and padding is no id."""

import numpy as np
import pyarrow
import pytest

import vocable

TOK = vocable.train(iter(["a b"]), kind="bytelevel", vocab_size=257, special_tokens=["<|end|>"])


@pytest.mark.parametrize(
    ("method", "given"),
    [
        *((name, "a") for name in ("encode", "count", "explain", "encode_with_offsets", "spans", "show")),
        ("encode_batch", []),
        ("encode_batch", pyarrow.array(["a"])),
        ("encode_lines", b"a"),
    ],
)
def test_allow_special_names_only_special_tokens(method, given):
    getattr(TOK, method)(given, allow_special={"<|end|>"})
    for names in ({"<|end|>", "<|edn|>"}, "<|edn|>"):
        with pytest.raises(vocable.UsageError, match="edn"):
            getattr(TOK, method)(given, allow_special=names)


def test_negative_ids_are_padding_that_skip_special_drops():
    labels, _ = TOK.encode_batch(["a", "a longer line", ""]).padded(-100)
    assert TOK.decode_batch(labels, skip_special=True) == ["a", "a longer line", ""]
    row = [-1, *TOK.encode("a"), np.int8(-5), *TOK.encode("b"), -(10**30)]
    assert TOK.decode(row, skip_special=True) == TOK.stream(skip_special=True).push(row) == "ab"
    assert TOK.decode_bytes(row, skip_special=True) == b"ab"
    for ids, skip_special in (([-100], False), ([10**30], True)):
        with pytest.raises(vocable.IdError):
            TOK.decode(ids, skip_special=skip_special)
