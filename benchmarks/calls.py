"""Time the calls around encoding beside the same calls in sentencepiece and tokenizers.

    python benchmarks/calls.py --sentencepiece MODEL CORPUS --tokenizers MODEL CORPUS

The first model is a unigram one, and the second a tokenizer.json. Each call goes over 3,000 lines of its corpus, or
300 for the n best. The libraries take turns, and each time is the best of five.
"""

import argparse

import sentencepiece
import tokenizers
from measuring import print_table, read_lines, timed

import vocable
from vocable.compat import sentencepiece as layer


def row(name, peer, theirs, ours):
    slow, fast = map(min, zip(*((timed(theirs)[0], timed(ours)[0]) for _ in range(5)), strict=True))
    return name, f"**{slow / fast:.1f}×** {peer}"


def sentencepiece_rows(model, corpus):
    real, ours = (module.SentencePieceProcessor(model_file=model) for module in (sentencepiece, layer))
    lines = read_lines(corpus)[:3000]
    few, pieces = lines[:300], real.encode(lines, out_type=str)
    sampling = {"enable_sampling": True, "nbest_size": 64, "alpha": 0.1}
    calls = {
        "the 8 best": lambda sp: [sp.nbest_encode(line, nbest_size=8) for line in few],
        "a sample from the 64 best": lambda sp: [sp.encode(line, **sampling) for line in few],
        "decoding pieces": lambda sp: [sp.decode(line) for line in pieces],
        "`piece_to_id`": lambda sp: [list(map(sp.piece_to_id, line)) for line in pieces],
    }
    for name, call in calls.items():
        yield row(name, "sentencepiece", lambda call=call: call(real), lambda call=call: call(ours))


def tokenizers_rows(model, corpus):
    real, ours = tokenizers.Tokenizer.from_file(model).compile(), vocable.load(model)
    lines = ours.encode_batch(read_lines(corpus)[:3000]).tolist()
    yield row(
        "a stream, an id at a time",
        "tokenizers",
        lambda: [list(map(real.decode_stream().step, ids)) for ids in lines],
        lambda: [list(map(ours.stream().push, ids)) for ids in lines],
    )
    yield row(
        "decoding without special tokens",
        "tokenizers",
        lambda: [real.decode(ids, skip_special_tokens=True) for ids in lines],
        lambda: [ours.decode(ids, skip_special=True) for ids in lines],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for library in ("--sentencepiece", "--tokenizers"):
        parser.add_argument(library, nargs=2, required=True, metavar=("MODEL", "CORPUS"))
    options = parser.parse_args()
    print_table(["call", "speed"], [*sentencepiece_rows(*options.sentencepiece), *tokenizers_rows(*options.tokenizers)])


if __name__ == "__main__":
    main()
