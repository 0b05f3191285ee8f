import random
import sys
from collections import Counter

import kaldifst
import pytest
import sentencepiece
from model_samples import piece_model
from speech_samples import LINES, table, trained
from support import write

import vocable
from vocable import FormatError, MissingExtraError, UnsupportedError, VocableWarning
from vocable.formats.toolkits import wenet
from vocable.speech import write_lang
from vocable.speech.lang.lexicon_fst import disambiguate

LETTERS = table("<blk>", "<sos/eos>", "<unk>", "A", "B", case="upper")
WORDS = sorted({word for line in LINES for word in line.split()})


def read(folder, name):
    return (folder / name).read_text(encoding="utf-8")


def rows(folder, name):
    return [line.split() for line in read(folder, name).splitlines()]


def test_a_case_worked_by_hand(tmp_path):
    lang = write_lang(LETTERS, ["b", "AB", "A", "B", "AC", "A", "<s>"], tmp_path)
    assert (lang.entries, lang.unknown) == (5, lang.left_out) == (5, {"AC": "the vocabulary lacks 'C'"})
    assert sorted(lang.files) == sorted(path.name for path in tmp_path.iterdir())
    assert [row[0] for row in rows(tmp_path, "words.txt")][3:] == [
        "<UNK>",
        "A",
        "AB",
        "AC",
        "B",
        "b",
        "#0",
        "<s>",
        "</s>",
    ]
    assert read(tmp_path, "tokens.txt") == "<blk> 0\n<sos/eos> 1\n<unk> 2\nA 3\nB 4\n#0 5\n#1 6\n#2 7\n"
    assert read(tmp_path, "lexicon.txt") == "A A\nAB A B\nB B\nb B\n<UNK> <unk>\n"
    assert read(tmp_path, "lexicon_disambig.txt") == "A A #1\nAB A B\nB B #1\nb B #2\n<UNK> <unk>\n"
    assert read(tmp_path, "L.fst.txt") == "0 0 3 4 0\n0 1 3 5 0\n0 0 4 7 0\n0 0 4 8 0\n0 0 2 3 0\n1 0 4 0 0\n0 0\n"
    assert "\n0 0 5 9 0\n" in read(tmp_path, "L_disambig.fst.txt")
    assert vocable.load(tmp_path).encode("ab") == [3, 4]


def test_disambiguation_against_the_definition():
    draw = random.Random(0)
    for _ in range(200):
        spellings = [tuple(draw.choices([1, 2, 12, 21], k=draw.randint(1, 3))) for _ in range(draw.randint(1, 12))]
        seen, wanted = Counter(), []
        for spelling in spellings:
            seen[spelling] += 1
            wanted.append(seen[spelling] * (sum(other[: len(spelling)] == spelling for other in spellings) > 1))
        assert disambiguate([" ".join(map(str, spelling)) for spelling in spellings]) == wanted


def words_of(fst, token_ids):
    path = kaldifst.compose(kaldifst.make_linear_acceptor(token_ids), fst, match_side="left")
    is_one_path, _, words, _ = kaldifst.get_linear_symbol_sequence(path)
    assert is_one_path
    return words


@pytest.mark.parametrize("kind", ["char", "unigram", "bpe", "bbpe"])
def test_tokens_compose_back_to_words_before_and_after_determinizing(kind, tmp_path):
    write_lang(trained(kind), [*WORDS, *(word.upper() for word in WORDS[:20])], tmp_path)
    tokens, words = ({name: int(i) for name, i in rows(tmp_path, file)} for file in ("tokens.txt", "words.txt"))
    lexicon = {word: spelling for word, *spelling in rows(tmp_path, "lexicon_disambig.txt")} | {"#0": ["#0"]}
    fst = kaldifst.StdVectorFst.read(str(tmp_path / "L_disambig.fst"))
    deterministic = kaldifst.determinize(fst)
    for state in kaldifst.StateIterator(deterministic):
        labels = [arc.ilabel for arc in kaldifst.ArcIterator(deterministic, state)]
        assert len(set(labels)) == len(labels)
    draw = random.Random(0)
    for sentence in [list(lexicon), *(draw.choices(list(lexicon), k=5) for _ in range(20))]:
        token_ids = [tokens[token] for word in sentence for token in lexicon[word]]
        assert words_of(fst, token_ids) == words_of(deterministic, token_ids) == [words[word] for word in sentence]
    plain = kaldifst.StdVectorFst.read(str(tmp_path / "L.fst"))
    assert plain.num_states == 1 + sum(len(row) - 2 for row in rows(tmp_path, "lexicon.txt"))


def test_subwords_keep_a_word_with_unknown_text_and_bring_their_model(tmp_path):
    tok = trained("unigram")
    lang = write_lang(tok, ["the", "the鳄"], tmp_path)
    assert (lang.unknown, lang.left_out) == ({"the鳄": "the vocabulary lacks '鳄'"}, {})
    assert read(tmp_path, "lexicon.txt") == "the ▁the\nthe鳄 ▁the <unk>\n<UNK> ▁ <unk>\n"
    assert sentencepiece.SentencePieceProcessor(str(tmp_path / "bpe.model")).encode(LINES[0]) == tok.encode(LINES[0])


def test_the_original_model_file_is_kept_or_copied(tmp_path):
    model = write(tmp_path / "bpe.model", original := piece_model(user_defined_symbols="<blk>", unk_id=3))
    write_lang(vocable.load(model), ["the"], tmp_path)
    assert model.read_bytes() == original
    model = write(tmp_path / "any.model", original := piece_model(letters=True, user_defined_symbols="<blk>", unk_id=3))
    write_lang(vocable.load(model), ["the"], tmp_path / "lang", model=model)
    assert (tmp_path / "lang" / "bbpe.model").read_bytes() == original


