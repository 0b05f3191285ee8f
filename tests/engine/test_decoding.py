"""Decoding against its oracle, and streams against decoding."""

import copy
import gc
import random
import re
from functools import partial

import numpy as np
import pytest
from oracles import joining
from speech_samples import small_whisper

from vocable import BrokenTextError, IdError, Stream, Tokenizer, UsageError, WrongTypeError, patterns
from vocable import spec as s
from vocable.vocabulary import Kind, Vocabulary

TOKENS = ["▁", "▁a", "▁▁b", "c", "##d", "e</w>", " ", "▁你", "好", "，", "한", ".", "a-rather-long-token▁of-text"]
BYTES = [0x20, 0x41, 0xE4, 0xBD, 0xA0, 0xF0, 0x9F, 0xFF]
VOCABULARY = Vocabulary.of(
    [t.encode() for t in ["<unk>", "<s>", *TOKENS, *(f"<0x{byte:02X}>" for byte in BYTES)]],
    [Kind.UNKNOWN, Kind.CONTROL] + [Kind.NORMAL] * len(TOKENS) + [Kind.BYTE] * len(BYTES),
)
MARKS = (("▁", " "),)
DECODERS = [
    s.Decoder(),
    s.Decoder(broken="ignore", separator=" "),
    s.Decoder(MARKS, strip=True),
    s.Decoder(MARKS, lead="marks", broken="each", unknown_text=" ⁇ "),
    s.Decoder(MARKS, lead="one_mark", broken="each", unknown_text=""),
    s.Decoder(MARKS, lead="first_token"),
    s.Decoder(MARKS, lead="one_space", broken="run"),
    s.Decoder(((" .", "."),), continuation="##"),
    s.Decoder(word_end="</w>"),
    s.Decoder((("c", ""),), collapse_repeats=True),
]
PARAFORMER = [
    "<blank>",
    "<unk>",
    "你",
    "好",
    "你好",
    "7",
    "7a",
    "@",
    "a",
    "it's",
    "'",
    "b@@",
    "你@@",
    "a<s>",
    ",",
    "<s>",
]


def tokenizer(decoder, steps=()):
    return Tokenizer(s.Spec("test", VOCABULARY, steps, s.Characters(), decoder=decoder, special=(0, 1)))


def ids_of(*tokens):
    return [2 + TOKENS.index(token) for token in tokens]


def random_rows(size, count):
    rng = random.Random(size)
    for _ in range(count):
        yield rng.choices(rng.sample(range(size), rng.choice([2, 4, size])), k=rng.randrange(9))


def streamed(tok, ids, **options):
    stream = tok.stream(**options)
    return "".join(map(stream.push, ids)) + stream.flush()


@pytest.mark.parametrize("decoder", DECODERS)
def test_decode_follows_the_rules_and_a_stream_adds_up_to_it(decoder):
    tok = tokenizer(decoder, (s.SpaceAround(patterns.WIDE_CJK),))
    for ids in random_rows(len(VOCABULARY), 1500):
        assert tok.decode(ids) == streamed(tok, ids) == joining.decode(tok.spec, ids), ids
        for options in ({"skip_special": True}, {"spacing": "natural"}, {"errors": "backslashreplace"}):
            assert tok.decode(ids, **options) == streamed(tok, ids, **options), (ids, options)


def test_paraformer():
    vocabulary = Vocabulary.of([token.encode() for token in PARAFORMER])
    tok = Tokenizer(s.Spec("test", vocabulary, (), s.Words(), decoder=s.Decoder(paraformer=True)))
    for ids in random_rows(len(PARAFORMER), 6000):
        assert tok.decode(ids) == streamed(tok, ids) == joining.paraformer([PARAFORMER[i] for i in ids]), ids
    stream = tok.stream()
    assert [stream.push(PARAFORMER.index(t)) for t in ("a", "a", "b@@", "a", "你")] == ["a", " a", "", " ba", "你"]
    assert tok.tokens2text(["x@@", "yz", "鳄"]) == "xyz鳄"


def test_funasr():
    tokens = [*PARAFORMER, "B"]
    vocabulary = Vocabulary.of([token.encode() for token in tokens])
    tok = Tokenizer(s.Spec("test", vocabulary, (), s.Words(), decoder=s.Decoder(paraformer=True, funasr=True)))
    for ids in random_rows(len(tokens), 6000):
        assert tok.decode(ids) == streamed(tok, ids) == joining.funasr([tokens[i] for i in ids]), ids
    assert tok.tokens2text(["u", "s", "a", "hi", "&", "好"]) == "USA hi 好"


def test_punctuation_attaches_to_the_word_before():
    tok = tokenizer(s.Decoder(MARKS, attach=".，"))
    for ids in random_rows(len(VOCABULARY), 1500):
        wanted = re.sub(r"\s([.，])", r"\1", tokenizer(s.Decoder(MARKS)).decode(ids))
        assert tok.decode(ids) == streamed(tok, ids) == wanted


