"""Threads that share one object. These matter most on a free-threaded Python, where `make wheels` runs them."""

import gc
import random
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from model_samples import piece_model, rank_file, texts

import vocable
from vocable.compat.sentencepiece import SentencePieceProcessor
from vocable.speech import CtcDecoder, HotwordGraph

THREADS = 4
LINES = texts(150)
TABLE = "<blk> 0\nA 1\nB 2\n▁ 3\n".encode()


def at_once(*jobs):
    barrier = threading.Barrier(len(jobs))
    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(lambda job: (barrier.wait(), job())[1], jobs))


def stream_each(tok, ids):
    stream = tok.stream()
    return [*map(stream.push, ids), stream.copy().flush()]


def use_tokenizer(tok):
    rows = list(map(tok.encode, LINES))
    words = [tok.transcript(ids, list(map(float, range(len(ids))))).words for ids in rows[:20]]
    streamed = [stream_each(tok, ids) for ids in rows]
    return rows, list(map(tok.tokenize, LINES)), list(map(tok.decode, rows)), streamed, words


def use_processor(processor):
    best = [processor.nbest_encode_as_pieces(line, 2) for line in LINES[:40]]
    return best, [processor.decode(processor.encode(line, out_type=str)) for line in LINES]


def use_graph(graph):
    steps = [(graph.start, 0.0)]
    for token_id in random.Random(0).choices(range(4), k=20_000):
        steps.append(graph.step(steps[-1][0], token_id))
    return steps


@pytest.mark.parametrize(
    ("make", "use"),
    [
        (lambda: vocable.load(rank_file(), pattern="gpt2"), use_tokenizer),
        (lambda: vocable.load(rank_file(), pattern=r"\b\w+|\W"), use_tokenizer),
        (lambda: vocable.load(piece_model()), use_tokenizer),
        (lambda: SentencePieceProcessor(model_proto=piece_model()), use_processor),
        (
            lambda: HotwordGraph(vocable.load(TABLE), [f"{n:b}".translate({48: "A", 49: "B"}) for n in range(999)]),
            use_graph,
        ),
    ],
)
def test_threads_fill_cold_caches_together(make, use):
    alone = use(make())
    for _ in range(3):
        shared = make()
        assert at_once(*[lambda shared=shared: use(shared)] * THREADS) == [alone] * THREADS


@pytest.mark.parametrize("pieces", [False, True])
def test_a_list_that_another_thread_changes_during_decoding(pieces):
    processor, done = SentencePieceProcessor(model_proto=piece_model()), threading.Event()
    last = len(processor) - 1
    item, decode = (processor.id_to_piece(last), processor.decode) if pieces else (last, processor.unwrapped.decode)
    items = [item]

    def churn():
        while not done.is_set():
            items.extend([item] * random.randrange(3000))
            del items[1:]

    def read():
        try:
            return set().union(*(decode(items) for _ in range(3000)))
        finally:
            done.set()

    assert at_once(churn, read)[1] == set(decode([item] * 2))


def test_a_stream_that_threads_share_loses_no_id():
    stream = vocable.load(TABLE).stream()
    pieces = at_once(*[lambda: [stream.push(ids) for ids in [1, [1, 2]] * 5000]] * THREADS)
    text = "".join(map("".join, pieces)) + stream.flush()
    assert (text.count("A"), text.count("B")) == (10_000 * THREADS, 5000 * THREADS)


def test_a_search_that_threads_share_loses_no_frame():
    search = CtcDecoder(vocable.load(TABLE), frame_shift=0.04).stream()._search
    scores = np.array([[-9, 0, -9, -9], [0, -9, -9, -9]] * 500, np.float32)

    def count_tokens():
        return sum((search.push(scores), len(search.take_certain()[0]))[1] for _ in range(20))

    assert sum(at_once(*[count_tokens] * THREADS)) + len(search.finish(1)[0][0][0]) == 500 * 20 * THREADS


def test_a_thread_that_ends_leaves_no_cache_behind():
    tok = vocable.load(piece_model())

    def blocks_after(threads):
        for _ in range(threads):
            at_once(lambda: list(map(tok.tokenize, LINES)))
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(2)
    assert blocks_after(20) - before < 500


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded Python")
def test_these_tests_ran_without_the_gil():
    assert not sys._is_gil_enabled()  # importing a module that needs it turns it on