def test_token_0_is_never_on_an_arc(tmp_path):
    lang = write_lang(vocable.load(piece_model()), ["the", "鳄"], tmp_path)
    assert (list(lang.left_out), "id 0" in lang.left_out["<UNK>"]) == (["鳄", "<UNK>"], True)
    for lexicon in (None, {"ab": "a b", "b": "b"}):
        with pytest.raises(UnsupportedError, match="'ab' needs 'a', the token with id 0"):
            write_lang(table("a", "b"), ["ab", "b"], tmp_path / "other", lexicon=lexicon)


def test_graphs_of_other_tables_are_set_aside(tmp_path):
    write_lang(LETTERS, ["A"], tmp_path)
    for name in ("L.pt", "Linv.pt", "HLG.pt", "LM.pt", "L.pt.old"):
        write(tmp_path / name, name)
    write_lang(LETTERS, ["A"], tmp_path)
    with pytest.warns(VocableWarning, match=r"end in \.old2: HLG\.pt, L\.pt, Linv\.pt$"):
        write_lang(LETTERS, ["A", "B"], tmp_path)
    assert ([path.name for path in tmp_path.glob("*.pt")], read(tmp_path, "L.pt.old2")) == (["LM.pt"], "L.pt")


def test_a_token_that_k2_would_split_is_refused(tmp_path):
    with pytest.raises(UnsupportedError, match="holds a space"):
        write_lang(table("<blk>", "A", "\u3000"), ["A"], tmp_path)


def test_a_table_keeps_its_ids(tmp_path):
    path = write(tmp_path / "in.txt", "\ufeffB\t7\r\n<eps> 0\r\n\r\nA 9\r\n")
    for source in (path, {"B": 7, "<eps>": 0, "A": 9}):
        write_lang(LETTERS, source, tmp_path, oov="[oov]")
        assert read(tmp_path, "words.txt") == "<eps> 0\nB 7\nA 9\n[oov] 10\n#0 11\n<s> 12\n</s> 13\n"
        assert read(tmp_path, "L.fst.txt") == "0 0 3 9 0\n0 0 4 7 0\n0 0 2 10 0\n0 0\n"
    write_lang(LETTERS, {"<eps>": 0, "A": 1, "#0": 2}, tmp_path)
    assert (read(tmp_path, "words.txt"), read(tmp_path, "lexicon.txt")) == (
        "<eps> 0\nA 1\n#0 2\n<s> 3\n</s> 4\n",
        "A A\n",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "there are no words"),
        ("A\nB\nA B\n", r"in\.txt:3: expected one word"),
        ("<eps> 0\nA 1\nB\n", r"in\.txt:3: expected a word and its id"),
        ("A 10\nB 7\n", "must have '<eps> 0'"),
        ("<eps> 0\nA 1\nB 1\n", "given to both 'A' and 'B'"),
        ("<eps> 0\nA 1\nA 2\n", r"in\.txt:3: 'A' has the id 1"),
        ("<eps> 0\nA 99999999999\n", "must be 0 to"),
        ("<eps>,0\nA,1\n", "put a space or a tab"),
        ("<eps> 0\n#0 1\nA 2\n", "'A' has the id 2, after that of #0"),
        ("A\nA\u00a0B\n", "without spaces"),
        ("C\n", "none of the words"),
    ],
)
def test_bad_words_write_nothing(tmp_path, content, message):
    with pytest.raises(FormatError, match=message):
        write_lang(LETTERS, write(tmp_path / "in.txt", content), tmp_path / "lang")
    assert not (tmp_path / "lang").exists()


def test_symbols_already_in_the_vocabulary(tmp_path):
    write_lang(vocable.Tokenizer(wenet.char({"<blk>": 0, "A": 1, "#0": 2, "#1": 3})), ["A"], tmp_path)
    assert read(tmp_path, "tokens.txt") == "<blk> 0\nA 1\n#0 2\n"
    with pytest.raises(UnsupportedError, match="'#0'"):
        write_lang(vocable.Tokenizer(wenet.char({"<blk>": 0, "#0": 1, "A": 2})), ["A"], tmp_path)


def test_without_kaldifst(tmp_path, monkeypatch):
    write_lang(LETTERS, ["A"], tmp_path)
    monkeypatch.setitem(sys.modules, "kaldifst", None)
    with pytest.raises(MissingExtraError, match="pip install kaldifst"):
        write_lang(LETTERS, ["B"], tmp_path, fst=True)
    with pytest.warns(VocableWarning, match="only the text FSTs|no longer fit"):
        write_lang(LETTERS, ["B"], tmp_path)
    assert ((tmp_path / "L.fst").exists(), read(tmp_path, "lexicon.txt")) == (False, "B B\n<UNK> <unk>\n")


def test_a_pronunciation_lexicon(tmp_path):
    phones = table("<blk>", "SPN", "R", "IY", "EH", "D")
    lexicon = write(tmp_path / "dict.txt", "read R IY D\nread(2) R EH D\nred R EH D # colour\nzed Z EH D\n<UNK> SPN\n")
    lang = write_lang(phones, None, tmp_path / "lang", lexicon=lexicon, fst=False)
    assert (tmp_path / "lang/lexicon_disambig.txt").read_text().splitlines() == [
        "read R IY D",
        "read R EH D #1",
        "red R EH D #2",
        "<UNK> SPN",
    ]
    assert (lang.entries, lang.left_out) == (4, {"zed": "the vocabulary lacks the lexicon's 'Z'"})
    some = write_lang(phones, ["red", "blue"], tmp_path / "some", lexicon=lexicon, fst=False)
    assert (some.entries, some.left_out) == (2, {"blue": "the lexicon lacks it"})
