"""The Tokenizer as a whole: batches, threads, processes, signals and mistakes."""

import copy
import dataclasses
import gc
import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_samples import FAMILIES, HUGGING_FACE, piece_model, rank_file, texts

import vocable
from vocable import FormatError, Tokenizer, UsageError, WrongTypeError
from vocable import spec as s
from vocable.tokenizer import Token

TABLE = "<unk> 0\n你 1\n好 2\nS 3\n▁ 4\n".encode()
needs_posix = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and signals")


@cache
def family(name):
    return FAMILIES[name]()


@cache
def byte_level(pattern="gpt2"):
    return vocable.load(rank_file(), pattern=pattern)


@cache
def many_lines():
    return texts(300) * 30


@pytest.mark.parametrize("name", FAMILIES)
@given(text=st.text(), numbers=st.lists(st.integers(0, 1 << 20), max_size=12))
def test_every_way_in_and_out_agrees(name, text, numbers):
    tok = family(name)
    if not isinstance(tok.spec.segmenter, s.DecodeOnly):
        ids, spans = tok.encode_with_offsets(text)
        assert tok.encode(text) == ids == tok.tokenize(text)[1] == tok.encode_batch([text])[0]
        assert all(0 <= start <= end <= len(text) for start, end in spans)
    known = sorted(tok.symbol_table.values())
    ids, stream = [known[number % len(known)] for number in numbers], tok.stream()
    assert "".join(map(stream.push, ids)) + stream.flush() == tok.decode(ids) == tok.tokens2text(tok.ids2tokens(ids))


@given(st.text())
def test_bytes_lose_nothing_and_offsets_cover_the_text(text):
    ids, spans = byte_level().encode_with_offsets(text)
    assert byte_level().decode(ids) == text
    assert {at for span in spans for at in range(*span)} == set(range(len(text)))


def test_offsets_reach_through_normalizing():
    assert vocable.load(TABLE, case="upper").explain(" 你ß 吗") == [
        Token("你", 1, 1, 2, None),
        Token("S", 3, 2, 3, None),
        Token("S", 3, 2, 3, None),
        Token("▁", 4, 3, 4, None),
        Token("吗", 0, 4, 5, "unknown"),
    ]
    tok, text = vocable.load(piece_model()), "  ｈｅｌｌｏ \u3000 cafe\u0301\x01 "
    spans = tok.encode_with_offsets(text)[1]
    assert "".join(text[slice(*span)] for span in spans) == text[2:-2]


def test_dropped_text_is_reported_and_keeps_its_spelling():
    tok = vocable.load("你 0\n好 1\n".encode())
    assert tok.tokenize("吗你吗") == (["吗", "你", "吗"], [0])
    assert (tok.tokens2ids(["吗", "好"]), tok.unknown_id) == ([1], None)
    assert tok.explain("吗") == [Token("吗", None, 0, 1, "dropped")]
    loss = tok.encode_batch(["你", "吗你吗"], loss=True).loss
    assert (loss.unknown, loss.dropped, loss.rows) == ({}, {"吗": 2}, [1])


def test_a_set_allows_only_its_special_tokens():
    tok = vocable.load(rank_file(), pattern="gpt2", special_tokens={"<|a|>": 406, "<|b|>": 407})
    text, only_a = "<|a|><|b|>", [406, *tok.encode("<|b|>")]
    for allowed in ({"<|a|>"}, ["<|a|>"], "<|a|>"):
        assert tok.encode(text, allow_special=allowed) == tok.encode_batch([text], allow_special=allowed)[0] == only_a
        assert tok.encode_lines(text.encode(), allow_special=allowed)[0] == only_a
        assert tok.encode_with_offsets(text, allow_special=allowed)[0] == only_a
        assert tok.spans(text, allow_special=allowed)[:2] == ["<|a|>", "<|"]
    assert tok.encode(text, allow_special="all") == tok.encode(text, allow_special=np.True_) == [406, 407]
    assert tok.encode(text, allow_special=set()) == tok.encode(text, allow_special=None) == tok.encode(text)
    with pytest.raises(WrongTypeError, match="set of str"):
        tok.encode(text, allow_special={406})
    llama = vocable.load(HUGGING_FACE["llama2"]())  # which seeks this token as "▁</s>"
    assert llama.encode("a </s>", allow_special={"</s>"}) == llama.encode("a </s>", allow_special=True)


def changed_table(**fields):
    return Tokenizer(dataclasses.replace(vocable.load(TABLE).spec, **fields))


def test_a_template_after_each_token():
    tok = changed_table(before=(3,), after=(3,), after_each=(4,), unknown=s.Unknown())
    wanted = [3, 1, 4, 2, 4, 3]
    assert tok.encode("你吗好", add_special=True) == tok.encode_with_offsets("你吗好", add_special=True)[0] == wanted
    assert tok.encode_batch(["你吗好"], add_special=True, loss=True)[0] == wanted
    assert tok.encode("你好") == [1, 2]