def test_natural_spacing_drops_only_what_tokenizing_put_in():
    ids = ids_of("▁你", "▁", "好", "▁", "，", "▁a", "▁", "한", "▁", "한", "▁你")
    icefall, keeps_korean = (s.SpaceAround(patterns.WIDE_CJK),), (s.SpaceAround(patterns.HAN),)
    assert tokenizer(DECODERS[3], icefall).decode(ids, spacing="natural") == "你好， a 한한你"
    assert tokenizer(DECODERS[3], keeps_korean).decode(ids, spacing="natural") == "你好， a 한 한 你"
    assert tokenizer(DECODERS[3]).decode(ids, spacing="natural") == "你 好 ， a 한 한 你"
    assert tokenizer(s.Decoder()).decode(ids_of("c", "▁a"), spacing="natural") == "c a"


def test_a_stream_starts_after_its_prompt_and_can_be_copied_and_reset():
    first, second, third = (len(VOCABULARY) - len(BYTES) + BYTES.index(byte) for byte in "你".encode())
    stream = tokenizer(DECODERS[3]).stream(prompt=ids_of("▁a"))
    assert stream.push([*ids_of("▁a"), first, second]) == " a"
    for twin in (stream.copy(), copy.deepcopy(stream)):
        assert (twin.push(third), twin.flush()) == ("你", "")
    assert stream.flush() == "\ufffd\ufffd"
    stream.push(first)
    stream.reset()
    with pytest.raises(IdError):
        stream.push([first, 99])
    assert stream.push(ids_of("▁a")) + stream.flush() == " a"


def test_bytes_and_errors():
    tok, broken = tokenizer(DECODERS[3]), [*ids_of("▁a"), len(VOCABULARY) - 1]
    assert (tok.decode_bytes(broken), tok.token_bytes([1, *broken])) == (b"a\xff", [b"", b"a", b"\xff"])
    assert (tok.decode(broken), tok.decode(broken, errors="ignore")) == ("a\ufffd", "a")
    with pytest.raises(BrokenTextError, match=r"\\xff"):
        tok.decode(broken, errors="strict")
    for options in ({"errors": "shrug"}, {"spacing": "wide"}):
        with pytest.raises(UsageError):
            tok.decode(broken, **options)


@pytest.mark.parametrize(
    "given", [(3, 5), range(3, 6, 2), iter([3, 5]), np.array([3, 5], np.uint8), [np.int64(3), np.int16(5)]]
)
def test_ids_come_in_many_containers(given):
    assert tokenizer(DECODERS[3]).decode(given) == "ac"


@pytest.mark.parametrize("given", ["3 5", b"\x03", None, [3.0], [[3]], np.zeros((2, 2), int), np.zeros(2), ["3"]])
def test_what_is_not_ids_is_named(given):
    with pytest.raises(WrongTypeError, match="ids must be integers"):
        tokenizer(DECODERS[0]).decode(given)


@pytest.mark.parametrize("bad", [-1, 23, 2**32 + 3, -(2**70)])
def test_a_bad_id_is_named_with_the_size(bad):
    with pytest.raises(IdError, match=rf"{bad}\b.*\b23 ids"):
        tokenizer(DECODERS[0]).decode([3, bad])


def test_an_id_in_a_gap_is_no_token():
    tok = Tokenizer(s.Spec("test", Vocabulary.of([b"a", b"", b"b"], [1, 0, 1]), (), s.Characters()))
    assert (tok.vocab_size(), tok.id_limit(), tok.symbol_table) == (2, 3, {"a": 0, "b": 2})
    with pytest.raises(IdError, match="gap"):
        tok.decode([1])


def test_a_list_that_empties_itself_while_it_is_read():
    class Saboteur:
        def __index__(self):
            ids.clear()
            return 5

    ids = [3, Saboteur(), *[5] * 100]
    assert tokenizer(DECODERS[3]).decode(ids) == "a" + "c" * 101


@pytest.mark.parametrize("broken", ["replace", "ignore"])
def test_any_bytes_become_the_str_that_python_makes(broken):
    every_byte = Vocabulary.of([bytes([byte]) for byte in range(256)], spelling="gpt2")
    tok = Tokenizer(s.Spec("test", every_byte, (), s.Characters(), decoder=s.Decoder(broken=broken)))
    sound = [
        text.encode() for text in ("a", "plain ascii", "\x80", "é", "\u07ff", "\u0800", "\ud7ff", "\uffff", "你好")
    ]
    odd = [b"\xc0\x80", b"\xc1\xbf", b"\xe0\x9f\xbf", b"\xed\xa0\x80", b"\x80", b"\xe4\xbd", b"\xc3", "😀".encode()]
    rng = random.Random(0)
    for _ in range(3000):
        parts = rng.choices(rng.sample(sound, 2), k=rng.choice([1, 2, 9, 200]))
        parts.insert(rng.randrange(len(parts) + 1), rng.choice([b"", rng.choice(odd)]))
        data = b"".join(parts)
        # Equal strings are equally wide, so this also finds one that is stored too wide.
        assert tok.decode(list(data)) == data.decode(errors=broken)


