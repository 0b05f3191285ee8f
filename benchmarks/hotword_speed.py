"""Time HotwordGraph: building it, and stepping it beside a plain Python graph over ids.

    python benchmarks/hotword_speed.py MODEL CORPUS [--phrases 100000]

The phrases are distinct runs of one to three words of CORPUS. Building is timed in a new process, from the lines of
text. "One pass" steps along the corpus's ids. "Beam" takes the steps of a CTC search, which tries a few next tokens
from each state for a few frames. Times are for the calls alone, with no Python loop around them; the best of five.
The empty call is a built-in function that does nothing with the same arguments, which no step can beat.
"""

import argparse
import operator
import random
from collections import deque

from id_graph import IdGraph
from measuring import fresh, print_table, read_lines, resident_megabytes, timed

import vocable
from vocable.speech import HotwordGraph

CANDIDATES, FRAMES = 4, 8  # a token lasts about 8 frames of 40 ms


def build(model, phrases):
    tok = vocable.load(model)
    seconds, _ = timed(HotwordGraph, tok, phrases)
    return seconds, resident_megabytes("VmHWM")


def nanoseconds_a_step(graph, ids, tried, frames, call=None):
    state, states, tokens = graph.start, [], []
    for token_id, others in zip(ids, tried, strict=True):
        states += [state] * (1 + len(others)) * frames
        tokens += [token_id, *others] * frames
        state, _ = graph.step(state, token_id)
    return min(timed(deque, map(call or graph.step, states, tokens), 0)[0] for _ in range(5)) / len(states) * 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--phrases", type=int, default=100_000)
    options, rng = parser.parse_args(), random.Random(0)
    lines, tok = read_lines(options.corpus), vocable.load(options.model)
    words, phrases = [word for line in lines for word in line.split() if word.isalpha()], {}
    while len(phrases) < options.phrases:
        at = rng.randrange(len(words))
        phrases[" ".join(words[at : at + rng.randint(1, 3)])] = None
    seconds, megabytes = fresh(build, options.model, list(phrases))
    print(f"{len(phrases):,} phrases: built in {seconds:.2f} s, in a process that peaks at {megabytes:.0f} MB\n")

    ours, theirs = HotwordGraph(tok, phrases), IdGraph(tok.encode_batch([" " + p for p in phrases]), 1.5)
    ids, rows = tok.encode(" ".join(lines[:10_000])), []
    for name, count, others, frames in (("one pass", len(ids), 0, 1), ("beam", 20_000, CANDIDATES - 1, FRAMES)):
        tried = [rng.choices(ids, k=others) for _ in ids[:count]]
        native, plain = (nanoseconds_a_step(graph, ids[:count], tried, frames) for graph in (ours, theirs))
        floor = nanoseconds_a_step(ours, ids[:count], tried, frames, operator.is_)
        rows.append([name, f"{native:.0f}", f"{plain:.0f}", f"{plain / native:.1f}×", f"{floor:.0f}"])
    print_table(["steps", "HotwordGraph, ns", "Python graph, ns", "ratio", "empty call, ns"], rows)
    states = list({ours.step(ours.start, token_id)[0] for token_id in ids[:100]})
    print(f"\nbonuses: {timed(ours.bonuses, states)[0] / len(states) * 1e3:.2f} ms a state, for {tok.id_limit():,} ids")


if __name__ == "__main__":
    main()