def test_appended_text_follows_an_empty_text_too():
    tok = changed_table(steps=(s.Squeeze(), s.Append("S")))
    assert [tok.encode(text) for text in ("你", "", " ")] == [[1, 3], [3], [3]]
    assert [tok.encode_with_offsets(text)[1] for text in ("你", "")] == [[(0, 1), (1, 1)], [(0, 0)]]


def test_unknown_text_may_be_refused_and_is_still_reported():
    tok = changed_table(unknown=s.Unknown(refuse=True))
    for call in (tok.encode, tok.tokenize, tok.encode_with_offsets, lambda text: tok.encode_batch([text])):
        with pytest.raises(vocable.UnsupportedError, match="no token for '吗'"):
            call("你吗")
    assert (tok.encode("你"), tok.encode_batch(["你吗"], loss=True).loss.dropped) == ([1], {"吗": 1})


def test_roles():
    tok = changed_table(roles=(("blank", 5), ("eos", 3)))
    assert (tok.blank_id, tok.bos_id, tok.eos_id, tok.pad_id) == (5, None, 3, None)
    assert (tok.extend(["吗"]).blank_id, tok.prune(["你"])[0].blank_id) == (6, 3)
    with pytest.raises(FormatError, match="'pad' token has the id 5"):
        changed_table(roles=(("pad", 5),))


def test_a_batch():
    tok = vocable.load(TABLE)
    batch = pickle.loads(pickle.dumps(tok.encode_batch(iter(["你好", "", "好"]))))
    assert (batch.ids.tolist(), batch.offsets.tolist(), batch.ids.dtype) == ([1, 2, 2], [0, 2, 2, 3], np.int32)
    assert (len(batch), batch[-1], batch[:2], batch.to_lines()) == (3, [2], [[1, 2], []], b"1 2\n\n2\n")
    padded, lengths = batch.padded(0)
    assert (padded.tolist(), lengths.tolist()) == ([[1, 2], [0, 0], [2, 0]], [2, 0, 1])
    assert tok.decode_batch(batch) == tok.decode_batch(padded, skip_special=True) == ["你好", "", "好"]
    assert np.shares_memory(np.from_dlpack(batch.ids), batch.ids)
    empty = tok.encode_batch([])
    assert (empty.ids.size, empty.padded(0)[0].shape, empty.to_lines()) == (0, (0, 0), b"")
    with pytest.raises(IndexError):
        batch[3]


def test_a_batch_whose_start_says_nothing_of_its_size():
    tok, lines = vocable.load(TABLE), [""] * 9000 + ["你好" * 50] * 3000
    assert tok.encode_batch(lines, threads=3).tolist() == [[]] * 9000 + [[1, 2] * 50] * 3000


def test_lines_of_bytes():
    tok = byte_level()
    assert tok.decode_batch(tok.encode_lines("a\r\n\n好\rb\u2028".encode())) == ["a", "", "好\rb\u2028"]
    with pytest.raises(FormatError, match="line 2"):
        tok.encode_lines(b"a\n\xed\xa0\x80\n")


@pytest.mark.parametrize("pattern", ["gpt2", r"\b\w+|\W"])
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_the_thread_count_changes_nothing(threads, pattern):
    tok = byte_level(pattern)
    assert tok.encode_batch(many_lines(), threads=threads).tolist() == list(map(tok.encode, many_lines()))


@pytest.mark.parametrize("name", HUGGING_FACE)
def test_threads_share_out_a_long_text_with_the_same_ids(name):
    tok, text = vocable.load(HUGGING_FACE[name]()), " ".join(many_lines())[:80_000]
    documents = ["", text, "吗", text.encode("latin-1", "ignore").decode("latin-1"), "", ascii(text), ""]
    batch = tok.encode_batch(documents, allow_special=True, loss=True)
    assert batch.tolist() == [tok.encode(document, allow_special=True) for document in documents]
    assert batch.loss.rows == [i for i, d in enumerate(documents) if tok.encode_batch([d], loss=True).loss.rows]
    line = text.replace("\n", "")
    assert tok.encode_lines(line.encode(), add_special=True)[0] == tok.encode(line, add_special=True)


def test_many_threads_share_one_tokenizer():
    tok, document = vocable.load(piece_model()), " ".join(many_lines())

    def work(_):
        ids = tok.encode(document)
        return ids, tok.decode(ids), tok.encode_batch(many_lines(), loss=True).loss, tok.tokenize(document[:9000])

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(12))) == [work(0)] * 12


def test_a_list_that_another_thread_changes_during_a_batch():
    tok, lines, done = byte_level(), ["hello world"] * 50_000, threading.Event()

    def churn():
        while not done.is_set():
            lines[:] = [" ".join(["hello", "world"]) for _ in range(random.randrange(1, 50_000))]

    with ThreadPoolExecutor(1) as pool:
        pool.submit(churn)
        try:
            rows = {tuple(row) for _ in range(5) for row in tok.encode_batch(lines)}
        finally:
            done.set()
    assert rows == {tuple(tok.encode("hello world"))}


