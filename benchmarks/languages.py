"""Show what balancing gains for each language, beside sentencepiece on a corpus thinned to the same shares.

    python benchmarks/languages.py CODE=FILE CODE=FILE ... [--kind unigram] [--size 8000] [--temperature 0.3]

Each FILE has one text a line, and one line in ten is held out. vocable's time covers reading and counting all the
text. sentencepiece gets the thinned corpus ready made. Both keep every character of the whole training text,
and write any other as bytes, so none is lost. The trainers take turns, and each time is the best of five.
"""

import argparse
import io
import os
import random
import tempfile
from functools import partial
from operator import itemgetter
from pathlib import Path

import numpy  # noqa: F401  (so that no clock counts its import)
import sentencepiece
from measuring import print_table, read_lines, timed

from vocable.corpus import Corpus, Languages
from vocable.training import train


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def thinned(texts, sizes, temperature):
    """Return all lines of the smallest language, and of each other as many as give it its share."""
    draw, least = random.Random(0), min(sizes.values())
    counts = {code: round(len(lines) * (least / sizes[code]) ** (1 - temperature)) for code, lines in texts.items()}
    return [line for code, lines in texts.items() for line in draw.sample(lines, counts[code])]


def by_sentencepiece(path, kind, **options):
    model = io.BytesIO()
    options |= {"character_coverage": 1.0, "num_threads": os.cpu_count(), "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(input=str(path), model_writer=model, model_type=kind, **options)
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="+", metavar="CODE=FILE")
    parser.add_argument("--kind", choices=["unigram", "bpe"], default="unigram")
    parser.add_argument("--size", type=int, default=8000)
    parser.add_argument("--temperature", type=float, default=0.3)
    args = parser.parse_args()
    texts = {code: read_lines(path) for code, path in (source.split("=", 1) for source in args.sources)}
    seen = {code: [line for at, line in enumerate(lines) if at % 10] for code, lines in texts.items()}
    sizes = {code: sum(map(len, lines)) for code, lines in seen.items()}
    options = {"kind": args.kind, "vocab_size": args.size, "byte_fallback": True}
    with tempfile.TemporaryDirectory() as folder:
        files = {code: write_lines(Path(folder, f"{code}.txt"), lines) for code, lines in seen.items()}
        mix = Languages({code: Corpus(path, format="plain") for code, path in files.items()})
        thin = write_lines(Path(folder, "thinned"), thinned(seen, sizes, args.temperature))
        balanced = partial(train, mix, temperature=args.temperature, **options)
        alphabet = "".join(token for token in balanced().symbol_table if len(token) == 1)
        trainers = {
            "vocable, as is": partial(train, mix, **options),
            "vocable, balanced": balanced,
            "sentencepiece, thinned": partial(by_sentencepiece, thin, required_chars=alphabet, **options),
        }
        turns = [{name: timed(trainer) for name, trainer in trainers.items()} for _ in range(5)]
        runs = {name: min((turn[name] for turn in turns), key=itemgetter(0)) for name in trainers}
    rows = [
        [code, sizes[code], *(sum(len(tok.encode(line)) for line in lines[::10]) for _, tok in runs.values())]
        for code, lines in texts.items()
    ]
    rows.append(["all", *map(sum, list(zip(*rows, strict=True))[1:])])
    rows = [[code, *(f"{number:,}" for number in numbers)] for code, *numbers in rows]
    times = ["seconds", "", *(f"{seconds:.2f}" for seconds, _ in runs.values())]
    print_table(["language", "characters", *runs], [*rows, times])


if __name__ == "__main__":
    main()
