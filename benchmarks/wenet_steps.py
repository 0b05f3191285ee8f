"""Time `tokenize` for WeNet configs against the same steps in plain Python.

    python benchmarks/wenet_steps.py --case train.yaml CORPUS [--case ...] [--runs 3]

Takes the `char`, `bpe` and `paraformer` tokenizers, without non-language symbols. The plain BPE version calls
the real sentencepiece, as WeNet does.
"""

import argparse
import re
from pathlib import Path

import yaml
from measuring import megabytes, print_table, read_lines, timed

import vocable

HAN = re.compile("([\u4e00-\u9fff])")


def plain_version(config_path):
    config, folder = yaml.safe_load(Path(config_path).read_bytes()), Path(config_path).parent
    kind, options = config["tokenizer"], config["tokenizer_conf"]
    table = {token: int(i) for token, i in map(str.split, read_lines(folder / options["symbol_table_path"]))}
    if kind == "bpe":
        from sentencepiece import SentencePieceProcessor

        pieces_of = SentencePieceProcessor(model_file=str(folder / options["bpe_path"])).encode_as_pieces
    if kind == "paraformer":
        spellings = dict(line.split("\t") for line in read_lines(folder / options["seg_dict_path"]))

        def pieces_of(run):
            return [piece for word in run.split() for piece in spellings.get(word, word).split(" ")]

    def tokenize(line):
        tokens, ids = [], []
        if kind == "char":
            for character in line.strip():
                tokens.append("▁" if character == " " else character)
        else:
            for run in HAN.split(line.strip().upper() if kind == "bpe" else line.strip()):
                if run.strip():
                    tokens += [run] if HAN.fullmatch(run) else pieces_of(run)
        for token in tokens:
            ids.append(table[token] if token in table else table["<unk>"])
        return tokens, ids

    return tokenize


def consume(tokenize, lines):
    """As a data loader does: each result is used and let go."""
    for line in lines:
        tokenize(line)


def copy_lists(results):
    """The floor: only making two lists of objects that are ready, and in cache."""
    for tokens, ids in results:
        _ = tokens[:], ids[:]


def row(config, corpus, runs):
    lines, plain = read_lines(corpus), plain_version(config)
    results = list(map(plain, lines))
    if list(map(vocable.load(config).tokenize, lines)) != results:
        raise SystemExit(f"{config}: the two versions differ")
    sample = results[::200] * 200
    passes = [
        [timed(consume, f, lines)[0] for f in (vocable.load(config).tokenize, plain)] + [timed(copy_lists, sample)[0]]
        for _ in range(runs)
    ]
    ours, theirs, floor = map(min, zip(*passes, strict=True))
    floor *= sum(len(ids) for _, ids in results) / sum(len(ids) for _, ids in sample)
    speeds = f"{megabytes(lines) / ours:.0f}", f"{megabytes(lines) / theirs:.1f}"
    return f"{Path(config).name} on {Path(corpus).name}", *speeds, f"{theirs / ours:.1f}×", f"{theirs / floor:.0f}×"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--case", nargs=2, action="append", required=True, metavar=("CONFIG", "CORPUS"))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print_table(
        ["MB/s", "vocable", "plain Python", "ratio", "ratio at the floor"],
        (row(*case, options.runs) for case in options.case),
    )


if __name__ == "__main__":
    main()
