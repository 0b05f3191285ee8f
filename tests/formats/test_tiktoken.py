import pytest
from model_samples import rank_file
from support import shared

import vocable


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(" ", "\t").encode("utf-16"),
        lambda text: ("\n" + "\n\n".join(reversed(text.splitlines()))).encode(),
    ],
)
def test_a_rank_file_reads_the_same_however_it_was_saved(saved):
    clean = vocable.load(rank_file(), pattern="gpt2").spec
    assert vocable.load(saved(rank_file().decode()), pattern="gpt2").spec == clean


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("YQ== 2", "token b'a' is listed twice"),
        ("Yw== 1", "id 1 is listed twice"),
        ("Yw= 2", "base64"),
        ("Yw==", "base64"),
    ],
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(vocable.FormatError, match=f":3: .*{cause}"):
        vocable.load(f"YQ== 0\nYg== 1\n{line}\n".encode(), pattern="gpt2")


@pytest.mark.parametrize("pattern", [None, "", "cl100k_base"])
def test_the_pattern_is_needed_and_a_mistyped_name_is_no_regex(pattern):
    with pytest.raises(vocable.UsageError, match="cl100k"):
        vocable.load(rank_file(), pattern=pattern)


def test_a_special_token_cannot_take_a_rank():
    with pytest.raises(vocable.FormatError, match="'<e>' cannot have the id 5"):
        vocable.load(rank_file(), pattern="gpt2", special_tokens={"<e>": 5})


def test_whisper_is_recognised():
    path = shared("models/whisper/multilingual.tiktoken")
    assert vocable.load(path).special_ids["<|0.00|>"] == 50364
    assert vocable.load(path, num_languages=100).special_ids["<|0.00|>"] == 50365
    with pytest.raises(vocable.UsageError, match="num_languages"):
        vocable.load(path, num_languages=101)
    with pytest.raises(vocable.UsageError, match="pattern"):
        vocable.load(path.read_bytes().replace(b"ICgn 50254", b"/////w== 50254"))