def last_row(tok):
    return tok.encode_batch(["hello"] * 20_000)[-1]


@needs_posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_fork_or_spawn_while_another_thread_encodes(method):
    tok, done = byte_level(), threading.Event()

    def keep_encoding():
        while not done.is_set():
            tok.encode_batch(many_lines())

    with ThreadPoolExecutor(1) as threads:
        threads.submit(keep_encoding)
        try:
            with multiprocessing.get_context(method).Pool(2) as pool:
                assert pool.map_async(tok.encode, ["hello"]).get(60) == [tok.encode("hello")]
                assert pool.apply_async(tok.encode_batch, [many_lines()]).get(60)[-1] == tok.encode(many_lines()[-1])
            if method == "fork":  # the very object, not a pickled copy
                child = multiprocessing.get_context(method).Process(target=lambda: os._exit(len(last_row(tok))))
                child.start()
                child.join(60)
                assert child.exitcode == len(tok.encode("hello"))
        finally:
            done.set()


@needs_posix
@pytest.mark.parametrize("call", [lambda tok, text: tok.encode(text), lambda tok, text: tok.encode_batch([text] * 2)])
def test_ctrl_c_stops_a_long_native_call(call):
    tok, text, handled = byte_level(), "he" * 4_000_000, []

    # Python runs a handler at most once after a call returns, so a second signal shows that the call was polling.
    def handler(*_):
        handled.append(True)
        if len(handled) == 2:
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
            call(tok, text)
            signal.setitimer(signal.ITIMER_REAL, 0)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert tok.decode(tok.encode("hello")) == "hello"


@pytest.mark.parametrize(
    "call",
    [
        "tok.encode('ab' * 20_000)",
        "tok.encode_batch(['ab' * 100] * 100_000)",
        "tok.decode([0], spacing='natural')",
        "slow.encode_batch(['ab' * 100] * 100)",
    ],
)
def test_python_exits_cleanly_while_daemon_threads_work(call):
    code = f"""
import dataclasses, threading, time, vocable
tok = vocable.load(b"a 0\\nb 1\\n")
slow = vocable.Tokenizer(dataclasses.replace(tok.spec, steps=(vocable.spec.Split("(?<!b)a+"),)))
def work():
    while True:
        {call}
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.2)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")


def test_calls_keep_no_object_and_a_tokenizer_is_freed_at_once():
    tok = vocable.load(TABLE)

    def use():
        tok.decode(tok.encode("你好吗"))
        tok.decode([1], spacing="natural")
        tok.tokenize("你吗"), tok.explain("吗"), tok.encode_batch(["吗"], loss=True).ids
        with pytest.raises(vocable.IdError):
            tok.decode([1, 1000])

    def blocks_after(count):
        for _ in range(count):
            use()
        gc.collect()
        return sys.getallocatedblocks()

    assert abs(blocks_after(500) - blocks_after(2000)) < 200
    gone = weakref.ref(tok)
    tok = None
    assert gone() is None


def test_copies_and_subclasses():
    class Shouting(Tokenizer):
        def encode(self, text):
            return super().encode(text.upper())

    tok = vocable.load(TABLE)
    assert copy.deepcopy(tok).encode(text="你") == [1]
    assert pickle.loads(pickle.dumps(tok.decode))([1, 2]) == "你好"
    assert Shouting(tok.spec).encode("s") == [3]


@pytest.mark.parametrize("bad", [None, b"a", 7, ["a"]])
def test_text_must_be_a_str(bad):
    tok = vocable.load(TABLE)
    for call in (tok.encode, tok.tokenize, tok.explain, tok.spans, lambda text: tok.sample(text, seed=1)):
        with pytest.raises(WrongTypeError, match="must be a str"):
            call(bad)
    with pytest.raises(WrongTypeError, match="text 1 must be a str"):
        tok.encode_batch(["a", bad])


def test_other_mistakes():
    tok = vocable.load(TABLE)
    for call in (
        tok.encode,
        lambda: tok.encode("a", True),
        lambda: tok.encode("a", pad=1),
        lambda: Tokenizer("a.model"),
    ):
        with pytest.raises(WrongTypeError):
            call()
    with pytest.raises(WrongTypeError, match="use encode"):
        tok.encode_batch("one text")
    with pytest.raises(UsageError, match="threads"):
        tok.encode_batch(["a"], threads=0)


def test_importing_and_encoding_pull_in_nothing_heavy():
    code = "import sys, vocable; vocable.load(b'a 0').encode_batch(['a']).tolist(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "vocable._native._core" in loaded
    assert not {"numpy", "click", "rich", "yaml", "regex", "google.protobuf", "huggingface_hub"} & set(loaded)


@pytest.mark.parametrize("name", ["encode", "tokenize", "decode"])
def test_help_on_a_native_method_gives_its_contract(name):
    native = getattr(vocable.load(b"<unk> 0\nA 1\n"), name)
    assert native.__doc__ == getattr(vocable.Tokenizer, name).__doc__
