"""Whole files and streamed corpora turn bytes into text by one rule."""

import pytest

from vocable import FormatError
from vocable._io.files import decode_text
from vocable.corpus import Corpus


@pytest.mark.parametrize(
    ("data", "encoding", "fault"),
    [
        (b"a\nb\n\xff\n", None, ":3: "),
        (b"a\nb\n\xe4\xb8", None, ":3: "),
        (b"a\nb\n\x81\n", "gbk", ":3: "),
        ("\ufeffa\nb\n\ud800\n".encode("utf-16-be", "surrogatepass"), None, ":3: "),
        ("a\nb\n".encode("utf-16-le"), "utf-16", "(?i)utf-16"),
    ],
)
def test_both_readers_refuse_the_same_bytes(tmp_path, data, encoding, fault):
    (path := tmp_path / "lines.txt").write_bytes(data)
    with pytest.raises(FormatError, match=fault):
        decode_text(data, where="lines.txt", encoding=encoding)
    with pytest.raises(FormatError, match=fault):
        list(Corpus(path, encoding=encoding))
