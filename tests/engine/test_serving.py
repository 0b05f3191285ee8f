"""Positions, windows, stop strings, and what a constrained decoder needs."""

import pickle
import random
from dataclasses import replace

import pytest
from support import ROOT

import vocable
from vocable.spec import MarkSpaces, Prepend, Replace, Split, Strip

LINES = (ROOT / "examples/data/transcripts.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module")
def tok():
    return vocable.train(LINES, kind="bytelevel", vocab_size=500, special_tokens=["<s>"])


def test_positions_are_those_of_each_text_alone(tok):
    texts = ["", "a<s> 鳄 b", *LINES * 8]
    batch = pickle.loads(pickle.dumps(tok.encode_batch(texts, positions=True, allow_special=True)))
    each = [tok.encode_with_offsets(text, allow_special=True) for text in texts]
    assert batch.tolist() == [ids for ids, _ in each]
    assert batch.char_spans.tolist() == [list(span) for _, spans in each for span in spans]
    words = [
        number
        for text in texts
        for number, word in enumerate(tok.spans(text, allow_special=True))
        for _ in tok.encode(word, allow_special=True)
    ]
    assert batch.word_ids.tolist() == words
    for call in (lambda it: it.word_ids, lambda it: it.model_inputs(0, columns=["offset_mapping"])):
        with pytest.raises(vocable.UsageError, match="positions=True"):
            call(tok.encode_batch(["a"]))


def test_windows_of_a_question_and_its_context():
    tok = vocable.train(["abcdefg?"], kind="char")
    questions, contexts = (tok.encode_batch(texts, positions=True) for texts in (["?", "??"], ["abcdef", "g"]))
    options = {"pair": contexts, "max_length": 4, "truncation": "only_second"}
    found = questions.model_inputs(-1, stride=1, columns=["input_ids", "sequence_ids", "offset_mapping"], **options)
    assert tok.decode_batch(found["input_ids"], skip_special=True) == ["?abc", "?cde", "?ef", "??g"]
    assert found["overflow_to_sample_mapping"].tolist() == [0, 0, 0, 1]
    assert found["sequence_ids"][2].tolist() == [0, 1, 1, -1]
    assert found["offset_mapping"][2].tolist() == [[0, 1], [4, 5], [5, 6], [0, 0]]
    found = questions.model_inputs(-1, stride=0, truncation_side="left", **options)
    assert tok.decode_batch(found["input_ids"], skip_special=True) == ["?def", "?abc", "??g"]
    with pytest.raises(vocable.UsageError, match=r"stride must be under.*row 0"):
        questions.model_inputs(-1, stride=3, **options)
    with pytest.raises(vocable.UsageError, match="needs max_length"):
        questions.model_inputs(-1, stride=1)


def test_a_stream_stops_where_the_first_string_is_complete_and_holds_back_no_more_than_it_must(tok):
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(rng.choices("ab鳄", k=12))
        stops = ["".join(rng.choices("ab鳄", k=rng.randint(2, 4))) for _ in range(rng.randint(1, 3))]
        found = min(((text.find(it) + len(it), text.find(it), it) for it in stops if it in text), default=None)
        stream, ids, given = tok.stream(tok.encode(stops[0][:1]), stop=stops), tok.encode(text), ""
        for count, token_id in enumerate(ids, 1):
            stream = stream.copy()
            given += stream.push(token_id)
            so_far = tok.decode(ids[:count], errors="ignore")
            held = next(at for at in range(len(so_far) + 1) if any(it.startswith(so_far[at:]) for it in stops))
            assert given == (text[: found[1]] if found and found[0] <= len(so_far) else so_far[:held])
        assert (given + stream.flush(), stream.stopped) == ((text[: found[1]], found[2]) if found else (text, None))
        stream.reset()
        assert stream.stopped is None
    for bad in ("", ["\ud800"], [1], None):
        with pytest.raises(vocable.VocableError, match="a stop string must"):
            tok.stream(stop=bad)


def test_a_stream_passes_over_a_padded_output_layer_only_when_asked(tok):
    assert tok.stream(skip_special=True).push([tok.id_limit() + 3, *tok.encode("a")]) == "a"
    with pytest.raises(vocable.IdError):
        tok.stream().push(tok.id_limit())


@pytest.mark.parametrize(
    ("kind", "steps"),
    [
        ("bytelevel", None),
        ("unigram", None),
        ("bbpe", None),
        ("bpe", (Strip(), Prepend("▁"), Replace(" ", "▁"))),
        ("bpe", (Split(" ", "removed"), MarkSpaces())),
    ],
)
def test_a_continuation_is_the_bytes_of_its_tokens(kind, steps):
    tok = vocable.train(
        LINES, kind=kind, vocab_size=500, **({"byte_fallback": True} if kind in ("bpe", "unigram") else {})
    )
    tok = vocable.Tokenizer(replace(tok.spec, steps=steps or tok.spec.steps))
    pieces = tok.byte_vocabulary()
    assert len(pieces) == tok.id_limit()
    assert not any(pieces[token_id] for token_id in tok.special_ids.values())
    for text in ["ING", " THE CAT", '{"A": "🦦"}']:
        assert b"".join(pieces[token_id] for token_id in tok.encode(text, continuation=True)).decode() == text
    assert tok.encode("THE") + tok.encode(" CAT", continuation=True) == tok.encode("THE CAT")
