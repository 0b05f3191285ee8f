from model_samples import piece_model, rank_file
from support import cli, write

import vocable


def test_a_conversion_says_what_it_proved(tmp_path):
    model, out = write(tmp_path / "ranks", rank_file()), tmp_path / "tokenizer.json"
    corpus = write(tmp_path / "corpus.txt", "the fox\n你好\n")
    status, printed, err = cli("convert", model, out, "--to", "huggingface", "--pattern", "gpt2", "--verify", corpus)
    assert (status, printed, "probes and 2 lines" in err) == (0, "", True)
    assert vocable.load(out).encode("the fox") == vocable.load(model, pattern="gpt2").encode("the fox")
    status, printed, err = cli("convert", out, "-", "--to", "tiktoken")
    assert (status, printed, "left to you: Split the text" in err) == (0, rank_file().decode(), True)


def test_a_difference_is_shown_and_nothing_is_written(tmp_path):
    model = write(tmp_path / "a.model", piece_model(normalization_rule_name="identity"))
    corpus, out = write(tmp_path / "corpus.txt", "the fox\nthe<s>\n"), write(tmp_path / "out.json", "old")
    status, _, err = cli("convert", model, out, "--to", "huggingface", "--verify", corpus)
    assert (status, out.read_text()) == (1, "old")
    assert "\n  line 2: 'the<s>'\n" in err


def test_the_model_is_not_overwritten(tmp_path):
    model = write(tmp_path / "a.model", piece_model())
    assert cli("convert", model, model, "--to", "table")[0] == 2
    assert model.read_bytes() == piece_model()
