"""Run each command that reads a corpus on a tenth of it and on all of it, to see time and memory grow.

    python benchmarks/commands.py MODEL CORPUS

MODEL is a SentencePiece model, and CORPUS a plain file. Start-up is included.
"""

import argparse
import tempfile
from itertools import islice
from pathlib import Path

from corpus_runs import run_vocable
from measuring import print_table

import vocable

PLAIN = "--input-format plain"
COMMANDS = {
    "encode": f"encode MODEL TEXT {PLAIN} -o IDS",
    "decode": "decode MODEL IDS",
    "audit": f"audit MODEL TEXT {PLAIN}",
    "compare": f"compare MODEL MODEL --corpus TEXT {PLAIN}",
    "convert --verify": f"convert MODEL OUT --to sentencepiece --verify TEXT {PLAIN}",
    "train": f"train TEXT {PLAIN} --kind unigram --vocab-size 8000 -o OUT",
    "extend": f"extend MODEL --corpus TEXT {PLAIN} --size SIZE -o OUT",
    "prune": f"prune MODEL TEXT {PLAIN} -o OUT",
    "lang": f"lang MODEL --corpus TEXT {PLAIN} -o FOLDER",
    "hotwords": "hotwords MODEL TEXT --no-strict --no-weights",
}


def row(name, sizes):
    runs = [run_vocable(*(paths.get(word, word) for word in COMMANDS[name].split())) for paths in sizes]
    return f"`{name}`", *(f"{run.seconds:.1f} s, {run.megabytes:.0f} MB" for run in runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, open(options.corpus, "rb") as lines:
        tenth = Path(folder, "tenth.txt")
        tenth.write_bytes(b"".join(islice(lines, 0, None, 10)))
        shared = {"MODEL": options.model, "SIZE": str(vocable.load(options.model).vocab_size() + 1000)}
        sizes = [
            shared | {"TEXT": text} | {name: Path(folder, f"{name}-{i}") for name in ("IDS", "OUT", "FOLDER")}
            for i, text in enumerate((tenth, options.corpus))
        ]
        print_table(["command", "a tenth", "all"], (row(name, sizes) for name in COMMANDS))


if __name__ == "__main__":
    main()