@pytest.mark.parametrize("errors", ["strict", "replace", "ignore", "backslashreplace", "surrogateescape"])
def test_each_error_handler_is_pythons(errors):
    every_byte = Vocabulary.of([bytes([byte]) for byte in range(256)], spelling="gpt2")
    tok = Tokenizer(s.Spec("test", every_byte, (), s.Characters(), decoder=s.Decoder(strip=True)))
    rng = random.Random(0)
    for _ in range(4000):
        ids = rng.choices(b" a\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xe0\xe3\xed\xf0\xf4\xf5", k=rng.randrange(7))
        try:
            wanted = bytes(ids).decode(errors=errors).strip()
        except UnicodeDecodeError as error:
            for decode in (tok.decode, partial(streamed, tok)):
                with pytest.raises(BrokenTextError, match=re.escape(repr(bytes(ids[error.start : error.end])))):
                    decode(ids, errors=errors)
        else:
            assert tok.decode(ids, errors=errors) == streamed(tok, ids, errors=errors) == wanted, ids


def test_a_stream_outlives_its_tokenizer_and_takes_keywords():
    stream = tokenizer(DECODERS[3]).stream()
    gc.collect()
    assert isinstance(stream, Stream)
    assert stream.push(ids=ids_of("▁a", "c")) == "ac"
    with pytest.raises(WrongTypeError):
        stream.flush(1)


def test_any_bytes_of_any_length_read_as_python_reads_them():
    tok, rng = small_whisper(), random.Random(0)
    whole = [c.encode() for c in "a \0\x7f\x80éÿĀя\u07ff\u0800好\ud7ff\ue000\uffff"]
    odd = [*map(bytes.fromhex, ["80", "bf", "c0 80", "c1 bf", "c3", "e4", "e4 bd", "e0 9f bf", "ed a0 80", "ff"])]
    for _ in range(6000):
        parts = rng.choices(whole[: rng.randint(1, len(whole))], k=rng.randrange(50))
        if rng.random() < 0.6:
            parts.insert(rng.choice([0, len(parts), rng.randint(0, len(parts))]), rng.choice([*odd, "😀".encode()]))
        data = b"".join(parts)
        assert tok.decode(list(data)) == streamed(tok, data) == data.decode(errors="replace"), data


@pytest.mark.parametrize("decoder", DECODERS)
def test_tokens_of_every_size_come_out_whole(decoder):
    tokens = [lead + "abcdefghijklmnopqrstuvwxyz0123456789"[:size] for size in range(1, 37) for lead in ("", "▁")]
    vocabulary = Vocabulary.of([token.encode() for token in tokens])
    tok = Tokenizer(s.Spec("test", vocabulary, (), s.Words(), decoder=decoder))
    for ids in [*random_rows(len(tokens), 300), list(range(len(tokens))) * 30]:
        assert tok.decode(ids) == streamed(tok, ids) == joining.decode(tok.spec, ids), ids


@pytest.mark.parametrize(
    "rule", [(), ("▁", " "), ("▁", ""), ("a", "xyz"), ("aa", "12345678"), ("a", "123456789"), ("▁▁▁", "b"), (" ", "▁")]
)
def test_a_pattern_is_replaced_wherever_it_lies_in_a_token(rule):
    rng = random.Random(0)
    tokens = {"▁": 0} | dict.fromkeys(
        "".join(
            rng.choices("▁ a€", k=rng.randrange(3)) + rng.choices("▁ a€bé", [1, 1, 1, 1, 40, 9], k=rng.randrange(34))
        )
        or "b"
        for _ in range(600)
    )
    vocabulary = Vocabulary.of([token.encode() for token in tokens], scores=[-1] * len(tokens))
    decoder = s.Decoder((rule,) if rule else (), lead="marks" if rule == ("▁", " ") else "keep")
    tok = Tokenizer(s.Spec("test", vocabulary, (s.MarkSpaces(prepend="never"),), s.Unigram(), decoder=decoder))
    assert "compact_marker" in tok._encoder.fast_paths()
    for token_id, token in enumerate(tokens):
        assert tok.decode([token_id] * 2) == joining.decode(tok.spec, [token_id] * 2)
        assert (tok.encode(token) == [token_id]) == (" " not in token)


def test_streams_with_other_options_do_not_share_their_steps():
    tok = tokenizer(s.Decoder(MARKS, broken="each"))
    choices = [{}, {"skip_special": True}, {"errors": "ignore"}, {"errors": "replace"}, {"errors": "surrogateescape"}]
    for ids in random_rows(len(VOCABULARY), 1500):
        for options in choices:
            by_id, by_list = tok.stream(**options), tok.stream(**options)
            assert [by_id.push(i) for i in ids] == [by_list.push([i]) for i in ids], (ids, options)
            assert by_id.flush() == by_list.flush()
